/** The workspace's lit tests as the Test Explorer shows them: folders, files, and the parts of a file. */

import { open } from "node:fs/promises";
import * as path from "node:path";
import * as vscode from "vscode";
import { Debouncer, Owner } from "../disposables";
import { failed } from "../server/protocol";
import type { Server } from "../server/server";

const FILES = "**/*.{mlir,ttir,ttgir}";
// RUN lines stand at the top, and a model's weights should not be read to look for them.
const BYTES_SEARCHED = 16 * 1024;
const RUN_LINE = /\/\/.*RUN:/;

export type Kind = "folder" | "file" | "part";

async function looksLikeTest(uri: vscode.Uri): Promise<boolean> {
  // The file may have gone since it was listed.
  const file = await open(uri.fsPath).catch(() => undefined);
  const start = await file?.read({ buffer: Buffer.alloc(BYTES_SEARCHED) }).catch(() => undefined);
  await file?.close();
  return start !== undefined && RUN_LINE.test(start.buffer.toString());
}

export class TestTree extends Owner {
  private readonly kinds = new WeakMap<vscode.TestItem, Kind>();
  private readonly files = new Map<string, vscode.TestItem>();
  private readonly edited = new Set<vscode.TextDocument>();
  private search: Promise<void> | undefined;

  constructor(
    private readonly controller: vscode.TestController,
    private readonly server: Server,
  ) {
    super();
    controller.resolveHandler = (item) => (item ? this.listParts(item) : this.findAll());
    controller.refreshHandler = () => (this.search = this.searchWorkspace());
    const watcher = this.own(vscode.workspace.createFileSystemWatcher(FILES));
    this.own(watcher.onDidCreate((uri) => this.consider(uri)));
    this.own(watcher.onDidChange((uri) => this.consider(uri)));
    this.own(watcher.onDidDelete((uri) => this.remove(uri)));
    const catchUp = this.own(new Debouncer(() => this.followEdits(), 500));
    const follow = (document: vscode.TextDocument) => {
      if (document.languageId !== "mlir" || document.uri.scheme !== "file") return;
      this.edited.add(document);
      catchUp.schedule();
    };
    this.own(vscode.workspace.onDidOpenTextDocument(follow));
    this.own(vscode.workspace.onDidChangeTextDocument(({ document }) => follow(document)));
    vscode.workspace.textDocuments.forEach(follow);
  }

  kindOf(item: vscode.TestItem): Kind {
    return this.kinds.get(item) ?? "folder";
  }

  findAll(): Promise<void> {
    return (this.search ??= this.searchWorkspace());
  }

  /** A file's item, or that of the part which starts on `line`. */
  async itemAt(uri: vscode.Uri, line?: number): Promise<vscode.TestItem> {
    const file = this.fileItem(uri);
    await this.listParts(file);
    return [...file.children].find(([, part]) => part.range?.start.line === line)?.[1] ?? file;
  }

  private async searchWorkspace(): Promise<void> {
    for (const uri of await vscode.workspace.findFiles(FILES)) await this.consider(uri);
  }

  private async consider(uri: vscode.Uri): Promise<void> {
    if (await looksLikeTest(uri)) this.fileItem(uri);
    else this.remove(uri);
  }

  private async followEdits(): Promise<void> {
    const documents = [...this.edited].filter((document) => !document.isClosed);
    this.edited.clear();
    for (const document of documents) {
      const top = new vscode.Range(document.positionAt(0), document.positionAt(BYTES_SEARCHED));
      if (RUN_LINE.test(document.getText(top))) await this.listParts(this.fileItem(document.uri));
    }
  }

  private fileItem(uri: vscode.Uri): vscode.TestItem {
    const item = this.files.get(uri.toString()) ?? this.add(uri, "file");
    item.canResolveChildren = true;
    this.files.set(uri.toString(), item);
    return item;
  }

  private add(uri: vscode.Uri, kind: Kind): vscode.TestItem {
    const siblings = this.parentOf(uri)?.children ?? this.controller.items;
    const [id, label] = [uri.toString(), path.posix.basename(uri.path)];
    const item = siblings.get(id) ?? this.controller.createTestItem(id, label, uri);
    this.kinds.set(item, kind);
    if (!siblings.get(item.id)) siblings.add(item);
    return item;
  }

  private parentOf(uri: vscode.Uri): vscode.TestItem | undefined {
    const root = vscode.workspace.getWorkspaceFolder(uri)?.uri;
    const folder = vscode.Uri.joinPath(uri, "..");
    const showsRoot = (vscode.workspace.workspaceFolders?.length ?? 0) > 1;
    const isTop = !root || uri.path === root.path || (folder.path === root.path && !showsRoot);
    return isTop ? undefined : this.add(folder, "folder");
  }

  private remove(uri: vscode.Uri): void {
    let item = this.files.get(uri.toString());
    this.files.delete(uri.toString());
    while (item) {
      const parent: vscode.TestItem | undefined = item.parent;
      (parent?.children ?? this.controller.items).delete(item.id);
      item = parent?.children.size === 0 ? parent : undefined;
    }
  }

  private async listParts(file: vscode.TestItem): Promise<void> {
    if (this.kindOf(file) !== "file") return;
    const answer = await this.server.ask("testParts", { file: file.id });
    if (failed(answer) || answer.line === null) return;
    file.range = new vscode.Range(answer.line, 0, answer.line, 0);
    const parts = answer.parts.map(({ line, name }, number) => {
      const id = `${file.id}#${number}`;
      const part = file.children.get(id) ?? this.controller.createTestItem(id, name, file.uri);
      part.label = name;
      part.range = new vscode.Range(line, 0, line, 0);
      this.kinds.set(part, "part");
      return part;
    });
    file.children.replace(parts);
  }
}
