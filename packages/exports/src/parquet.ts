/** A column has the same type in every export, even where it is empty, so that files can be read together. */
import { parquetWriteBuffer } from "hyparquet-writer";
import type { Row } from "./rows.ts";

type SchemaElement = NonNullable<Parameters<typeof parquetWriteBuffer>[0]["schema"]>[number];
type Type = Omit<SchemaElement, "name">;

const TEXT: Type = { type: "BYTE_ARRAY", converted_type: "UTF8" };
const LISTS = ["primeRlKeys", "failures"];
const TYPES: [names: RegExp, type: Type][] = [
  [/(Id|Name|Status|Method)$|^(arm|task|family|role|status|ending|error|baseModel|device)$/, TEXT],
  [/^(isHeldOut|sharesJob|awaitsTurn|usedBaselines|hasSignal)$/, { type: "BOOLEAN" }],
  [/At$/, { type: "INT64", converted_type: "TIMESTAMP_MILLIS" }],
  [/Tokens$|^(seed|step|group|episode|checkpoint|instance|pair|attempts)$/, { type: "INT32" }],
];

function elementsOf(name: string, cells: unknown[]): SchemaElement[] {
  if (LISTS.includes(name))
    return [
      { name, repetition_type: "OPTIONAL", converted_type: "LIST", num_children: 1 },
      { name: "list", repetition_type: "REPEATED", num_children: 1 },
      { name: "element", repetition_type: "REQUIRED", ...TEXT },
    ];
  const isNumeric = cells.every((cell) => cell === null || typeof cell === "number");
  const type = TYPES.find(([names]) => names.test(name))?.[1] ?? (isNumeric ? { type: "DOUBLE" } : TEXT);
  return [{ name, repetition_type: "OPTIONAL", ...type }];
}

/** pandas reads `attrs` into the frame's attribute of that name. */
export function toParquet(rows: Row[], attrs: object): Buffer {
  // A file must have a column, even if it has no row.
  const names = [...new Set([...rows.flatMap(Object.keys), "runId"])];
  const columnData = names.map((name) => ({ name, data: rows.map((row) => row[name] ?? null) }));
  const elements = columnData.flatMap(({ name, data }) => elementsOf(name, data));
  const schema = [{ name: "root", num_children: names.length }, ...elements];
  return Buffer.from(
    parquetWriteBuffer({ columnData, schema, kvMetadata: [{ key: "PANDAS_ATTRS", value: JSON.stringify(attrs) }] }),
  );
}
