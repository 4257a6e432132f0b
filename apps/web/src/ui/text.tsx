/** Text that models and users wrote. It is only ever shown as text, and folds when it is long. */
import { formatBytes, plural } from "@trainwright/core";
import { createContext, type ReactNode, use, useState } from "react";
import { Highlighted } from "./highlight.tsx";
import { saveFile } from "./save-file.ts";

const FOLD_CHARS = 4000;

/** Inside text that is still being written, a fold shows the end and not the beginning. */
export const IsStreaming = createContext(false);

/** A browser draws nothing for a NUL. */
export const visible = (text: string): string => text.replaceAll("\0", "␀");

function Folded({ text, path, children }: { text: string; path?: string; children(shown: string): ReactNode }) {
  const [isOpen, setOpen] = useState(false);
  const isStreaming = use(IsStreaming);
  const isLong = text.length > FOLD_CHARS;
  const part = isStreaming ? `…${text.slice(-FOLD_CHARS)}` : `${text.slice(0, FOLD_CHARS)}…`;
  return (
    <>
      {children(visible(isLong && !isOpen ? part : text))}
      {isLong && (
        <div className="flex flex-wrap gap-x-3 font-sans text-xs leading-6">
          <button type="button" className="link" onClick={() => setOpen(!isOpen)}>
            {isOpen ? "Show less" : `Show all ${plural(text.length, "character")}`}
          </button>
          <button
            type="button"
            className="link"
            onClick={() => saveFile(path?.split("/").at(-1) || "output.txt", text)}
          >
            Download ({formatBytes(new Blob([text]).size)})
          </button>
        </div>
      )}
    </>
  );
}

export function Prose({ text }: { text: string }) {
  return (
    <Folded text={text}>
      {(shown) => (
        <p dir="auto" className="wrap-anywhere whitespace-pre-wrap">
          {shown}
        </p>
      )}
    </Folded>
  );
}

export function Code({ text, path = "" }: { text: string; path?: string }) {
  return (
    <Folded text={text} path={path}>
      {(shown) => (
        <pre className="wrap-anywhere whitespace-pre-wrap rounded-md bg-sunken px-3 py-2 font-mono text-xs leading-5">
          <Highlighted code={shown.replace(/\n$/, "")} path={path} />
        </pre>
      )}
    </Folded>
  );
}
