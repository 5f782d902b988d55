import { cp } from "node:fs/promises";
import * as path from "node:path";
import * as vscode from "vscode";

/** Opens a copy of an example that the user may edit. A copy from an earlier visit is kept. */
export async function openExample(context: vscode.ExtensionContext, name = "tour.mlir"): Promise<void> {
  const { version } = context.extension.packageJSON as { version: string };
  const examples = path.join(context.globalStorageUri.fsPath, `examples-${version}`);
  await cp(context.asAbsolutePath("bundled/examples"), examples, { recursive: true, force: false });

  // The walkthrough is a tab with no input of its own, and should stay in view.
  const { activeTab } = vscode.window.tabGroups.activeTabGroup;
  const viewColumn = activeTab && !activeTab.input ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active;
  const example = vscode.Uri.file(path.join(examples, path.basename(name)));
  await vscode.window.showTextDocument(example, { viewColumn, preview: false });
}
