import assert from "node:assert/strict";
import { test } from "node:test";
import { spaceTables } from "../src/server/hoverTables";

test("only a table's own columns are spaced", () => {
  assert.equal(
    spaceTables("a | b\n\n| # | name |\n|---|---|\n| `x \\| y` | z |"),
    "a | b\n\n| #&emsp; | name |\n|:--|:--|\n| `x \\| y`&emsp; | z |",
  );
});
