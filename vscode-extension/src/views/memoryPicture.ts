/** The panel that shows a function's buffers over time. */

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { Debouncer, Owner } from "../disposables";
import { atPosition, columnBeside, reveal, type Target, targetAt } from "../editors";
import { type AtPosition, failed } from "../server/protocol";
import type { Server } from "../server/server";
import { Anchor } from "./anchor";
import type { FromPage, ToPage, View } from "./pictureMessages";

const VIEW_TYPE = "mlirLens.memoryPicture";

export class MemoryPicture extends Owner {
  private panel: vscode.WebviewPanel | undefined;
  private anchor: Anchor | undefined;
  private view: View | undefined;
  private isDrawing = false;
  private isOutdated = false;

  constructor(
    private readonly server: Server,
    private readonly extensionUri: vscode.Uri,
  ) {
    super();
    const update = this.own(new Debouncer(() => this.update(), 300));
    this.own(server.onDidChange(() => update.schedule()));
    this.own(
      vscode.workspace.onDidChangeTextDocument((event) => {
        if (this.anchor?.follow(event)) update.schedule();
      }),
    );
    this.own(
      vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
        deserializeWebviewPanel: (panel) => {
          const place = server.memory.get<AtPosition>(VIEW_TYPE);
          if (place && !this.panel) this.adopt(panel, place);
          else panel.dispose();
          return Promise.resolve();
        },
      }),
    );
  }

  async show(target: Target): Promise<void> {
    const viewColumn = await columnBeside(target.document.uri);
    if (this.panel) {
      this.anchor = new Anchor(atPosition(target));
      const coversSource = Number(this.panel.viewColumn) === viewColumn - 1;
      this.panel.reveal(coversSource ? viewColumn : undefined, true);
      await this.update();
    } else {
      const place = { viewColumn, preserveFocus: true };
      this.adopt(vscode.window.createWebviewPanel(VIEW_TYPE, "Memory", place), atPosition(target));
    }
  }

  private adopt(panel: vscode.WebviewPanel, place: AtPosition): void {
    this.panel = panel;
    this.anchor = new Anchor(place);
    const script = vscode.Uri.joinPath(this.extensionUri, "dist");
    const media = vscode.Uri.joinPath(this.extensionUri, "media");
    const { webview } = panel;
    const address = (folder: vscode.Uri, file: string) =>
      webview.asWebviewUri(vscode.Uri.joinPath(folder, file)).toString();
    webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [script, media] };
    webview.html = page(webview.cspSource, address(media, "picture.css"), address(script, "picture.js"));
    webview.onDidReceiveMessage((message: FromPage) => this.receive(message));
    panel.onDidDispose(() => {
      this.panel = this.anchor = this.view = undefined;
    });
  }

  private async receive(message: FromPage): Promise<void> {
    // The page is loaded anew, and so asks again, each time that its tab comes back into view.
    if (message.kind === "look") {
      this.view = message.view;
      await this.update();
    } else if (this.anchor) {
      const position = { line: message.line, character: message.column };
      await reveal(await targetAt({ uri: this.anchor.place.uri, position }));
    }
  }

  /** One request at a time, so that a drag queues no work in the server. */
  private async update(): Promise<void> {
    const { panel, anchor, view } = this;
    this.isOutdated = this.isDrawing;
    if (!panel?.visible || !anchor || !view || this.isDrawing) return;
    this.isDrawing = true;
    void this.server.memory.update(VIEW_TYPE, anchor.place);
    const picture = await this.server.ask("memoryPicture", { ...anchor.place, view });
    this.isDrawing = false;
    if (panel === this.panel && anchor === this.anchor) {
      if (!failed(picture)) panel.title = picture.title;
      const message: ToPage = failed(picture)
        ? picture
        : { subject: `${picture.title} in ${anchor.place.uri}`, svg: picture.svg };
      void panel.webview.postMessage(message);
    }
    if (this.isOutdated) await this.update();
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
    <button id="out" aria-label="Zoom out">−</button>
    <button id="in" aria-label="Zoom in">+</button>
    <button id="all">All</button>
    <button id="peak">Peak</button>
    <button id="arena" title="Place each buffer as one arena would">Arena</button>
    <p id="note" role="status">Analysing…</p>
  </header>
  <main id="picture"></main>
  <script nonce="${nonce}" src="${script}"></script>
</body>
</html>`;
}
