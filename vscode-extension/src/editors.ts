/** Which document and position a command is about, and how to bring one into view. */

import * as vscode from "vscode";
import { Owner } from "./disposables";
import type { AtPosition } from "./server/protocol";

/** Those of our read-only views that are programs in their own right, and so get hovers and lenses. */
const ANALYSED_VIEWS = ["bytecode", "analysed", "payload", "pass"].map((kind) => `mlir-lens-${kind}`);

const SCHEMES = ["file", "untitled", ...ANALYSED_VIEWS];

/** The documents that the server sees. */
export const SOURCES = SCHEMES.map((scheme) => ({ language: "mlir", scheme }));

export interface Target {
  document: vscode.TextDocument;
  position: vscode.Position;
}

let lastSource: vscode.TextEditor | undefined;

/** Remembers the source that the user was last in, for when a view or the walkthrough has covered it. */
export class SourceTracker extends Owner {
  constructor() {
    super();
    const note = (editor: vscode.TextEditor | undefined) => {
      if (editor && isSource(editor.document)) lastSource = editor;
    };
    note(vscode.window.activeTextEditor);
    this.own(vscode.window.onDidChangeActiveTextEditor(note));
  }
}

export function isSource(document: vscode.TextDocument): boolean {
  return vscode.languages.match(SOURCES, document) > 0;
}

export function atPosition({ document, position: { line, character } }: Target): AtPosition {
  return { uri: document.uri.toString(), position: { line, character } };
}

/** Loads the document, if it has no editor. */
export async function targetAt({ uri, position }: AtPosition): Promise<Target> {
  const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(uri));
  return { document, position: new vscode.Position(position.line, position.character) };
}

export function editorsOf(uri: vscode.Uri): vscode.TextEditor[] {
  const name = uri.toString();
  return vscode.window.visibleTextEditors.filter(({ document }) => document.uri.toString() === name);
}

function tabOf(uri: vscode.Uri): vscode.Tab | undefined {
  const { all, activeTabGroup } = vscode.window.tabGroups;
  const tabs = [activeTabGroup, ...all]
    .flatMap((group) => group.tabs)
    .filter(({ input }) => input instanceof vscode.TabInputText && input.uri.toString() === uri.toString());
  return tabs.find((tab) => tab.isActive) ?? tabs[0];
}

/** The cursor in the active source, or in a visible one while a view or the walkthrough has the focus. */
export function cursorTarget(preferred?: vscode.Uri): Target | undefined {
  const { activeTextEditor, visibleTextEditors } = vscode.window;
  const candidates = preferred ? editorsOf(preferred) : visibleTextEditors;
  const sources = candidates.filter(({ document }) => isSource(document));
  const editor = [activeTextEditor, lastSource].find((it) => it && sources.includes(it)) ?? sources[0];
  return editor && { document: editor.document, position: editor.selection.active };
}

/** As `cursorTarget`, or else the last source, if its tab is still open. */
export function recentTarget(preferred?: vscode.Uri): Target | undefined {
  const hidden = lastSource && tabOf(lastSource.document.uri) ? lastSource : undefined;
  return (
    cursorTarget(preferred) ?? (hidden && { document: hidden.document, position: hidden.selection.active })
  );
}

/** A command handler. Lenses pass a place, menus pass a file, and the palette passes nothing. */
export function withTarget(run: (target: Target) => Promise<void>) {
  return async (argument?: AtPosition | vscode.Uri): Promise<void> => {
    const target =
      argument && "position" in argument
        ? await targetAt(argument)
        : recentTarget(argument instanceof vscode.Uri ? argument : undefined);
    if (target) await run(target);
    else void offerExample();
  };
}

async function offerExample(): Promise<void> {
  if (await vscode.window.showWarningMessage("MLIR Lens: Open an MLIR file first.", "Open Example")) {
    await vscode.commands.executeCommand("mlirLens.openExample");
  }
}

/** Shows a source in a tab that the next file does not replace, and gives the column that it is in. */
export async function keepOpen(source: vscode.Uri): Promise<vscode.ViewColumn> {
  const tab = tabOf(source);
  const viewColumn = tab?.group.viewColumn ?? vscode.ViewColumn.One;
  if (!tab?.isActive || tab.isPreview) {
    await vscode.window.showTextDocument(source, { viewColumn, preview: false, preserveFocus: true });
  }
  return viewColumn;
}

/** Where a view of `source` goes. "Beside" would count from the group with the focus, and may cover it. */
export async function columnBeside(source: vscode.Uri): Promise<vscode.ViewColumn> {
  const { One, Two, Three, Four, Five, Six, Seven, Eight, Nine } = vscode.ViewColumn;
  const columns = [One, Two, Three, Four, Five, Six, Seven, Eight, Nine];
  return columns[await keepOpen(source)] ?? Nine;
}

/** Puts the cursor at the target, in a tab that already has its document if there is one. */
export async function reveal({ document, position }: Target): Promise<void> {
  const viewColumn = tabOf(document.uri)?.group.viewColumn ?? vscode.ViewColumn.One;
  const editor = await vscode.window.showTextDocument(document, { viewColumn });
  editor.selection = new vscode.Selection(position, position);
  editor.revealRange(editor.selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
}
