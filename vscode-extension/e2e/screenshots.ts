/** Retakes the pictures in docs/images. */

import assert from "node:assert/strict";
import * as path from "node:path";
import type { Locator } from "playwright-core";
import { eventually, ROOT, withVSCode } from "./rig";
import { example, placeOf } from "./tourFile";
import type { Workbench } from "./workbench";

const MATMUL = placeOf("linalg.matmul");
const MARGIN = 8;
const SETTINGS = {
  "breadcrumbs.enabled": false,
  "editor.fontFamily": "'DejaVu Sans Mono', monospace",
  "editor.fontSize": 13,
  "editor.guides.indentation": false,
  "editor.hover.above": false,
  "editor.matchBrackets": "never",
  "editor.occurrencesHighlight": "off",
  "editor.stickyScroll.enabled": false,
};

/** Saves the smallest part of the window that shows all of `parts`, with a margin at its sides. */
async function shoot(code: Workbench, name: string, parts: Locator[], margin = MARGIN): Promise<void> {
  // Colours and fades settle after the text is there.
  await code.page.waitForTimeout(1000);
  const boxes = await Promise.all(parts.map(async (part) => (await part.boundingBox()) ?? assert.fail(name)));
  const x = Math.min(...boxes.map((box) => box.x)) - margin;
  const y = Math.min(...boxes.map((box) => box.y));
  const width = Math.max(...boxes.map((box) => box.x + box.width)) + margin - x;
  const height = Math.max(...boxes.map((box) => box.y + box.height)) - y;
  const file = path.join(ROOT, "docs", "images", name);
  await code.page.screenshot({ path: file, clip: { x, y, width, height } });
}

function lineNumber(code: Workbench, line: number, group?: number): Locator {
  return code.editor(group).locator(".line-numbers", { hasText: new RegExp(`^${line}$`) });
}

async function shootAll(code: Workbench): Promise<void> {
  await code.openFile("tour.mlir");
  await code.switchTheme("dark");
  const lens = code.lens("1 copy");
  const [first] = placeOf("func.func @two_products");
  const signature = code.editor().locator(".view-line > span", { hasText: "@two_products" });
  const top = [lens, signature, lineNumber(code, first)];
  await lens.waitFor();
  await eventually(async () => assert.match(await code.visibleText(), /copy 16 KiB/));

  await code.hover(...MATMUL);
  const hover = code.editor().locator(".monaco-resizable-hover:has(table)");
  await shoot(code, "hover.png", [...top, hover]);

  await code.openCodeActions(/its own/);
  const closingBrace = placeOf("return")[0] + 1;
  await shoot(code, "quick-fix.png", [...top, code.page.locator(".action-widget").first()]);
  await code.press("Escape");

  // So that the lines of the two sides are level, and the hint fits.
  await code.server.changeSettings({ "editor.codeLens": false, "editor.fontSize": 12 });
  await lens.waitFor({ state: "hidden" });
  await code.runCommand("MLIR Lens: Open Bufferized View");
  await eventually(async () => assert.ok((await code.matchingLines(2)).length > 0));
  const tabs = [1, 2].map((group) => code.group(group).locator(".title").first());
  await shoot(code, "bufferized.png", [...tabs, lineNumber(code, closingBrace + 2, 2)], 0);
  await code.runCommand("View: Close Editors in Other Groups");

  await code.openFile("layers.mlir");
  await code.runCommand("MLIR Lens: Open Memory Picture");
  await code.webview().locator("svg").waitFor();
  await shoot(code, "picture.png", [code.webview().locator("header"), code.webview().locator("svg")], 0);
  await code.runCommand("View: Close Editors in Other Groups");

  await code.changeSetting("diffEditor.renderSideBySide", false);
  await code.runCommand("MLIR Lens: Optimize Memory");
  await code.sees(/indexing_maps/);
  const lastLine = code.editor().locator(".view-line", { hasText: "return" });
  await shoot(code, "optimize.png", [code.group().locator(".title").first(), lastLine.locator("> span")], 0);
  await code.runCommand("View: Close All Editors");

  await code.server.changeSettings({ "editor.codeLens": true, "mlirLens.tools.mlirOpt": "mlir-opt-22" });
  await code.openFile("pipeline.mlir");
  await code.lens(/^Run .*cse/).click();
  await code.notificationButton("Run Passes").click();
  await code.lens("no copy here before cse").click();
  await code.webview().locator("h2", { hasText: "Copies" }).waitFor();
  const parts = [".sidebar", ".part.editor"].map((part) => code.page.locator(part).first());
  await shoot(code, "pipeline.png", parts, 0);
}

const NAMES = ["tour.mlir", "layers.mlir", "pipeline.mlir"];
const files = Object.fromEntries(NAMES.map((name) => [name, example(name)]));
void withVSCode({ files, settings: SETTINGS, scale: 1.5 }, shootAll);
