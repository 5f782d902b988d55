import * as vscode from "vscode";

/** Notifications turn `[text](command:...)` into a link, and messages quote the user's files. */
export function plainText(message: string): string {
  return message.replaceAll("](", "] (");
}

export function showNotice(message: string): void {
  void vscode.window.showWarningMessage(`MLIR Lens: ${plainText(message)}`);
}

export function commandLink(label: string, command: string, ...args: string[]): string {
  return `[${label}](command:mlirLens.${command}?${encodeURIComponent(JSON.stringify(args))})`;
}

/** A notice that goes when its cause does. Only a report of progress can be taken back. */
export function showUntilDisposed(message: string, links: string[]): vscode.Disposable {
  const title = `MLIR Lens: ${plainText(message)} ${links.join(" · ")}`;
  let end: () => void;
  const ended = new Promise<void>((resolve) => (end = resolve));
  const options = { title, location: vscode.ProgressLocation.Notification, cancellable: true };
  void vscode.window.withProgress(options, (progress) => {
    progress.report({ increment: 100 });
    return ended;
  });
  return new vscode.Disposable(() => end());
}
