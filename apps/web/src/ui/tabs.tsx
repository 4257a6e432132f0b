import { Tabs as Primitive } from "radix-ui";
import type { ReactNode } from "react";

interface TabsProps<Value extends string> {
  label: string;
  tabs: readonly Value[];
  value: Value;
  onChange(value: NoInfer<Value>): void;
  /** Files keep their names as they are. */
  areFiles?: boolean;
  /** The chosen tab's content. */
  children: ReactNode;
}

const SECTION =
  "-mb-px border-transparent border-b-2 px-3 py-2 capitalize data-[state=active]:border-accent data-[state=active]:text-ink";
const FILE = "rounded px-2 py-1 font-mono text-xs data-[state=active]:bg-accent/10 data-[state=active]:text-accent";

export function Tabs<Value extends string>({ label, tabs, value, onChange, areFiles, children }: TabsProps<Value>) {
  return (
    <Primitive.Root
      value={value}
      onValueChange={(chosen) => onChange(chosen as Value)}
      className="flex min-w-0 flex-col gap-3"
    >
      <Primitive.List
        aria-label={label}
        className={areFiles ? "flex flex-wrap gap-1" : "flex flex-wrap border-b font-medium"}
      >
        {tabs.map((tab) => (
          <Primitive.Trigger
            key={tab}
            value={tab}
            className={`cursor-pointer text-muted hover:text-ink ${areFiles ? FILE : SECTION}`}
          >
            {tab}
          </Primitive.Trigger>
        ))}
      </Primitive.List>
      <Primitive.Content value={value} tabIndex={-1} className="flex flex-col gap-4 outline-none">
        {children}
      </Primitive.Content>
    </Primitive.Root>
  );
}
