/** Text that models and users wrote. It is only ever shown as text, and folds when it is long. */
import { Highlight, type PrismTheme } from "prism-react-renderer";
import { type ReactNode, useState } from "react";

const FOLD_CHARS = 4000;
const MAX_HIGHLIGHTED_CHARS = 50_000;

const THEME: PrismTheme = {
  plain: {},
  styles: [
    { types: ["comment"], style: { color: "var(--color-muted)" } },
    { types: ["keyword", "boolean"], style: { color: "var(--color-speed)" } },
    { types: ["string", "triple-quoted-string"], style: { color: "var(--color-good)" } },
    { types: ["number"], style: { color: "var(--color-quality)" } },
    { types: ["function", "builtin"], style: { color: "var(--color-accent)" } },
  ],
};

function Folded({ text, children }: { text: string; children(shown: string): ReactNode }) {
  const [isOpen, setOpen] = useState(false);
  // A browser draws nothing for a NUL.
  const shown = (isOpen ? text : text.slice(0, FOLD_CHARS)).replaceAll("\0", "␀");
  return (
    <>
      {children(shown)}
      {text.length > FOLD_CHARS && (
        <button type="button" className="link cursor-pointer self-start text-xs" onClick={() => setOpen(!isOpen)}>
          {isOpen ? "Show less" : `Show all ${text.length.toLocaleString("en")} characters`}
        </button>
      )}
    </>
  );
}

export function Prose({ text }: { text: string }) {
  return <Folded text={text}>{(shown) => <p className="wrap-anywhere whitespace-pre-wrap">{shown}</p>}</Folded>;
}

export function Code({ text, path = "" }: { text: string; path?: string }) {
  // TOML's strings, numbers and comments read the same as Python's.
  const isHighlighted = /\.(py|toml)$/.test(path) && text.length <= MAX_HIGHLIGHTED_CHARS;
  return (
    <Folded text={text.replace(/\n$/, "")}>
      {(shown) => (
        <pre className="wrap-anywhere whitespace-pre-wrap rounded-md bg-sunken px-3 py-2 font-mono text-xs leading-5">
          {isHighlighted ? <Highlighted code={shown} /> : shown}
        </pre>
      )}
    </Folded>
  );
}

function Highlighted({ code }: { code: string }) {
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
