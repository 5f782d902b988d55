/** The manual's tour, step by step. Each step leaves the example as it found it. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, withVSCode } from "./rig";
import { placeOf, TOUR } from "./tourFile";
import type { Workbench } from "./workbench";

const MATMUL = placeOf("linalg.matmul");
const COST = "2 allocations · 1 copy · 32 KiB peak";
const [SOURCE, VIEW] = [1, 2];
const SCRIPT = `func.func @f() -> tensor<4xf32> {
  %t = tensor.empty() : tensor<4xf32>
  return %t : tensor<4xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %e = transform.structured.match ops{["tensor.empty"]} in %root
      : (!transform.any_op) -> !transform.op<"tensor.empty">
    %a = transform.bufferization.empty_tensor_to_alloc_tensor %e
      : (!transform.op<"tensor.empty">) -> !transform.op<"bufferization.alloc_tensor">
    transform.yield
  }
}
`;

function sees(code: Workbench, group: number, pattern: RegExp): Promise<void> {
  return eventually(async () => assert.match(await code.visibleText(group), pattern));
}

function seesNo(code: Workbench, group: number, pattern: RegExp): Promise<void> {
  return eventually(async () => assert.doesNotMatch(await code.visibleText(group), pattern));
}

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

const STEPS: Record<string, (code: Workbench) => Promise<void>> = {
  async "the lens and the hints show the cost"(code) {
    await code.lens(COST).waitFor();
    await code.lens("1 allocation · 0 copies · 64 B peak").waitFor();
    await sees(code, SOURCE, /%ab = linalg\.matmul .*copy 16 KiB/);
    await sees(code, SOURCE, /tensor\.empty.*alloc 16 KiB/);
  },

  async "a hover says why"(code) {
    const hover = await code.hover(...MATMUL);
    assert.match(hover, /tensor<64x64xf32> → memref<64x64xf32>/);
    assert.match(hover, /%zeros\s+init\s+read, write\s+copied, 16 KiB/);
    assert.match(hover, /still reads it/);
  },

  async "the quick fix removes the copy"(code) {
    await removeTheCopy(code);
    await seesNo(code, SOURCE, /copy 16 KiB/);
    await undo(code);
  },

  async "a result becomes an out-param, at the call too"(code) {
    await code.moveCursor(...placeOf("func.func private @filled"));
    await code.applyCodeAction(/result of @filled into an out-param/);
    await sees(code, SOURCE, /@filled\(%value: f32, %buffer: memref<16xf32>\) \{/);
    await sees(code, SOURCE, /func\.call @filled\(%value, %row\)/);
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
    await sees(code, VIEW, /memref\.copy %empty, %ab/);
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

  async "the view follows edits, and outlasts a half-typed one"(code) {
    await removeTheCopy(code);
    await seesNo(code, VIEW, /memref\.copy/);
    await undo(code);
    await sees(code, VIEW, /memref\.copy/);
    await code.moveCursor(...placeOf("zero : f32"));
    await code.page.keyboard.insertText("no_");
    await sees(code, VIEW, /^\/\/ Out of date: line \d+: .*%no_zero[^]*memref\.copy/);
    await undo(code);
    await seesNo(code, VIEW, /Out of date/);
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
    await sees(code, SOURCE, /alloc 16 KiB/);
    await code.changeSetting("mlirLens.inlayHints.allocations", false);
    await seesNo(code, SOURCE, /alloc 16 KiB/);
    await sees(code, SOURCE, /copy 16 KiB/);
    await code.changeSetting("mlirLens.bufferization.options", "copy-before-write");
    await code.statusItem().filter({ hasText: "options from settings" }).waitFor();
    await code.lens("3 allocations · 2 copies").waitFor();
  },

  async "a transform script is previewed and applied"(code) {
    await code.openFile("script.mlir");
    await code.lens("Preview").click();
    await sees(code, SOURCE, /%t = bufferization\.alloc_tensor/);
    await code.group().locator(".tab", { hasText: /^script\.mlir$/ }).click();
    await sees(code, SOURCE, /%t = tensor\.empty/);
    await code.lens("Apply").click();
    await sees(code, SOURCE, /%t = bufferization\.alloc_tensor/);
  },

  async "bytecode gets a message that says what it is"(code) {
    await code.openFile("model.mlirbc");
    await sees(code, SOURCE, /This is MLIR bytecode/);
  },

  async "the server started once, and logged no fault"(code) {
    assert.match(await code.log(), /^Starting .*launch\.py serve\n$/);
  },
};

test("the tour", async (t) => {
  const bytecode = Buffer.from("ML\xefR\x0d", "latin1");
  const files = { "tour.mlir": TOUR, "script.mlir": SCRIPT, "model.mlirbc": bytecode };
  await withVSCode({ files }, async (code) => {
    await code.openFile("tour.mlir");
    for (const [name, step] of Object.entries(STEPS)) {
      // A step that fails ends the tour, since each one after it would wait out its time limit.
      const done = step(code);
      await t.test(name, () => done);
      await done;
    }
  });
});
