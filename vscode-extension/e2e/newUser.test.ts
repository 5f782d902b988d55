/** What a new user tries first, in a window of 1280×720 with default settings and two folders. */

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import * as path from "node:path";
import { test } from "node:test";
import { eventually, runSteps, type Steps, withVSCode } from "./rig";
import { placeOf, TOUR } from "./tourFile";
import type { Workbench } from "./workbench";

const MAPS = Array(2).fill("affine_map<(d0, d1) -> (d0, d1)>").join(", ");
const SQUARE = "tensor<64x64xf32>";
/** Laid out as a compiler prints a model: the operand that is copied is far to the right. */
const MODEL = `func.func @main(%a: ${SQUARE}, %b: ${SQUARE}) -> (${SQUARE}, ${SQUARE}, ${SQUARE}) {
  %0 = tensor.empty() : ${SQUARE}
  %1 = linalg.generic {indexing_maps = [${MAPS}], iterator_types = ["parallel", "parallel"]} \
ins(%a : ${SQUARE}) outs(%b : ${SQUARE}) {
  ^bb0(%in: f32, %out: f32):
    %2 = arith.addf %in, %out : f32
    linalg.yield %2 : f32
  } -> ${SQUARE}
  return %0, %1, %b : ${SQUARE}, ${SQUARE}, ${SQUARE}
}
`;
const FILES = {
  "both.code-workspace": JSON.stringify({ folders: [{ path: "a" }, { path: "b" }] }),
  "b/.vscode/settings.json": JSON.stringify({ "mlirLens.bufferization.options": "copy-before-write" }),
  "b/other.mlir": TOUR,
  "a/plain.mlir": TOUR,
  "a/test.mlir": `// RUN: mlir-opt %s --one-shot-bufferize="bufferize-function-boundaries"\n${TOUR}`,
  "a/typing.mlir": "func.func @f(%x: f32, %t: tensor<64xf32>) {\n  \n  return\n}\n",
  "a/global.mlir": `memref.global @table : memref<4xf32>
func.func @get() -> memref<4xf32> {
  %table = memref.get_global @table : memref<4xf32>
  return %table : memref<4xf32>
}
`,
  "c/model.mlir": MODEL,
};

async function statusSays(code: Workbench, text: string): Promise<void> {
  await code.statusItem().filter({ hasText: text }).waitFor();
}

const STEPS: Steps = {
  async "each button of the walkthrough works, and the source stays in view"(code) {
    await code.runCommand("Welcome: Open Walkthrough");
    await code.pick("Get Started with MLIR Lens");
    const press = async (step: string, button: string) => {
      const entry = code.page.locator(".getting-started-step", { hasText: step });
      await eventually(async () => {
        if (!(await entry.getAttribute("class"))?.includes("expanded")) await entry.click();
        await entry.locator(".monaco-button", { hasText: button }).click({ timeout: 5000 });
      });
    };
    await press("See the buffers", "Open Example");
    await code.sees(/@two_products/, 2);
    await press("See the result", "Open Bufferized View");
    await code.sees(/memref\.copy/, 3);
    await press("See the result", "Open Memory Picture");
    await code.tab("Memory of @two_products", 3).waitFor();
    await code.sees(/tensor\.empty/, 2);
    await code.snapshot("walkthrough");
    await press("Fix a copy", "Go to Next Copy");
    const [line] = placeOf("linalg.matmul");
    await code.editor(2).locator(".active-line-number", { hasText: `${line}` }).waitFor();
    await press("Optimize a function", "Open Two Layers");
    await code.sees(/@layers/, 2);
    await press("Optimize a function", "Optimize Memory");
    await code.tab("layers.mlir ↔ optimized", 2).waitFor();
    await press("Follow a pipeline", "Open a File with Passes");
    await code.sees(/RUN: mlir-opt/, 2);
    await press("Follow a pipeline", "Name Your mlir-opt");
    await code.settingField("mlirLens.tools.mlirOpt").fill("mlir-opt-22");
    await eventually(async () => assert.match(await code.server.savedSettings(), /mlir-opt-22/));
    await code.closeSettings();
    await press("Follow a pipeline", "Follow Pipeline");
    await code.notificationButton("Run Passes").click();
    await code.lens(/^After .*cse/).waitFor();
    // A step that has just been expanded may take the focus, which closes the menu.
    await eventually(async () => {
      await press("Match your options", "Change Options");
      await code.page.locator(".quick-input-list", { hasText: "Choose options" }).waitFor({ timeout: 5000 });
    });
    await code.press("Escape");
    assert.equal(await code.notifications().count(), 0);
    await code.runCommand("View: Close All Editor Groups");
    await code.changeSetting("mlirLens.tools.mlirOpt", undefined);
  },

  async "a refactoring that is not possible says why"(code) {
    await code.openFile("a/global.mlir");
    await code.moveCursor(2, 3);
    await code.openCodeActions(/Cannot .*out-param.*: .*is the global/);
    await code.snapshot("refusal");
    // VS Code forgets a menu's commands if the server's first diagnostics arrive while it is open.
    await eventually(async () => {
      await code.applyCodeAction(/Cannot .*out-param/);
      await code.notifications().filter({ hasText: /out-param.*global/ }).waitFor({ timeout: 5000 });
    });
    await code.runCommand("Notifications: Clear All Notifications");
  },

  async "Enter ends a whole line, though suggestions are showing"(code) {
    const suggestions = code.page.locator(".suggest-widget.visible");
    await code.openFile("a/typing.mlir");
    await code.moveCursor(2, 3);
    const typeAndPause = async (start: string, word: string, suggested: RegExp) => {
      await code.page.keyboard.insertText(start);
      await code.page.keyboard.type(word, { delay: 200 });
      await suggestions.locator(".focused", { hasText: suggested }).waitFor();
    };
    await typeAndPause("%y = arith.addf %x, %x : ", "f32", /^f32/);
    await code.press("Enter");
    await typeAndPause("%z = linalg.fill ins(%y : f32) ", "ou", /^outs/);
    await code.press("Enter");
    await code.page.keyboard.type("(%t : tensor<6", { delay: 20 });
    await code.press("Control+Space");
    await suggestions.filter({ hasText: "No suggestions" }).waitFor();
    await code.sees(/^ {2}%y = arith\.addf %x, %x : f32\n {2}%z = linalg\.fill ins\(%y : f32\) outs\(/m);
    await code.press("Escape");
  },

  async "options that are typed are checked, keep those before them, and outrank the RUN line"(code) {
    await code.openFile("a/test.mlir");
    await statusSays(code, "RUN line options");
    await code.statusItem().click();
    await code.pick("Type options");
    await code.page.locator(".quick-input-message", { hasText: "the whole set" }).waitFor();
    await code.page.keyboard.type("copy-before-writ");
    await code.page.locator(".quick-input-message", { hasText: "mean 'copy-before-write'" }).waitFor();
    await code.press("Enter", "e");
    await code.page.locator(".quick-input-message", { hasText: "the whole set" }).waitFor();
    await code.press("Enter");
    await statusSays(code, "options for this file");
    await code.lens("2 copies").waitFor();
    assert.match(await code.hover(10, 10), /bufferize-function-boundaries copy-before-write/);
    await code.press("Escape");
  },

  async "each folder has its own settings, and no other file got those options"(code) {
    await code.openFile("b/other.mlir");
    await statusSays(code, "options from settings");
    await code.lens("2 copies").waitFor();
    await code.openFile("a/plain.mlir");
    await statusSays(code, "default options");
    await code.lens("1 copy").waitFor();
  },

  async "options that are chosen keep the defaults, and can become the folder's"(code) {
    await code.statusItem().click();
    await code.pick("Choose options");
    await code.pick("copy-before-write");
    await code.page.locator(".quick-input-widget").getByRole("button", { name: "OK" }).click();
    await code.lens("2 copies").waitFor();
    await code.statusItem().click();
    await code.pick("Save as a setting");
    await eventually(async () => {
      const saved = await readFile(path.join(code.server.folder, "a/.vscode/settings.json"), "utf8");
      assert.match(saved, /"bufferize-function-boundaries allow-unknown-ops copy-before-write"/);
    });
  },

  async "the next copy's hint is in sight, and says its cause once"(code) {
    await code.openFile("c/model.mlir");
    await code.runCommand("MLIR Lens: Go to Next Copy");
    await eventually(async () => {
      assert.equal((await code.cursor())[0], 3);
      const hint = code.editor().locator(".view-line > span > span", { hasText: /copy\s16\sKiB/ });
      const box = (await hint.boundingBox({ timeout: 5000 })) ?? assert.fail("the hint is not drawn");
      assert.ok(box.x > 0 && box.x + box.width < 640, `the hint is at ${box.x}`);
    });
    await eventually(async () => assert.match(String(await code.matchingLines(1)), /^%1 = linalg[^%]*%a/));
    await code.snapshot("next-copy");
    await eventually(async () => {
      const hover = await code.hover(3, Number(MODEL.split("\n")[2]?.indexOf("%b")) + 2);
      assert.match(hover, /Copy of/);
      assert.deepEqual([hover.match(/still reads it/g)?.length, hover.match(/16 KiB/g)?.length], [1, 1]);
    });
    await code.press("Escape");
  },
};

test("a new user", async (t) => {
  const setup = { files: FILES, workspaceFile: "both.code-workspace", window: { width: 1280, height: 720 } };
  await withVSCode(setup, (code) => runSteps(t, code, STEPS));
});
