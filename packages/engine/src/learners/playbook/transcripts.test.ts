import { expect, test } from "vitest";
import { bytesIn, fitted } from "./transcripts.ts";

test("an episode is cut to fit by its longest messages, whose ends stay", () => {
  const messages = ["short", `first ${"é".repeat(9000)} last`, "x".repeat(700), "end"];
  expect(fitted(messages, 100_000)).toBe(messages.join("\n"));
  const cut = fitted(messages, 2000);
  expect(cut).toMatch(/^short\nfirst é+.?\n\[\d+ bytes cut\]\n.?é+ last\nx{700}\nend$/);
  expect([bytesIn(cut) <= 2000, bytesIn(cut) > 1950]).toEqual([true, true]);
  expect(bytesIn(fitted(Array(100).fill(messages).flat(), 1500))).toBeLessThanOrEqual(1500);
});
