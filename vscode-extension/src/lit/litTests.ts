/** Runs lit tests from the Test Explorer and from lenses, and marks their failures. */

import * as os from "node:os";
import * as vscode from "vscode";
import { Owner } from "../disposables";
import { atPosition, cursorTarget, withTarget } from "../editors";
import { showNotice } from "../notices";
import { failed } from "../server/protocol";
import type { Server } from "../server/server";
import type { TestFailure, TestOutcome, TestPlace } from "./protocol";
import { TestTree } from "./testTree";

export class LitTests extends Owner {
  private readonly controller = this.own(vscode.tests.createTestController("mlirLens.lit", "MLIR lit tests"));
  private readonly tree: TestTree;
  private readonly profile: vscode.TestRunProfile;

  constructor(private readonly server: Server) {
    super();
    this.tree = this.own(new TestTree(this.controller, server));
    const run = (request: vscode.TestRunRequest, token: vscode.CancellationToken) => this.run(request, token);
    this.profile = this.controller.createRunProfile("Run", vscode.TestRunProfileKind.Run, run, true);
    const commands = {
      runTest: (place?: TestPlace) => this.runAt(place),
      updateChecks: withTarget(async (target) => {
        const answer = await server.ask("updateChecks", atPosition(target));
        if (failed(answer)) showNotice(answer.error);
      }),
    };
    for (const [name, command] of Object.entries(commands)) {
      this.own(vscode.commands.registerCommand(`mlirLens.${name}`, command));
    }
  }

  private async runAt(place?: TestPlace): Promise<void> {
    const uri = place ? vscode.Uri.parse(place.file) : cursorTarget()?.document.uri;
    const item = uri && (await this.tree.itemAt(uri, place?.line));
    if (item) await this.run(new vscode.TestRunRequest([item], [], this.profile));
    else showNotice("Open a lit test first.");
  }

  private async run(request: vscode.TestRunRequest, stopped?: vscode.CancellationToken): Promise<void> {
    if (!vscode.workspace.isTrusted) {
      showNotice("Tests are run only in a workspace that you trust.");
      return;
    }
    if (!request.include) await this.tree.findAll();
    const run = this.controller.createTestRun(request);
    const asked = request.include ?? [...this.controller.items].map(([, item]) => item);
    const waiting = asked.flatMap((item) => this.testsIn(item, request.exclude ?? []));
    for (const item of waiting) run.enqueued(item);
    const token = stopped ?? run.token;
    const isAlone = waiting.length === 1;
    const work = async () => {
      for (let item; !token.isCancellationRequested && (item = waiting.shift()); ) {
        const error = await this.runOne(run, item, token);
        if (error && isAlone) showNotice(error);
      }
    };
    await Promise.all(Array.from({ length: os.availableParallelism() }, work)).finally(() => run.end());
  }

  private testsIn(item: vscode.TestItem, excluded: readonly vscode.TestItem[]): vscode.TestItem[] {
    if (excluded.includes(item)) return [];
    if (this.tree.kindOf(item) !== "folder") return [item];
    return [...item.children].flatMap(([, child]) => this.testsIn(child, excluded));
  }

  /** Gives the reason if the test could not be run. */
  private async runOne(run: vscode.TestRun, item: vscode.TestItem, token: vscode.CancellationToken) {
    const file = item.uri?.toString() ?? "";
    // lit reads the file from the disk.
    const document = vscode.workspace.textDocuments.find(({ uri }) => uri.toString() === file);
    if (document?.isDirty && !document.isUntitled) await document.save();
    const line = this.tree.kindOf(item) === "part" ? item.range?.start.line : undefined;
    const started = Date.now();
    run.started(item);
    const answer = await this.server.ask("runTest", { file, line }, token);
    if (token.isCancellationRequested) {
      run.skipped(item);
    } else if (failed(answer)) {
      run.errored(item, new vscode.TestMessage(answer.error));
      return answer.error;
    } else {
      report(run, item, answer, Date.now() - started);
    }
    return undefined;
  }
}

function report(run: vscode.TestRun, item: vscode.TestItem, outcome: TestOutcome, milliseconds: number) {
  // The log is shown in a terminal, which would obey control characters from the test.
  const log = `${outcome.log}\n`.replace(/[^\P{Cc}\n\t]/gu, "").replaceAll("\n", "\r\n");
  run.appendOutput(log, undefined, item);
  if (outcome.status === "skipped") {
    run.skipped(item);
  } else if (outcome.status === "failed") {
    run.failed(item, outcome.failures.map((failure) => messageFor(item, failure)), milliseconds);
  } else {
    run.passed(item, milliseconds);
    item.children.forEach((part) => run.passed(part));
  }
}

function messageFor({ uri }: vscode.TestItem, { line, message, output }: TestFailure) {
  const shown = new vscode.TestMessage(output ? `${message}\n\n${output}` : message);
  if (uri) shown.location = new vscode.Location(uri, new vscode.Position(line, 0));
  return shown;
}
