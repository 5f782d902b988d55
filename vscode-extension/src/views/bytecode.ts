/** Opens .mlirbc files as read-only text. */

import * as vscode from "vscode";
import { Owner } from "../disposables";
import type { Text } from "../server/protocol";
import type { Server } from "../server/server";
import { DerivedDocuments } from "./derivedDocuments";

const VIEW_TYPE = "mlirLens.bytecode";

export class BytecodeView extends Owner {
  private readonly documents: DerivedDocuments<Text>;

  constructor(server: Server) {
    super();
    this.documents = this.own(
      new DerivedDocuments(server, "bytecode", (file) => server.ask("bytecode", { uri: file.toString() })),
    );
    const files = this.own(vscode.workspace.createFileSystemWatcher("**/*.mlirbc"));
    for (const event of [files.onDidCreate, files.onDidChange]) {
      this.own(event((uri) => this.documents.invalidate(uri.toString())));
    }
    // Only a custom editor can claim a binary file, and it is a webview; ours hands over to a text editor.
    this.own(
      vscode.window.registerCustomEditorProvider(VIEW_TYPE, {
        openCustomDocument: (uri) => ({ uri, dispose: () => undefined }),
        resolveCustomEditor: ({ uri }: vscode.CustomDocument, panel: vscode.WebviewPanel) => {
          void this.handOver(uri, panel);
        },
      }),
    );
  }

  private async handOver(source: vscode.Uri, panel: vscode.WebviewPanel): Promise<void> {
    const document = await vscode.workspace.openTextDocument(this.documents.viewOf(source));
    await vscode.window.showTextDocument(document, { viewColumn: panel.viewColumn, preview: false });
    panel.dispose();
  }
}
