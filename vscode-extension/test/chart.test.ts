import assert from "node:assert/strict";
import { test } from "node:test";
import { chartPage, columnsOf } from "../src/pipeline/chart";
import type { Entry } from "../src/pipeline/protocol";

function entry(step: number, copies: number, name = "cse"): Entry {
  const figures = { allocations: 1, copies, peak_bytes: 4 };
  return { step, name, symbol: "", figures, costs: `${copies} copies`, peak: "4 B" } as Entry;
}

void test("a pass's name stays text, and a rise stands out", () => {
  const page = chartPage([entry(0, 0), entry(1, 2, '<a href="x">'), entry(2, 1)], "n", () => "#");
  assert.doesNotMatch(page, /href="x"/);
  assert.match(page, /0 → 1, up to 2/);
  assert.equal(page.match(/class="rise"/g)?.length, 1);
});

void test("of thousands of passes, those that change the costs are drawn", () => {
  const entries = Array.from({ length: 5000 }, (_, step) => entry(step, Math.floor(step / 2000)));
  assert.deepEqual(
    columnsOf(entries).map(({ step }) => step),
    [0, 2000, 4000],
  );
});
