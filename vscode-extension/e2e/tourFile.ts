/** The example that the tour and the screenshots use. */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import * as path from "node:path";
import { ROOT } from "./codeServer";

export const TOUR = readFileSync(path.join(ROOT, "examples", "tour.mlir"), "utf8");

/** Where `text` first stands outside a comment, counted from 1. */
export function placeOf(text: string): [line: number, column: number] {
  const lines = TOUR.split("\n");
  const index = lines.findIndex((line) => !line.startsWith("//") && line.includes(text));
  assert.ok(index >= 0, `the tour has no ${text}`);
  return [index + 1, Number(lines[index]?.indexOf(text)) + 1];
}
