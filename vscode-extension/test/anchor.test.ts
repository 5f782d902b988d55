import assert from "node:assert/strict";
import { test } from "node:test";
import type * as vscode from "vscode";
import { Anchor } from "../src/views/anchor";

/** Where an anchor at offset 10 is after each (offset, length, new text) in turn. */
function check(name: string, edits: [number, number, string][], expected: number): void {
  test(name, () => {
    const document = { offsetAt: () => 10, positionAt: (offset: number) => offset };
    const anchor = new Anchor({ document } as never);
    const contentChanges = edits.map(([at, size, text]) => ({ rangeOffset: at, rangeLength: size, text }));
    anchor.follow({ document, contentChanges } as unknown as vscode.TextDocumentChangeEvent);
    assert.equal(anchor.target.position, expected);
  });
}

check("an insertion before it moves it", [[10, 0, "abc"]], 13);
check("an edit after it does not", [[11, 5, ""]], 10);
check("a deletion around it leaves it at the gap", [[4, 20, ""]], 4);
check("replacing everything keeps it in place", [[0, 20, "x".repeat(30)]], 10);
check("several cursors", [[15, 0, "a"], [2, 3, ""]], 7);
