/** From a source line to the pass that caused its copy, and through timelines and diffs. */

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { eventually, runSteps, type Steps, withVSCode } from "./rig";
import type { Workbench } from "./workbench";

const MLIR_OPT = "mlir-opt-22";
const SOURCE = `// RUN: mlir-opt %s -canonicalize -cse -one-shot-bufferize=bufferize-function-boundaries
!t = tensor<64x64xf32>
func.func @two(%a: !t, %z: f32) -> (!t, !t) {
  %e = tensor.empty() : !t
  %zeros = linalg.fill ins(%z : f32) outs(%e : !t) -> !t
  %e2 = tensor.empty() : !t
  %again = linalg.fill ins(%z : f32) outs(%e2 : !t) -> !t
  %x = linalg.matmul ins(%a, %a : !t, !t) outs(%again : !t) -> !t
  %y = linalg.matmul ins(%a, %x : !t, !t) outs(%zeros : !t) -> !t
  return %x, %y : !t, !t
}
`;
const SCRIPT = `${SOURCE.replace(/.*\n/, "")}module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %mm = transform.structured.match ops{["linalg.matmul"]} in %root
      : (!transform.any_op) -> !transform.any_op
    %t, %loop = transform.structured.tile_using_for %mm tile_sizes [8]
      : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    %g = transform.structured.generalize %t : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
`;
const PASSES = ["-canonicalize", "-cse", "-sccp", "-one-shot-bufferize", "-convert-linalg-to-loops", "-cse"];

function mlirOpt(...flags: string[]) {
  return spawnSync(MLIR_OPT, flags, { input: SOURCE, encoding: "utf8" });
}

const LOG = mlirOpt(...PASSES, "-mlir-print-ir-after-all").stderr.replace(/^/gm, "2026-03-04T05:06:07Z ");

function row(code: Workbench, text: string | RegExp) {
  return code.page.locator(".sidebar .monaco-list-row", { hasText: text }).first();
}

/** How many lines the diff editor has lit, on its old and its new side. */
async function litLines(code: Workbench): Promise<number[]> {
  const lit = (side: string, kind: string) =>
    code.group().locator(`.editor.${side} .view-overlays .line-${kind}`);
  return [await lit("original", "delete").count(), await lit("modified", "insert").count()];
}

const STEPS: Steps = {
  async "opening runs nothing, and the first save asks"(code) {
    await code.openFile("two.mlir");
    await code.lens("Run canonicalize, cse").waitFor();
    await code.press("Control+S");
    const yes = code.page.locator(".notification-list-item .monaco-button", { hasText: "Run Passes" });
    await yes.waitFor();
    await code.snapshot("pipeline-question");
    await yes.click();
  },

  async "the source shows the copy and its pass"(code) {
    await code.sees(/%x = linalg\.matmul.*copy 16 KiB ⚠ from cse/);
    await code.lens(/After canonicalize, cse: 2 allocations · 1 copy/).waitFor();
    await code.page.locator(".codelens-decoration", { hasText: "As written: " }).waitFor();
    assert.match(await code.hover(8, 50), /%zeros.*There is no copy here before cse/s);
    await code.editor().locator(".monaco-hover:not(.hidden)", { hasText: "As written" }).waitFor();
    await code.snapshot("pipeline-source");
    await code.press("Escape");
  },

  async "the analysed IR is linked to the source"(code) {
    await code.lens(/After canonicalize, cse/).click();
    await code.tab("Memory of @two after canonicalize, cse").waitFor();
    await code.webview().locator("body", { hasText: "1 copy" }).waitFor();
    await code.snapshot("pipeline-picture");
    await code.runCommand("View: Close Editors in Other Groups");
    await code.group(2).waitFor({ state: "detached" });
    // A click just after the layout has changed can be lost.
    await eventually(async () => {
      await code.lens("Open that IR").click();
      await code.group(2).waitFor({ timeout: 5000 });
    });
    await code.sees(/%x = linalg\.matmul/, 2);
    await code.editor(1).click();
    await code.moveCursor(8, 4);
    await eventually(async () => assert.match((await code.matchingLines(2)).join(), /^%x = linalg\.matmul/));
    await code.snapshot("pipeline-analysed");
  },

  async "an edit marks the results as older until the next save"(code) {
    await code.moveCursor(2, 1);
    await code.press("Enter");
    await code.sees(/from cse \(older text\)/, 1);
    await eventually(async () => assert.match(await code.banner(2), /older text/));
    await code.press("Control+Z", "Control+S");
    await code.seesNo(/older text/, 1);
    await eventually(async () => assert.equal(await code.banner(2), ""));
    await code.runCommand("View: Close Editors in Other Groups");
  },

  async "one click goes from the line to the pass that caused its copy"(code) {
    await code.lens("There is no copy here before cse").click();
    await code.tab("cse: 2 removed, 1 changed").waitFor();
    await eventually(async () =>
      assert.match(
        await code.page.locator(".sidebar .monaco-list-row.selected").innerText(),
        /cse.*copies 0 → 1/s,
      ),
    );
    await eventually(async () => assert.deepEqual(await litLines(code), [3, 1]));
    const [line] = await code.cursor();
    assert.match((await code.visibleText()).split("\n")[line - 1] ?? "", /linalg\.matmul/);
    await code.webview().locator("h2", { hasText: "Copies" }).waitFor();
    await code.snapshot("pipeline-cause");
  },

  async "blame leads back to the source"(code) {
    await code.runCommand("MLIR Lens: Go to the Pass That Made This Op");
    await code.notifications().filter({ hasText: "changed by cse" }).waitFor();
    await eventually(async () => assert.equal((await code.cursor())[0], 8));
    await code.runCommand("Notifications: Clear All Notifications");
  },

  async "a CI log has a timeline, and an op can be followed through it"(code) {
    await code.openFile("build.log");
    await code.runCommand("MLIR Lens: Show Timeline of Passes");
    await row(code, "No change in 1 pass").waitFor();
    await row(code, "convert-linalg-to-loops").click();
    await code.tab(/convert-linalg-to-loops: \d+ added/).waitFor();
    await code.sees(/scf\.for/);
    await code.snapshot("pipeline-timeline");
    await code.webview().locator("svg a").nth(3).click();
    await code.tab(/one-shot-bufferize: /).waitFor();
    await code.openFile("build.log");
    const copies = LOG.split("\n").flatMap((text, line) => (text.includes("memref.copy") ? [line + 1] : []));
    await code.moveCursor(copies.at(-1) ?? 0);
    await code.runCommand("MLIR Lens: Go to This Op in the Dump Before");
    await eventually(async () => assert.equal((await code.cursor())[0], copies.at(-2)));
    await code.runCommand("MLIR Lens: Go to the Pass That Made This Op");
    await code.notifications().filter({ hasText: "made by one-shot-bufferize" }).waitFor();
    assert.equal((await code.cursor())[0], copies[0]);
    await code.runCommand("Notifications: Clear All Notifications");
  },

  async "two files are compared whatever their values are called"(code) {
    await code.openFile("cse.mlir");
    await code.runCommand("MLIR Lens: Compare Ops with");
    await code.pick("two.mlir");
    await code.tab("two.mlir ↔ cse.mlir: 2 removed, 1 changed").waitFor();
    await eventually(async () => assert.deepEqual(await litLines(code), [3, 1]));
    await code.snapshot("pipeline-compare");
  },

  async "a script is previewed up to one step"(code) {
    await code.runCommand("View: Close Primary Side Bar");
    await code.openFile("script.mlir");
    await code.moveCursor(15);
    await code.runCommand("MLIR Lens: Show the Payload after This Transform Op");
    await code.sees(/alloc 16 KiB[^]*%x = scf\.for[^]*linalg\.matmul/, 2);
    await code.snapshot("pipeline-payload");
  },
};

void test("pipelines", (t) =>
  withVSCode(
    {
      files: {
        "two.mlir": SOURCE,
        "script.mlir": SCRIPT,
        "cse.mlir": mlirOpt("-cse").stdout,
        "build.log": LOG,
      },
      settings: { "mlirLens.tools.mlirOpt": MLIR_OPT, "diffEditor.useInlineViewWhenSpaceIsLimited": false },
    },
    (code) => runSteps(t, code, STEPS),
  ));
