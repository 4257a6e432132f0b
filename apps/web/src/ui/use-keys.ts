import { useEffect } from "react";

/** Single-key shortcuts, which give way to typing and to the browser's own. */
export function useKeys(actions: Record<string, () => unknown>): void {
  useEffect(() => {
    function onKey({ key, target, ctrlKey, metaKey, altKey }: KeyboardEvent): void {
      const isTyping =
        target instanceof Element && target.closest("textarea, select, input:not([type=checkbox]), [role=menu]");
      if (!isTyping && !ctrlKey && !metaKey && !altKey && Object.hasOwn(actions, key)) actions[key]?.();
    }
    document.addEventListener("keydown", onKey);
    return () => document.removeEventListener("keydown", onKey);
  });
}
