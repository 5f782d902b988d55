import * as vscode from "vscode";

/** Notifications turn `[text](command:...)` into a link, and messages quote the user's files. */
export function plainText(message: string): string {
  return message.replaceAll("](", "] (");
}

export function showNotice(message: string): void {
  void vscode.window.showWarningMessage(`MLIR Lens: ${plainText(message)}`);
}
