import type * as vscode from "vscode";
import type { AtPosition } from "../server/protocol";

/** A place that stays with its text while the user edits around it. Its document need not be open. */
export class Anchor {
  constructor(public place: AtPosition) {}

  /** Whether the event changed the text of the anchor's document. */
  follow({ document, contentChanges }: vscode.TextDocumentChangeEvent): boolean {
    if (document.uri.toString() !== this.place.uri) return false;
    let { line, character } = this.place.position;
    for (const { range, text } of contentChanges) {
      const { start, end } = range;
      if (start.line > line || (start.line === line && start.character > character)) continue;
      const rows = text.split("\n");
      const newLine = start.line + rows.length - 1;
      const newCharacter = (rows.length > 1 ? 0 : start.character) + (rows.at(-1)?.length ?? 0);
      if (end.line < line) {
        line += newLine - end.line;
      } else if (end.line === line && end.character <= character) {
        [line, character] = [newLine, newCharacter + character - end.character];
      } else if (newLine <= line) {
        [line, character] = [newLine, newLine < line ? newCharacter : Math.min(character, newCharacter)];
      }
    }
    this.place = { ...this.place, position: { line, character } };
    return contentChanges.length > 0;
  }
}
