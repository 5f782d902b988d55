/** The views stay with their source through typos, hidden tabs, preview tabs and a reload. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { eventually, runSteps, type Steps, withVSCode } from "./rig";
import { TOUR } from "./tourFile";

const [SOURCE, VIEW] = [1, 2];
const MLIR_OPT = "mlir-opt-22";
const LONG = Array.from({ length: 9 }, (_, n) => TOUR.replace(/@\w+/g, `$&${n}`)).join("");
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

const STEPS: Steps = {
  async "a view keeps a source that was only previewed"(code) {
    await code.changeSetting("workbench.editor.enablePreviewFromQuickOpen", true);
    await eventually(async () => {
      await code.runCommand("View: Close All Editors");
      await code.openFile("long.mlir");
      assert.equal(await code.tab("long.mlir").locator(".italic").count(), 1);
    });
    await code.runCommand("MLIR Lens: Open Bufferized View");
    await code.sees(/memref\.copy/, VIEW);
    await code.openFile("script.mlir");
    await code.tab("long.mlir", SOURCE).click();
  },

  async "a scrolled view says on screen that it is out of date"(code) {
    await code.moveCursor(29 * 6 + 8, 29);
    await code.sees(/@two_products6/, VIEW);
    await code.page.keyboard.insertText("no_");
    await eventually(async () => assert.match(await code.banner(VIEW), /Out of date: .*line \d+.*%no_zero/i));
    await code.sees(/@two_products6/, VIEW);
    await code.snapshot("stale");
    await code.press("Control+Z");
    await eventually(async () => assert.equal(await code.banner(VIEW), ""));
  },

  async "a hidden view catches up"(code) {
    await code.runCommand("MLIR Lens: Open Memory Picture");
    await code.webview().locator("body", { hasText: "@two_products6" }).waitFor();
    await code.moveCursor(29 * 6 + 5, 12);
    await code.page.keyboard.insertText("new_");
    await code.tab("long.bufferized", VIEW).click();
    await code.sees(/@new_two_products6/, VIEW);
    await code.tab("Memory", VIEW).click();
    await code.webview().locator("body", { hasText: "@new_two_products6" }).waitFor();
  },

  async "the picture zooms, and lists the buffers of the step that is clicked"(code) {
    const picture = code.webview();
    await picture.locator("text", { hasText: "32 KiB at linalg.matmul" }).waitFor();
    await picture.getByRole("button", { name: "Zoom in" }).click();
    await picture.locator("svg[data-count='4']").waitFor();
    await picture.getByRole("button", { name: "All" }).click();
    await picture.locator("svg[data-count='5']").waitFor();
    await picture.locator("[data-chart]").click({ position: { x: 20, y: 10 }, force: true });
    await picture.locator("text", { hasText: "16 KiB at tensor.empty" }).waitFor();
    await code.press("Control+1");
  },

  async "a preview leaves its source open"(code) {
    await code.tab("script.mlir", SOURCE).click();
    await code.lens(/^Preview$/).click();
    await code.sees(/%t = bufferization\.alloc_tensor/, SOURCE);
    await code.tab(/^script\.mlir$/, SOURCE).waitFor();
  },

  async "all three come back after a reload, with their sources hidden"(code) {
    await code.runCommand("File: Save All Files");
    await code.reload();
    await code.sees(/%t = bufferization\.alloc_tensor/, SOURCE);
    await code.webview().locator("body", { hasText: "@new_two_products6" }).waitFor();
    await code.tab("long.bufferized", VIEW).click();
    await code.sees(/memref\.copy/, VIEW);
  },

  async "the preview's button applies it"(code) {
    await code.tab("transformed", SOURCE).click();
    await code.snapshot("preview");
    await code.group(SOURCE).locator(".editor-actions").getByRole("button", { name: "Apply" }).click();
    await code.tab("transformed").waitFor({ state: "detached" });
    await code.tab(/^script\.mlir$/, SOURCE).click();
    assert.equal(await code.editorText(), SCRIPT.replace("tensor.empty()", "bufferization.alloc_tensor()"));
  },

  async "so does the lens"(code) {
    await code.press("Control+Z");
    await code.sees(/%t = tensor\.empty/, SOURCE);
    await code.lens(/^Apply$/).click();
    await code.sees(/%t = bufferization\.alloc_tensor/, SOURCE);
  },

  async "bytecode that is shown as text has lenses and hovers"(code) {
    await code.runCommand("View: Close Editors in Other Groups");
    await code.openFile("model.mlirbc");
    await code.lens("1 copy").waitFor();
    assert.match(await code.hover(4, 6), /memref<64x64xf32>/);
  },
};

test("the views", async (t) => {
  const bytecode = execFileSync(MLIR_OPT, ["--emit-bytecode"], { input: TOUR });
  const files = { "long.mlir": LONG, "script.mlir": SCRIPT, "model.mlirbc": bytecode };
  const settings = { "mlirLens.tools.mlirOpt": MLIR_OPT };
  await withVSCode({ files, settings }, (code) => runSteps(t, code, STEPS));
});
