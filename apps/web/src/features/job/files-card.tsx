import { type Files, JOB_FILE } from "@trainwright/core";
import { Tabs } from "radix-ui";
import { Card } from "~/ui/card.tsx";
import { Code } from "~/ui/text.tsx";

export function FilesCard({ files, title = "Files" }: { files: Files; title?: string }) {
  const paths = Object.keys(files);
  return (
    <Card title={title}>
      <Tabs.Root defaultValue={paths.includes(JOB_FILE) ? JOB_FILE : paths[0]}>
        <Tabs.List aria-label="Files" className="mb-2 flex flex-wrap gap-1">
          {paths.map((path) => (
            <Tabs.Trigger
              key={path}
              value={path}
              className="cursor-pointer rounded px-2 py-1 font-mono text-muted text-xs data-[state=active]:bg-accent/10 data-[state=active]:text-accent"
            >
              {path}
            </Tabs.Trigger>
          ))}
        </Tabs.List>
        {Object.entries(files).map(([path, text]) => (
          <Tabs.Content key={path} value={path}>
            <Code text={text} path={path} />
          </Tabs.Content>
        ))}
      </Tabs.Root>
    </Card>
  );
}
