/** The packages that a file declares in its PEP 723 header. */
import { InputError, parseInput, parseToml } from "@trainwright/core";
import { z } from "zod";

const OPENING = /^# \/\/\/ script\s*$/m;
const BLOCK = /^# \/\/\/ script *\n((?:#(?: .*)?\n)*?)# \/\/\/ *$/m;
/** A name, extras, versions and a marker. pip would build what a URL or a path points to, and so run its code. */
const REQUIREMENT =
  /^[a-z\d][\w.-]*(?<!\.(?:zip|gz|whl|tar|tgz|bz2|xz|tbz|txz|tlz|lz|lzma))\s*(\[[\w\s,.-]*\])?\s*(\(?[<>=!~][\w\s<>=!~.*+,-]*\)?)?\s*(;[^@]*)?$/i;

const Header = z.object({
  dependencies: z
    .array(z.string().trim().regex(REQUIREMENT, "must name a package of the index, and not a URL or a file"))
    .max(100)
    .default([]),
});

export function declaredPackages(code: string): string[] {
  const text = code.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  if (!OPENING.test(text)) return [];
  const block = text.match(BLOCK)?.[1];
  if (block === undefined)
    throw new InputError('Each line of the PEP 723 header must begin with "# ", and its last be "# ///".');
  const toml = parseToml(block.replace(/^# ?/gm, ""));
  if (!toml.ok) throw new InputError(`The PEP 723 header is not TOML: ${toml.errors.join("; ")}`);
  return parseInput(Header, toml.value, "The PEP 723 header").dependencies;
}
