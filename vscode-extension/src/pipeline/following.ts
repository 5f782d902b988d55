/** Has the user's compiler run a file's passes or its transform script, and shows the IR that results. */

import * as vscode from "vscode";
import { Owner } from "../disposables";
import { atPosition, isSource, type Target } from "../editors";
import { showNotice } from "../notices";
import { type Failure, failed, type LinkedText } from "../server/protocol";
import type { Server } from "../server/server";
import { Anchor } from "../views/anchor";
import { LinkedView } from "../views/linkedView";

export class Following extends Owner {
  private readonly analysed: LinkedView;
  private readonly payload: LinkedView;
  /** For each source, the transform op that was last previewed, and the version that was last run. */
  private readonly previews = new Map<string, { step: Anchor; version: number; answer: LinkedText }>();

  constructor(private readonly server: Server) {
    super();
    this.analysed = this.own(new LinkedView(server, "analysed", (uri) => server.ask("analysedIR", { uri })));
    this.payload = this.own(new LinkedView(server, "payload", (uri) => this.payloadOf(uri)));
    this.own(
      vscode.workspace.onDidSaveTextDocument(async (document) => {
        if (!isSource(document) || !vscode.workspace.getConfiguration("mlirLens").get("tools.mlirOpt"))
          return;
        // The server answers once the run that the save began has ended.
        await server.ask("analysedIR", { uri: document.uri.toString() });
        server.announceChange();
      }),
    );
    this.own(
      vscode.workspace.onDidChangeTextDocument((event) =>
        this.previews.get(event.document.uri.toString())?.step.follow(event),
      ),
    );
  }

  /** Whether it has a result. */
  async follow({ document }: Target, flags?: string): Promise<boolean> {
    const uri = document.uri.toString();
    const answer = await this.server.ask("followPipeline", flags === undefined ? { uri } : { uri, flags });
    if (failed(answer)) showNotice(answer.error);
    this.server.announceChange();
    return !failed(answer);
  }

  /** Runs the passes, unless they have been run on this text. */
  async ensureFollowed(target: Target): Promise<boolean> {
    const known = await this.server.ask("analysedIR", { uri: target.document.uri.toString() });
    return !failed(known) || this.follow(target);
  }

  async choose(target: Target): Promise<void> {
    const answer = await this.server.ask("pipelines", { uri: target.document.uri.toString() });
    if (failed(answer)) {
      showNotice(answer.error);
      return;
    }
    const items = answer.pipelines.map(({ flags, origin, isChosen }) => ({
      label: origin.charAt(0).toUpperCase() + origin.slice(1),
      description: isChosen ? "current" : "",
      detail: flags.replaceAll("$(", "$ ("),
      flags,
    }));
    const none = { label: "None", detail: "Analyse the text as it is written", flags: "" };
    const choice = await vscode.window.showQuickPick([...items, none], { title: "Passes to follow" });
    if (choice) await this.follow(target, choice.flags);
  }

  async showAnalysed(target: Target): Promise<void> {
    if (await this.ensureFollowed(target)) await this.analysed.show(target);
  }

  async showPayload(target: Target): Promise<void> {
    const place = atPosition(target);
    const { version } = target.document;
    const answer = await this.server.ask("previewScript", place);
    if (failed(answer)) {
      showNotice(answer.error);
      return;
    }
    this.previews.set(place.uri, { step: new Anchor(place), version, answer });
    this.payload.documents.invalidate(place.uri);
    await this.payload.show(target);
  }

  /** The compiler runs again on a save, and not on each keystroke. */
  private async payloadOf(uri: string): Promise<LinkedText | Failure> {
    const preview = this.previews.get(uri);
    const source = vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri);
    if (!preview || !source) return { error: "Ask for the preview again to see its result." };
    if (source.version === preview.version) return preview.answer;
    if (source.isDirty)
      return { error: "This is from an older text. Save the file to run the script again." };
    const { version } = source;
    const answer = await this.server.ask("previewScript", preview.step.place);
    if (!failed(answer)) Object.assign(preview, { version, answer });
    return answer;
  }
}
