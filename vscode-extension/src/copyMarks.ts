/** A stripe beside each line that copies, and a tick on the scroll bar. Hints can have only one colour. */

import * as vscode from "vscode";
import { Debouncer, Owner } from "./disposables";
import { isSource } from "./editors";
import { SECTION } from "./server/settings";

const COLOUR = new vscode.ThemeColor("mlirLens.copyMark");

export class CopyMarks extends Owner {
  private readonly stripe = this.own(
    vscode.window.createTextEditorDecorationType({
      isWholeLine: true,
      borderStyle: "solid",
      borderWidth: "0 0 0 3px",
      borderColor: COLOUR,
      overviewRulerColor: COLOUR,
      overviewRulerLane: vscode.OverviewRulerLane.Left,
    }),
  );

  constructor() {
    super();
    const draw = this.own(new Debouncer(() => vscode.window.visibleTextEditors.map((it) => this.draw(it))));
    this.own(vscode.languages.onDidChangeDiagnostics(() => draw.schedule()));
    this.own(vscode.window.onDidChangeVisibleTextEditors(() => draw.schedule()));
    this.own(vscode.workspace.onDidChangeConfiguration(() => draw.schedule()));
  }

  private draw(editor: vscode.TextEditor): void {
    const { document } = editor;
    if (!isSource(document)) return;
    const isWanted = vscode.workspace.getConfiguration(SECTION, document.uri).get("inlayHints.copies");
    const copies = vscode.languages
      .getDiagnostics(document.uri)
      .filter(({ code }) => isWanted && (typeof code === "object" ? code.value : code) === "buffer-copy");
    editor.setDecorations(
      this.stripe,
      copies.map(({ range }) => range),
    );
  }
}
