/** Read-only documents that the server computes from a source, and that follow it. */

import * as path from "node:path";
import * as vscode from "vscode";
import { Debouncer, Owner } from "../disposables";
import { editorsOf } from "../editors";
import { type Failure, failed, type Text } from "../server/protocol";
import type { Server } from "../server/server";
import { ReadOnlyFiles } from "./readOnlyFiles";
import { StaleNotice, wrapped } from "./staleNotice";

interface Entry<Answer> {
  text: string;
  /** The last answer that was not a failure. */
  answer?: Answer;
  current: boolean;
}

export class DerivedDocuments<Answer extends Text> extends Owner {
  private readonly scheme: string;
  private readonly files: ReadOnlyFiles;
  private readonly entries = new Map<string, Entry<Answer>>();
  /** Sources whose views await a new answer. */
  private readonly outdated = new Set<string>();
  private readonly refresh = this.own(new Debouncer(() => this.refreshOutdated()));
  private readonly staleNotice = this.own(new StaleNotice());
  private refreshing = false;

  /** `kind` goes into the name of the tab: model.mlir gives model.KIND.mlir. */
  constructor(
    server: Server,
    private readonly kind: string,
    private readonly compute: (source: vscode.Uri) => Promise<Answer | Failure>,
  ) {
    super();
    this.scheme = `mlir-lens-${kind}`;
    this.files = this.own(new ReadOnlyFiles(this.scheme, ({ query }) => this.textOf(query)));
    this.own(server.onDidChange(() => [...this.entries.keys()].map((source) => this.invalidate(source))));
    this.own(vscode.window.onDidChangeVisibleTextEditors(() => this.refresh.schedule()));
    this.own(vscode.workspace.onDidOpenTextDocument(({ uri }) => this.invalidate(uri.toString())));
    this.own(
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (contentChanges.length > 0) this.invalidate(document.uri.toString());
      }),
    );
    this.own(
      vscode.workspace.onDidCloseTextDocument(({ uri }) => {
        if (uri.scheme !== this.scheme) return;
        this.entries.delete(uri.query);
        this.outdated.delete(uri.query);
        this.staleNotice.set(uri, undefined);
      }),
    );
  }

  viewOf(source: vscode.Uri): vscode.Uri {
    const { dir, name } = path.posix.parse(source.path);
    const file = path.posix.join("/", dir, `${name}.${this.kind}.mlir`);
    return vscode.Uri.from({ scheme: this.scheme, path: file, query: source.toString() });
  }

  sourceOf(view: vscode.Uri): vscode.Uri | undefined {
    return view.scheme === this.scheme ? vscode.Uri.parse(view.query) : undefined;
  }

  /** What the view of `source` shows, unless that is out of date. */
  currentAnswer(source: vscode.Uri): Answer | undefined {
    const entry = this.entries.get(source.toString());
    return entry?.current ? entry.answer : undefined;
  }

  invalidate(source: string): void {
    const entry = this.entries.get(source);
    if (!entry) return;
    entry.current = false;
    this.outdated.add(source);
    this.refresh.schedule();
  }

  /** Visible views only, and one request at a time, so that typing queues no work in the server. */
  private async refreshOutdated(): Promise<void> {
    if (this.refreshing) return;
    this.refreshing = true;
    for (const source of this.outdated) {
      const view = this.viewOf(vscode.Uri.parse(source));
      if (editorsOf(view).length === 0) continue;
      this.outdated.delete(source);
      await this.load(source);
      this.files.announceChange(view);
    }
    this.refreshing = false;
  }

  private async textOf(source: string): Promise<string> {
    const known = this.entries.get(source);
    return known?.text || (await this.load(source)).text;
  }

  private async load(source: string): Promise<Entry<Answer>> {
    const entry = this.entries.get(source) ?? { text: "", current: false };
    this.entries.set(source, entry);
    const answer = await this.compute(vscode.Uri.parse(source));
    // Half-typed text fails all the time. Keeping the last result keeps the reader's place in it.
    const reason = failed(answer) && entry.answer ? answer.error : undefined;
    this.staleNotice.set(this.viewOf(vscode.Uri.parse(source)), reason);
    if (failed(answer)) {
      entry.text = entry.answer?.text ?? asComment(answer.error);
    } else {
      entry.text = answer.text;
      entry.answer = answer;
      entry.current = !this.outdated.has(source);
    }
    return entry;
  }
}

function asComment(message: string): string {
  return wrapped(message, 70)
    .map((line) => `// ${line}\n`)
    .join("");
}
