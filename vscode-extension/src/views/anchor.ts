import type * as vscode from "vscode";
import type { Target } from "../editors";

/** A place in a document that stays with its text while the user edits around it. */
export class Anchor {
  readonly document: vscode.TextDocument;
  private offset: number;

  constructor({ document, position }: Target) {
    this.document = document;
    this.offset = document.offsetAt(position);
  }

  get target(): Target {
    return { document: this.document, position: this.document.positionAt(this.offset) };
  }

  follow({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    if (document !== this.document) return;
    for (const { rangeOffset, rangeLength, text } of contentChanges) {
      if (rangeOffset + rangeLength <= this.offset) this.offset += text.length - rangeLength;
      else this.offset = Math.min(this.offset, rangeOffset + text.length);
    }
  }
}
