/** Which document and position a command is about, and how to bring one into view. */

import * as vscode from "vscode";
import { showNotice } from "./notices";
import type { AtPosition } from "./server/protocol";

/** The documents that the server sees. Our own read-only views are MLIR too, but are not among them. */
export const SOURCES = ["file", "untitled"].map((scheme) => ({ language: "mlir", scheme }));

export interface Target {
  document: vscode.TextDocument;
  position: vscode.Position;
}

export function isSource(document: vscode.TextDocument): boolean {
  return vscode.languages.match(SOURCES, document) > 0;
}

export function atPosition({ document, position: { line, character } }: Target): AtPosition {
  return { uri: document.uri.toString(), position: { line, character } };
}

export function editorsOf(uri: vscode.Uri): vscode.TextEditor[] {
  const name = uri.toString();
  return vscode.window.visibleTextEditors.filter(({ document }) => document.uri.toString() === name);
}

/** The cursor in the active source, or in a visible one while a view or the walkthrough has the focus. */
export function cursorTarget(preferred?: vscode.Uri): Target | undefined {
  const { activeTextEditor, visibleTextEditors } = vscode.window;
  const candidates = preferred ? editorsOf(preferred) : visibleTextEditors;
  const sources = candidates.filter(({ document }) => isSource(document));
  const editor = sources.find((source) => source === activeTextEditor) ?? sources[0];
  return editor && { document: editor.document, position: editor.selection.active };
}

/** A command handler. Lenses pass a place, menus pass a file, and the palette passes nothing. */
export function withTarget(run: (target: Target) => Promise<void>) {
  return async (argument?: AtPosition | vscode.Uri): Promise<void> => {
    const target =
      argument && "position" in argument
        ? {
            document: await vscode.workspace.openTextDocument(vscode.Uri.parse(argument.uri)),
            position: new vscode.Position(argument.position.line, argument.position.character),
          }
        : cursorTarget(argument instanceof vscode.Uri ? argument : undefined);
    if (target) await run(target);
    else showNotice("Open an MLIR file first.");
  };
}

/** Puts the cursor at the target, in an editor that already shows its document if there is one. */
export async function reveal({ document, position }: Target): Promise<void> {
  const shown = editorsOf(document.uri);
  const existing = shown.find((editor) => editor === vscode.window.activeTextEditor) ?? shown[0];
  const editor = await vscode.window.showTextDocument(document, {
    viewColumn: existing?.viewColumn ?? vscode.ViewColumn.One,
  });
  editor.selection = new vscode.Selection(position, position);
  editor.revealRange(editor.selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
}
