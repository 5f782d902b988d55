/** The examples that the tour and the screenshots use. */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import * as path from "node:path";
import { ROOT } from "./codeServer";

export function example(name: string): string {
  return readFileSync(path.join(ROOT, "examples", name), "utf8");
}

export const TOUR = example("tour.mlir");

/** Where `text` first stands outside a comment, counted from 1. */
export function placeOf(text: string): [line: number, column: number] {
  const lines = TOUR.split("\n");
  const index = lines.findIndex((line) => !line.startsWith("//") && line.includes(text));
  assert.ok(index >= 0, `the tour has no ${text}`);
  return [index + 1, Number(lines[index]?.indexOf(text)) + 1];
}
