/** What a transform script would do to its file, as a diff that follows edits. */

import * as path from "node:path";
import * as vscode from "vscode";
import { Owner } from "../disposables";
import { atPosition, type Target } from "../editors";
import { showNotice } from "../notices";
import { failed, type Text } from "../server/protocol";
import type { Server } from "../server/server";
import { Anchor } from "./anchor";
import { DerivedDocuments } from "./derivedDocuments";

export class TransformPreview extends Owner {
  private readonly documents: DerivedDocuments<Text>;
  /** For each source, the script that was last previewed. */
  private readonly scripts = new Map<string, Anchor>();

  constructor(private readonly server: Server) {
    super();
    this.documents = this.own(
      new DerivedDocuments(server, "transformed", async (source) => {
        const script = this.scripts.get(source.toString());
        if (!script) return { error: "Preview the transform script again to see its result." };
        return server.ask("previewTransform", atPosition(script.target));
      }),
    );
    this.own(
      vscode.workspace.onDidChangeTextDocument((event) =>
        this.scripts.get(event.document.uri.toString())?.follow(event),
      ),
    );
    this.own(vscode.workspace.onDidCloseTextDocument(({ uri }) => this.scripts.delete(uri.toString())));
  }

  async show(target: Target): Promise<void> {
    const script = new Anchor(target);
    // A script that cannot run gets a message, not a diff that seems to delete the file.
    const answer = await this.server.ask("previewTransform", atPosition(target));
    if (failed(answer)) {
      showNotice(answer.error);
      return;
    }
    const source = target.document.uri;
    this.scripts.set(source.toString(), script);
    this.documents.invalidate(source.toString());
    const title = `${path.posix.basename(source.path)} ↔ transformed`;
    await vscode.commands.executeCommand("vscode.diff", source, this.documents.viewOf(source), title);
  }
}
