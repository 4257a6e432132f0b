import { type Files, JOB_FILE, readFile } from "@trainwright/core";
import { useQueryState } from "nuqs";
import { Card } from "~/ui/card.tsx";
import { Tabs } from "~/ui/tabs.tsx";
import { Code } from "~/ui/text.tsx";

export function FilesCard({ files, title = "Files" }: { files: Files; title?: string }) {
  const [asked, choose] = useQueryState("file");
  const paths = Object.keys(files);
  const path = [asked, JOB_FILE, ...paths].find((each) => each !== null && paths.includes(each));
  return (
    <Card title={title}>
      {path ? (
        <Tabs label="Files" areFiles tabs={paths} value={path} onChange={choose}>
          <Code key={path} text={readFile(files, path) ?? ""} path={path} />
        </Tabs>
      ) : (
        <p className="text-muted">The workspace is empty.</p>
      )}
    </Card>
  );
}
