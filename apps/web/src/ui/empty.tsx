import type { ReactNode } from "react";

export function Empty({ height = 96, children }: { height?: number; children: ReactNode }) {
  return (
    <div className="grid place-content-center px-4 text-center text-muted" style={{ minHeight: height }}>
      <p>{children}</p>
    </div>
  );
}
