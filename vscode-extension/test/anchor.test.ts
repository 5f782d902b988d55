import assert from "node:assert/strict";
import { test } from "node:test";
import type * as vscode from "vscode";
import { Anchor } from "../src/views/anchor";

type Place = [line: number, character: number];

const at = ([line, character]: Place) => ({ line, character });

function check(name: string, start: Place, end: Place, text: string, expected: Place): void {
  test(`an anchor at 5:10 follows ${name}`, () => {
    const anchor = new Anchor({ uri: "file:///a", position: at([5, 10]) });
    const contentChanges = [{ range: { start: at(start), end: at(end) }, text }];
    const event = { document: { uri: "file:///a" }, contentChanges };
    anchor.follow(event as unknown as vscode.TextDocumentChangeEvent);
    assert.deepEqual(anchor.place.position, at(expected));
  });
}

check("lines added above", [1, 0], [1, 0], "a\nb\n", [7, 10]);
check("lines removed above", [1, 0], [3, 0], "", [3, 10]);
check("text typed before it", [5, 2], [5, 3], "abc", [5, 12]);
check("a line break before it", [5, 4], [5, 4], "\n  ", [6, 8]);
check("text typed after it", [5, 11], [5, 11], "\n", [5, 10]);
check("the removal of its text", [4, 3], [6, 0], "", [4, 3]);
check("a longer text in place of all", [0, 0], [9, 0], "\n".repeat(12), [5, 10]);
