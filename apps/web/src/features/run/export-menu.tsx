import { Menu, MenuItem } from "~/ui/menu.tsx";

const EXPORTS = {
  csv: "Episodes, as CSV",
  parquet: "Episodes, as Parquet",
  jsonl: "Episodes and transcripts, as JSONL",
  md: "Retrospective, as Markdown",
  toml: "Config, as TOML",
};

/** Of a run, or of a study. */
export function ExportMenu({ id }: { id: string }) {
  return (
    <Menu label="Export">
      {Object.entries(EXPORTS).map(([format, label]) => (
        <MenuItem key={format}>
          <a download href={`/api/export/${id}/${format}`}>
            {label}
          </a>
        </MenuItem>
      ))}
    </Menu>
  );
}
