import { readFileSync } from "node:fs";
import { differenceCiede2000, filterDeficiencyDeuter, filterDeficiencyProt, filterDeficiencyTrit, rgb } from "culori";
import { expect, test } from "vitest";

const CSS = readFileSync(new URL("../../app/globals.css", import.meta.url), "utf8");
/** In CIEDE2000, where 2 can just be seen side by side. */
const APART = 10;
const SIGHTS = {
  full: rgb,
  deuteranopia: filterDeficiencyDeuter(),
  protanopia: filterDeficiencyProt(),
  tritanopia: filterDeficiencyTrit(),
};

test.each([
  [["reward", "hidden", "reference", "surface"]],
  [["hidden", "measure"]],
  [["reward", "validation", "quality", "speed", "penalty", "verbosity", "surface"]],
  [["measure", "reference", "surface"]],
  [["hidden", "stage-4"]],
  [["category-1", "category-2", "category-3", "category-4", "category-5", "surface"]],
])("%j, which share a chart, stay apart for every sight in both themes", (names) => {
  const close: string[] = [];
  for (const theme of [1, 2]) {
    const colorOf = (name: string) => rgb(CSS.match(RegExp(`--color-${name}: light-dark\\((#\\w+), (#\\w+)`))?.[theme]);
    for (const [sight, see] of Object.entries(SIGHTS)) {
      const seen = names.map((name) => ({ name, color: see(colorOf(name) ?? expect.unreachable(name)) }));
      for (const [index, a] of seen.entries()) {
        for (const b of seen.slice(index + 1)) {
          const distance = differenceCiede2000()(a.color, b.color);
          if (distance < APART) close.push(`${a.name} and ${b.name}, theme ${theme}, ${sight}: ${distance.toFixed(1)}`);
        }
      }
    }
  }
  expect(close).toEqual([]);
});
