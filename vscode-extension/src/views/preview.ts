/** What a rewrite would do to a file, as a diff that follows edits and has an Apply button. */

import * as path from "node:path";
import * as vscode from "vscode";
import { Owner } from "../disposables";
import { atPosition, keepOpen, type Target } from "../editors";
import { showNotice } from "../notices";
import { type AtPosition, type Failure, failed, type Text } from "../server/protocol";
import type { Server } from "../server/server";
import { Anchor } from "./anchor";
import { DerivedDocuments } from "./derivedDocuments";

const previews = new Set<Preview>();

/** The command behind the button, which is given the right side of the diff. */
export async function applyPreview(view = vscode.window.activeTextEditor?.document.uri): Promise<void> {
  for (const preview of previews) if (view) await preview.apply(view);
}

export class Preview extends Owner {
  private readonly documents: DerivedDocuments<Text>;
  /** For each source, the place that was last previewed. */
  private readonly places = new Map<string, Anchor>();

  /** `kind` is as for `DerivedDocuments`. package.json names its scheme, for the button and for a reload. */
  constructor(
    private readonly server: Server,
    private readonly kind: string,
    private readonly compute: (place: AtPosition) => Promise<Text | Failure>,
  ) {
    super();
    this.documents = this.own(new DerivedDocuments(server, kind, (source) => this.result(source)));
    this.own(
      vscode.workspace.onDidChangeTextDocument((event) =>
        this.places.get(event.document.uri.toString())?.follow(event),
      ),
    );
    previews.add(this);
    this.own({ dispose: () => previews.delete(this) });
  }

  async show(target: Target): Promise<void> {
    // A rewrite that cannot be made gets a message, not a diff that seems to delete the file.
    const answer = await this.compute(atPosition(target));
    if (failed(answer)) {
      showNotice(answer.error);
      return;
    }
    const source = target.document.uri;
    this.places.set(source.toString(), new Anchor(atPosition(target)));
    this.documents.invalidate(source.toString());
    const title = `${path.posix.basename(source.path)} ↔ ${this.kind}`;
    const options = { viewColumn: await keepOpen(source), preview: false };
    const view = this.documents.viewOf(source);
    await vscode.commands.executeCommand("vscode.diff", source, view, title, options);
  }

  /** Puts in the very text that is shown, and only on the text that it was made for. */
  async apply(view: vscode.Uri): Promise<void> {
    const source = this.documents.sourceOf(view);
    if (!source) return;
    const document = await vscode.workspace.openTextDocument(source);
    const answer = this.documents.currentAnswer(source);
    const edit = new vscode.WorkspaceEdit();
    edit.replace(source, new vscode.Range(0, 0, document.lineCount, 0), answer?.text ?? "");
    if (!answer || !(await vscode.workspace.applyEdit(edit))) {
      showNotice("The preview is out of date, so it was not applied.");
      return;
    }
    await keepOpen(source);
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    await vscode.window.tabGroups.close(
      tabs.filter(
        ({ input }) =>
          input instanceof vscode.TabInputTextDiff && input.modified.toString() === view.toString(),
      ),
    );
  }

  private async result(source: vscode.Uri): Promise<Text | Failure> {
    const key = `${this.kind} preview of ${source.toString()}`;
    const place = this.places.get(source.toString())?.place ?? this.server.memory.get<AtPosition>(key);
    if (!place) return { error: "Ask for the preview again to see its result." };
    this.places.set(place.uri, new Anchor(place));
    void this.server.memory.update(key, place);
    return this.compute(place);
  }
}
