/** Opens the timeline of a log or of a run, and follows an op through it. */

import * as path from "node:path";
import * as vscode from "vscode";
import { atPosition, isSource, keepOpen, reveal, type Target, targetAt } from "../editors";
import { plainText, showNotice } from "../notices";
import { failed } from "../server/protocol";
import type { Server } from "../server/server";
import { type Diffs, stepOf } from "./diffs";
import type { Direction, Move, Step } from "./protocol";
import type { TimelineView } from "./timelineView";

export class Timelines {
  constructor(
    private readonly server: Server,
    private readonly view: TimelineView,
    private readonly diffs: Diffs,
  ) {}

  /** A log may be too large to open, so it need not be. */
  async showLog(given?: vscode.Uri | { uri: string }): Promise<void> {
    const named = given && !(given instanceof vscode.Uri) ? vscode.Uri.parse(given.uri) : given;
    const pick = () => vscode.window.showOpenDialog({ title: "A log with dumps of the IR" });
    const uri = named ?? vscode.window.activeTextEditor?.document.uri ?? (await pick())?.[0];
    const id = uri && (await this.open(uri));
    if (uri && id) await this.view.show(id, nameOf(uri));
  }

  async run(target: Target): Promise<void> {
    const answer = await this.server.ask("runTimeline", atPosition(target));
    if (failed(answer)) {
      showNotice(answer.error);
      return;
    }
    if (answer.problem) showNotice(answer.problem);
    await keepOpen(target.document.uri);
    await this.view.show(answer.id, nameOf(target.document.uri));
  }

  async showCause(target: Target): Promise<void> {
    const cause = await this.server.ask("copyCause", atPosition(target));
    if (failed(cause)) {
      showNotice(cause.error);
      return;
    }
    await keepOpen(target.document.uri);
    await this.view.show(cause.id, nameOf(target.document.uri));
    await this.showPass(cause, cause.line);
  }

  async showPass(step: Step, line?: number): Promise<void> {
    await this.diffs.showPass(step, line);
    void this.view.select(step);
  }

  /** In a pass's diff it goes to another diff, and in a log to another line of the log. */
  async followOp(to: Direction): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    if (!editor) {
      showNotice("Put the cursor on an op of a dump first.");
      return;
    }
    const { uri } = editor.document;
    const { line } = editor.selection.active;
    const step = stepOf(uri);
    const id = step?.id ?? (await this.open(uri));
    if (!id) return;
    const move = await this.server.ask("followOp", { ...(step ?? { id, uri: uri.toString() }), line, to });
    if (failed(move)) {
      showNotice(move.error);
      return;
    }
    if (step && move.inPass) await this.showPass({ id, step: move.inPass.step }, move.inPass.line);
    else await goTo(move);
    if (to === "origin" || !(move.location ?? move.inPass)) {
      void vscode.window.showInformationMessage(`MLIR Lens: ${plainText(move.message)}`);
    } else {
      vscode.window.setStatusBarMessage(move.message, 8000);
    }
  }

  private async open(uri: vscode.Uri): Promise<number | undefined> {
    const document = vscode.workspace.textDocuments.find((it) => it.uri.toString() === uri.toString());
    const isOnlyHere = document && !isSource(document) && (document.isDirty || uri.scheme !== "file");
    const text = isOnlyHere ? { text: document.getText() } : {};
    const answer = await this.server.ask("openTimeline", { uri: uri.toString(), ...text });
    if (!failed(answer)) return answer.id;
    showNotice(answer.error);
    return undefined;
  }
}

function nameOf(uri: vscode.Uri): string {
  return path.posix.basename(uri.path);
}

async function goTo({ location }: Move): Promise<void> {
  if (location)
    await reveal(await targetAt({ uri: location.uri, position: { line: location.line, character: 0 } }));
}
