/** With a stand-in for LLVM's extension, which also has an editor for bytecode. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { test } from "node:test";
import { ROOT, withVSCode } from "./rig";

const MANIFEST = {
  name: "stand-in",
  publisher: "test",
  version: "1.0.0",
  engines: { vscode: "^1.91.0" },
  main: "main.js",
  activationEvents: [],
  contributes: {
    customEditors: [
      { viewType: "mlir.bytecode", displayName: "Theirs", selector: [{ filenamePattern: "*.mlirbc" }] },
    ],
  },
};
const MAIN = `const { window } = require("vscode");
exports.activate = () => window.registerCustomEditorProvider("mlir.bytecode", {
  openCustomDocument: (uri) => ({ uri, dispose() {} }),
  resolveCustomEditor: (_, panel) => { panel.webview.html = "Their editor"; },
});`;

test("bytecode is left to LLVM's extension, with no question asked", async (t) => {
  const folder = mkdtempSync(path.join(os.tmpdir(), "mlir-lens-stand-in-"));
  t.after(() => rmSync(folder, { recursive: true }));
  writeFileSync(path.join(folder, "package.json"), JSON.stringify(MANIFEST));
  writeFileSync(path.join(folder, "main.js"), MAIN);
  const vsce = path.join(ROOT, "vscode-extension", "node_modules", ".bin", "vsce");
  const flags = ["--no-dependencies", "--allow-missing-repository", "--skip-license", "-o", "theirs.vsix"];
  execFileSync(vsce, ["package", ...flags], { cwd: folder, stdio: "ignore" });

  const extensions = [path.join(folder, "theirs.vsix"), path.join(ROOT, "mlir-lens.vsix")];
  const files = { "model.mlirbc": Buffer.from("ML\xefR\x0d", "latin1") };
  await withVSCode({ files, extensions }, async (code) => {
    await code.runCommand("View: Show Explorer");
    await code.page.locator(".explorer-item", { hasText: "model.mlirbc" }).click();
    await code.webview().getByText("Their editor").waitFor();
    assert.equal(await code.page.locator(".notification-list-item-message").count(), 0);
  });
});
