/** Diff editors in which only real changes are lit: the server gives the old side in the new one's names. */

import * as path from "node:path";
import * as vscode from "vscode";
import { Owner } from "../disposables";
import { plainText, showNotice } from "../notices";
import { failed } from "../server/protocol";
import type { Server } from "../server/server";
import { ReadOnlyFiles } from "../views/readOnlyFiles";
import type { Step } from "./protocol";

const AFTER = "mlir-lens-pass";
// The server does not see these. The errors and costs of a renamed old side are those of no real program.
const BEFORE = "mlir-lens-before";
const GONE = "// This diff is no longer open. Ask for it again.\n";

/** The pass whose outcome a document shows. */
export function stepOf({ scheme, query }: vscode.Uri): Step | undefined {
  const [id, step] = query.split("-").map(Number);
  return scheme === AFTER && id !== undefined && step !== undefined ? { id, step } : undefined;
}

export class Diffs extends Owner {
  private readonly texts = new Map<string, string>();
  private comparisons = Date.now();

  constructor(private readonly server: Server) {
    super();
    for (const scheme of [AFTER, BEFORE]) {
      this.own(new ReadOnlyFiles(scheme, (uri) => this.textOf(uri)));
    }
    this.own(
      vscode.workspace.onDidCloseTextDocument(({ uri }) => {
        // A pass's texts can be asked for again, and those of a model are large.
        if (uri.query.includes("-")) this.texts.delete(uri.toString());
      }),
    );
  }

  async showPass({ id, step }: Step, line?: number): Promise<void> {
    const answer = await this.server.ask("passDiff", { id, step });
    if (failed(answer)) {
      showNotice(answer.error);
      return;
    }
    const name = `${step + 1}-${answer.name.replace(/[^\w-]+/g, "_")}.mlir`;
    const after = this.file(AFTER, name, `${id}-${step}`, answer.new);
    const selection = line === undefined ? undefined : new vscode.Range(line, 0, line, 0);
    const options = { selection, viewColumn: columnOfPasses(), preview: true };
    if (answer.old === null) {
      await vscode.window.showTextDocument(after, options);
      vscode.window.setStatusBarMessage(answer.summary, 8000);
    } else {
      const before = this.file(BEFORE, name, after.query, answer.old);
      await vscode.commands.executeCommand(
        "vscode.diff",
        before,
        after,
        `${answer.name}: ${answer.summary}`,
        options,
      );
    }
  }

  /** Of two selected files, of the sides of the open diff, or of this file and one that the user picks. */
  async compare(clicked?: vscode.Uri, selected?: unknown): Promise<void> {
    const sides = await sidesToCompare(clicked, selected);
    if (!sides) return;
    const [old, current] = await Promise.all([textAt(sides[0]), textAt(sides[1])]);
    const answer = await this.server.ask("diff", { uri: sides[1].toString(), old, new: current });
    if (failed(answer)) {
      showNotice(answer.error);
      return;
    }
    const [oldName, newName] = sides.map((uri) => path.posix.basename(uri.path));
    const before = this.file(BEFORE, "old.mlir", String(++this.comparisons), answer.old);
    // Not the file itself: the diff editor would offer to put the renamed old lines into it.
    const after = this.file(BEFORE, "new.mlir", String(++this.comparisons), current);
    const title = `${oldName} ↔ ${newName}: ${answer.summary}`;
    await vscode.commands.executeCommand("vscode.diff", before, after, title);
    if (answer.costs.length > 0) {
      void vscode.window.showInformationMessage(
        `MLIR Lens: ${plainText(answer.costs.slice(0, 5).join("; "))}`,
      );
    }
  }

  private file(scheme: string, name: string, query: string, text: string): vscode.Uri {
    const uri = vscode.Uri.from({ scheme, path: `/${name}`, query });
    this.texts.set(uri.toString(), text);
    return uri;
  }

  private async textOf(uri: vscode.Uri): Promise<string> {
    const known = this.texts.get(uri.toString());
    const step = stepOf(uri.with({ scheme: AFTER }));
    if (known !== undefined || !step) return known ?? GONE;
    const answer = await this.server.ask("passDiff", step);
    return failed(answer) ? GONE : ((uri.scheme === AFTER ? answer.new : answer.old) ?? GONE);
  }
}

/** One diff takes the place of the last. */
function columnOfPasses(): vscode.ViewColumn | undefined {
  const showsPass = ({ input }: vscode.Tab) =>
    (input instanceof vscode.TabInputTextDiff && stepOf(input.modified)) ||
    (input instanceof vscode.TabInputText && stepOf(input.uri));
  return vscode.window.tabGroups.all.find(({ tabs }) => tabs.some(showsPass))?.viewColumn;
}

async function textAt(uri: vscode.Uri): Promise<string> {
  return (await vscode.workspace.openTextDocument(uri)).getText();
}

async function sidesToCompare(
  clicked?: vscode.Uri,
  selected?: unknown,
): Promise<[vscode.Uri, vscode.Uri] | undefined> {
  const [first, second] = Array.isArray(selected) ? (selected as unknown[]) : [];
  if (first instanceof vscode.Uri && second instanceof vscode.Uri) return [first, second];
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  if (!first && input instanceof vscode.TabInputTextDiff) return [input.original, input.modified];
  const current = clicked ?? vscode.window.activeTextEditor?.document.uri;
  if (!current) {
    showNotice("Open the newer of the two files first.");
    return undefined;
  }
  const [older] =
    (await vscode.window.showOpenDialog({ title: "The older file", defaultUri: current })) ?? [];
  return older && [older, current];
}
