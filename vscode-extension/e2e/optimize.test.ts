/** The lens "Optimize memory" states its gain, and shows a diff before it changes anything. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { runSteps, type Steps, withVSCode } from "./rig";
import { TOUR } from "./tourFile";

const SOURCE = 1;

const STEPS: Steps = {
  async "the lens opens a diff"(code) {
    await code.openFile("tour.mlir");
    await code.lens("Optimize memory (1 → 0 copies").click();
    await code.tab("optimized", SOURCE).waitFor();
    await code.sees(/%ba_init = linalg\.fill/, SOURCE);
    await code.snapshot("optimize");
  },

  async "its button applies the edit"(code) {
    await code.group(SOURCE).locator(".editor-actions").getByRole("button", { name: "Apply" }).click();
    await code.tab("optimized").waitFor({ state: "detached" });
    await code.tab(/^tour\.mlir$/, SOURCE).click();
    assert.match(await code.editorText(), /outs\(%ba_init/);
  },
};

test("optimizing memory", async (t) => {
  await withVSCode({ files: { "tour.mlir": TOUR } }, (code) => runSteps(t, code, STEPS));
});
