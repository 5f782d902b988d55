/** The manual's tour, step by step. Each step leaves the example as it found it. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, runSteps, type Steps, withVSCode } from "./rig";
import { placeOf, TOUR } from "./tourFile";
import type { Workbench } from "./workbench";

const MATMUL = placeOf("linalg.matmul");
const COST = "2 allocations · 1 copy · 32 KiB peak";
const [SOURCE, VIEW] = [1, 2];

/** One undo has to be enough. */
async function undo(code: Workbench): Promise<void> {
  await code.press("Control+Z");
  await eventually(async () => assert.equal(await code.editorText(), TOUR));
}

async function removeTheCopy(code: Workbench): Promise<void> {
  await code.moveCursor(...MATMUL);
  await code.applyCodeAction(/its own linalg\.fill/);
  await code.lens("2 allocations · 0 copies").waitFor();
}

const STEPS: Steps = {
  async "the lens and the hints show the cost"(code) {
    await code.lens(COST).waitFor();
    await code.lens("1 allocation · 0 copies · 64 B peak").waitFor();
    await code.sees(/%ab = linalg\.matmul.*copy 16 KiB/, SOURCE);
    await code.sees(/tensor\.empty.*alloc 16 KiB/, SOURCE);
  },

  async "a hover says why"(code) {
    const hover = await code.hover(...MATMUL);
    assert.match(hover, /tensor<64x64xf32> → memref<64x64xf32>/);
    assert.match(hover, /%zeros\s+init\s+read, write\s+copied, 16 KiB/);
    assert.match(hover, /still reads it/);
  },

  async "the quick fix removes the copy"(code) {
    await removeTheCopy(code);
    await code.seesNo(/copy 16 KiB/, SOURCE);
    await undo(code);
  },

  async "a result becomes an out-param, at the call too"(code) {
    await code.moveCursor(...placeOf("func.func private @filled"));
    await code.applyCodeAction(/result of @filled into an out-param/);
    await code.sees(/@filled\(%value: f32, %buffer: memref<16xf32>\) \{/, SOURCE);
    await code.sees(/func\.call @filled\(%value, %row\)/, SOURCE);
    await undo(code);
  },

  async "rename reaches each use, and no comment"(code) {
    await code.moveCursor(...placeOf("zeros = "));
    await code.rename("%init");
    const renamed = TOUR.replace(/^ .*/gm, (line) => line.replaceAll("%zeros", "%init"));
    await eventually(async () => assert.equal(await code.editorText(), renamed));
    await undo(code);
  },

  async "the bufferized view follows the cursor"(code) {
    await code.runCommand("MLIR Lens: Open Bufferized View");
    await code.sees(/memref\.copy %empty, %ab/, VIEW);
    await code.moveCursor(...MATMUL);
    await eventually(async () => {
      const lines = await code.matchingLines(VIEW);
      assert.match(lines.join("\n"), /^%ab = memref\.alloc.*\nmemref\.copy .*\nlinalg\.matmul ins\(%a, %b/);
    });
    await code.press("Control+2");
    await code.moveCursor(...placeOf("%empty"));
    await eventually(async () => assert.match(String(await code.matchingLines(SOURCE)), /^%empty = tensor/));
    await code.press("Control+1");
  },

  async "the view follows edits"(code) {
    await removeTheCopy(code);
    await code.seesNo(/memref\.copy/, VIEW);
    await undo(code);
    await code.sees(/memref\.copy/, VIEW);
    await code.runCommand("View: Close Editors in Other Groups");
  },

  async "a click in the picture goes to the op"(code) {
    await code.moveCursor(1);
    await code.lens(COST).click();
    await code.webview().locator("svg", { hasText: COST }).waitFor();
    // VS Code hears late that a page took the focus, and may then take it back from the editor.
    await eventually(async () => {
      await code.webview().locator("[data-line] > .copy").click({ delay: 400 });
      await code.page.waitForTimeout(400);
      assert.deepEqual(await code.cursor(), MATMUL);
    });
  },

  async "the picture follows edits"(code) {
    await removeTheCopy(code);
    await code.webview().locator("svg", { hasText: "0 copies" }).waitFor();
    await undo(code);
    await code.runCommand("View: Close Editors in Other Groups");
  },

  async "settings take effect at once"(code) {
    await code.sees(/alloc 16 KiB/, SOURCE);
    await code.changeSetting("mlirLens.inlayHints.allocations", false);
    await code.seesNo(/alloc 16 KiB/, SOURCE);
    await code.sees(/copy 16 KiB/, SOURCE);
    await code.changeSetting("mlirLens.bufferization.options", "copy-before-write");
    await code.statusItem().filter({ hasText: "options from settings" }).waitFor();
    await code.lens("3 allocations · 2 copies").waitFor();
  },

  async "bytecode gets a message that says what it is"(code) {
    await code.openFile("model.mlirbc");
    await code.sees(/This is MLIR bytecode/, SOURCE);
  },

  async "the server started once, and logged no fault"(code) {
    assert.match(await code.log(), /^Starting .*launch\.py serve\n$/);
  },
};

test("the tour", async (t) => {
  const bytecode = Buffer.from("ML\xefR\x0d", "latin1");
  const files = { "tour.mlir": TOUR, "model.mlirbc": bytecode };
  await withVSCode({ files }, async (code) => {
    await code.openFile("tour.mlir");
    await runSteps(t, code, STEPS);
  });
});
