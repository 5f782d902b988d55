/** The panel that shows a function's buffers over time. */

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { Debouncer, Owner } from "../disposables";
import { atPosition, reveal, type Target } from "../editors";
import { failed } from "../server/protocol";
import type { Server } from "../server/server";
import { Anchor } from "./anchor";
import type { FromPage, ToPage } from "./pictureMessages";

export class MemoryPicture extends Owner {
  private panel: vscode.WebviewPanel | undefined;
  private anchor: Anchor | undefined;
  private latestUpdate = 0;

  constructor(
    private readonly server: Server,
    private readonly extensionUri: vscode.Uri,
  ) {
    super();
    const update = this.own(new Debouncer(() => this.update(), 300));
    this.own(server.onDidChange(() => update.schedule()));
    this.own(
      vscode.workspace.onDidChangeTextDocument((event) => {
        if (event.document !== this.anchor?.document || event.contentChanges.length === 0) return;
        this.anchor.follow(event);
        update.schedule();
      }),
    );
    this.own(
      vscode.workspace.onDidCloseTextDocument((document) => {
        if (document === this.anchor?.document) this.panel?.dispose();
      }),
    );
    this.own({ dispose: () => void this.panel?.dispose() });
  }

  async show(target: Target): Promise<void> {
    this.anchor = new Anchor(target);
    if (this.panel) {
      this.panel.reveal(undefined, true);
      await this.update();
    } else {
      this.panel = this.createPanel();
    }
  }

  private createPanel(): vscode.WebviewPanel {
    const script = vscode.Uri.joinPath(this.extensionUri, "dist");
    const media = vscode.Uri.joinPath(this.extensionUri, "media");
    const panel = vscode.window.createWebviewPanel(
      "mlirLens.memoryPicture",
      "Memory",
      { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
      { enableScripts: true, enableForms: false, localResourceRoots: [script, media] },
    );
    const { webview } = panel;
    const address = (folder: vscode.Uri, file: string) =>
      webview.asWebviewUri(vscode.Uri.joinPath(folder, file)).toString();
    webview.html = page(webview.cspSource, address(media, "picture.css"), address(script, "picture.js"));
    webview.onDidReceiveMessage((message: FromPage) => this.receive(message));
    panel.onDidDispose(() => {
      this.panel = this.anchor = undefined;
    });
    return panel;
  }

  private async receive(message: FromPage): Promise<void> {
    // The page is loaded anew, and so asks again, each time that its tab comes back into view.
    if (message.kind === "ready") {
      await this.update();
    } else if (this.anchor) {
      const position = new vscode.Position(message.line, message.column);
      await reveal({ document: this.anchor.document, position });
    }
  }

  private async update(): Promise<void> {
    const { panel, anchor } = this;
    if (!panel?.visible || !anchor) return;
    const update = ++this.latestUpdate;
    const picture: ToPage = await this.server.ask("memoryPicture", atPosition(anchor.target));
    if (update !== this.latestUpdate || panel !== this.panel) return;
    if (!failed(picture)) panel.title = picture.title;
    await panel.webview.postMessage(picture);
  }
}

function page(ownFiles: string, styleSheet: string, script: string): string {
  const nonce = randomUUID();
  const policy = [
    "default-src 'none'",
    "base-uri 'none'",
    "form-action 'none'",
    `style-src ${ownFiles}`,
    `script-src 'nonce-${nonce}'`,
  ];
  return `<!DOCTYPE html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
  <link rel="stylesheet" href="${styleSheet}">
  <title>Memory</title>
</head>
<body>
  <header>
    <p id="note" role="status">Analysing…</p>
    <label><input id="zoom" type="checkbox"> Zoom in</label>
  </header>
  <main id="picture"></main>
  <script nonce="${nonce}" src="${script}"></script>
</body>
</html>`;
}
