import type { ReactNode } from "react";

export function Stats({ items }: { items: Record<string, ReactNode> }) {
  return (
    <dl className="flex flex-wrap gap-x-9 gap-y-3">
      {Object.entries(items).map(([label, value]) => (
        <div key={label}>
          <dt className="text-muted text-xs">{label}</dt>
          <dd className="font-semibold text-lg">{value}</dd>
        </div>
      ))}
    </dl>
  );
}
