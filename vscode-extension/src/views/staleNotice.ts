/** Says that a view is out of date, wherever it is scrolled to: on its tab, and over its dimmed text. */

import * as vscode from "vscode";
import { Owner } from "../disposables";

const WARNING = new vscode.ThemeColor("editorWarning.foreground");

export class StaleNotice extends Owner {
  private readonly reasons = new Map<string, string>();
  private readonly changed = this.own(new vscode.EventEmitter<vscode.Uri>());
  private readonly dimmed = this.own(vscode.window.createTextEditorDecorationType({ opacity: "0.45" }));
  private readonly banner = this.own(
    vscode.window.createTextEditorDecorationType({
      isWholeLine: true,
      backgroundColor: new vscode.ThemeColor("inputValidation.warningBackground"),
      // The margin pushes the line's own text out of sight.
      before: { color: new vscode.ThemeColor("editor.foreground"), margin: "0 100vw 0 0" },
    }),
  );

  constructor() {
    super();
    this.own(
      vscode.window.registerFileDecorationProvider({
        onDidChangeFileDecorations: this.changed.event,
        provideFileDecoration: (view) => {
          const reason = this.reasons.get(view.toString());
          return reason ? new vscode.FileDecoration("!", `Out of date: ${reason}`, WARNING) : undefined;
        },
      }),
    );
    this.own(vscode.window.onDidChangeVisibleTextEditors(() => this.drawAll()));
    this.own(
      vscode.window.onDidChangeTextEditorVisibleRanges(({ textEditor }) => {
        if (this.reasons.has(textEditor.document.uri.toString())) this.draw(textEditor);
      }),
    );
  }

  /** With no reason, the view is current again. */
  set(view: vscode.Uri, reason: string | undefined): void {
    if (reason === this.reasons.get(view.toString())) return;
    if (reason) this.reasons.set(view.toString(), reason);
    else this.reasons.delete(view.toString());
    this.changed.fire(view);
    this.drawAll();
  }

  private drawAll(): void {
    for (const editor of vscode.window.visibleTextEditors) this.draw(editor);
  }

  private draw(editor: vscode.TextEditor): void {
    const { document, visibleRanges } = editor;
    const reason = this.reasons.get(document.uri.toString());
    // The top lines may lie under the sticky headers of the enclosing ops.
    const { start, end } = visibleRanges[0] ?? new vscode.Range(0, 0, 0, 0);
    const first = Math.floor((start.line + end.line) / 2);
    const banner = (reason ? wrapped(`Out of date: ${reason}`, 44) : []).map((contentText, row) => ({
      range: new vscode.Range(first + row, 0, first + row, 0),
      renderOptions: { before: { contentText } },
    }));
    const last = first + banner.length - 1;
    const around = [new vscode.Range(0, 0, first, 0), new vscode.Range(last, 1, document.lineCount, 0)];
    editor.setDecorations(this.banner, banner);
    editor.setDecorations(this.dimmed, reason ? around : []);
  }
}

/** A view beside the source is narrow. */
export function wrapped(message: string, width: number): string[] {
  return message.match(new RegExp(`\\S.{0,${width - 1}}(?=\\s|$)|\\S+`, "g")) ?? [];
}
