/** A text that is made from a source, beside it. The cursor on either side lights up the lines that match. */

import * as vscode from "vscode";
import { Debouncer, Owner } from "../disposables";
import { columnBeside, editorsOf, type Target } from "../editors";
import type { Failure, LinkedText } from "../server/protocol";
import type { Server } from "../server/server";
import { DerivedDocuments } from "./derivedDocuments";

export class LinkedView extends Owner {
  readonly documents: DerivedDocuments<LinkedText>;
  private readonly decoration = this.own(
    vscode.window.createTextEditorDecorationType({
      isWholeLine: true,
      backgroundColor: new vscode.ThemeColor("mlirLens.matchingLineBackground"),
      overviewRulerColor: new vscode.ThemeColor("editorOverviewRuler.rangeHighlightForeground"),
    }),
  );

  constructor(server: Server, kind: string, compute: (uri: string) => Promise<LinkedText | Failure>) {
    super();
    // An edit that leaves the output as it was can still move the lines that it came from.
    const highlightSoon = this.own(new Debouncer(() => this.highlight(), 50));
    this.documents = this.own(
      new DerivedDocuments(server, kind, async (source) => {
        const answer = await compute(source.toString());
        highlightSoon.schedule();
        return answer;
      }),
    );
    this.own(vscode.window.onDidChangeTextEditorSelection(() => this.highlight()));
    this.own(vscode.window.onDidChangeActiveTextEditor(() => this.highlight()));
    this.own(vscode.window.onDidChangeVisibleTextEditors(() => this.highlight()));
    this.own(
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (this.documents.sourceOf(document.uri)) highlightSoon.schedule();
      }),
    );
  }

  async show({ document, position }: Target): Promise<void> {
    const view = this.documents.viewOf(document.uri);
    const beside = await columnBeside(document.uri);
    const viewColumn = editorsOf(view)[0]?.viewColumn ?? beside;
    await vscode.window.showTextDocument(view, { viewColumn, preserveFocus: true, preview: false });
    this.highlightLine(document.uri, position.line);
  }

  private highlight(): void {
    for (const editor of vscode.window.visibleTextEditors) editor.setDecorations(this.decoration, []);
    const active = vscode.window.activeTextEditor;
    if (!active) return;
    const { line } = active.selection.active;
    const source = this.documents.sourceOf(active.document.uri);
    if (source) this.highlightLine(source, this.documents.currentAnswer(source)?.sourceLines[line]);
    else this.highlightLine(active.document.uri, line);
  }

  private highlightLine(source: vscode.Uri, sourceLine: number | undefined): void {
    const views = editorsOf(this.documents.viewOf(source));
    const answer = this.documents.currentAnswer(source);
    if (views.length === 0 || !answer || sourceLine === undefined || sourceLine < 0) return;
    const viewLines = answer.sourceLines.flatMap((from, line) => (from === sourceLine ? [line] : []));
    for (const editor of views) this.mark(editor, viewLines);
    for (const editor of editorsOf(source)) this.mark(editor, [sourceLine]);
  }

  private mark(editor: vscode.TextEditor, lines: number[]): void {
    const ranges = lines.map((line) => new vscode.Range(line, 0, line, 0));
    editor.setDecorations(this.decoration, ranges);
    if (ranges[0] && editor.document !== vscode.window.activeTextEditor?.document) {
      editor.revealRange(ranges[0], vscode.TextEditorRevealType.InCenterIfOutsideViewport);
    }
  }
}
