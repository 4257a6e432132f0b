import { Highlight, type PrismTheme } from "prism-react-renderer";

const MAX_HIGHLIGHTED_CHARS = 50_000;

const THEME: PrismTheme = {
  plain: {},
  styles: [
    { types: ["comment"], style: { color: "var(--color-muted)" } },
    { types: ["keyword", "boolean"], style: { color: "var(--color-keyword)" } },
    { types: ["string", "triple-quoted-string"], style: { color: "var(--color-good)" } },
    { types: ["number"], style: { color: "var(--color-warn)" } },
    { types: ["function", "builtin"], style: { color: "var(--color-accent)" } },
  ],
};

export function Highlighted({ code, path }: { code: string; path: string }) {
  // TOML's and JSON's strings, numbers and comments read the same as Python's.
  if (!/\.(py|toml|jsonl?)$/.test(path) || code.length > MAX_HIGHLIGHTED_CHARS) return code;
  return (
    <Highlight code={code} language="python" theme={THEME}>
      {({ tokens, getTokenProps }) => (
        <>
          {[...tokens.entries()].map(([row, line]) => (
            <div key={row}>
              {[...line.entries()].map(([column, token]) => (
                <span key={column} {...getTokenProps({ token })} />
              ))}
            </div>
          ))}
        </>
      )}
    </Highlight>
  );
}
