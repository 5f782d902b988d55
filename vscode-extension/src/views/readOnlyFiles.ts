/** Text as read-only files. Unlike those of virtual documents, their tabs are restored after a reload. */

import * as vscode from "vscode";
import { Owner } from "../disposables";

export class ReadOnlyFiles extends Owner implements vscode.FileSystemProvider {
  private readonly changed = this.own(new vscode.EventEmitter<vscode.FileChangeEvent[]>());
  readonly onDidChangeFile = this.changed.event;
  /** A file is read again only if its time has grown. */
  private time = Date.now();

  constructor(
    scheme: string,
    private readonly textOf: (file: vscode.Uri) => Promise<string>,
  ) {
    super();
    const options = { isCaseSensitive: true, isReadonly: true };
    this.own(vscode.workspace.registerFileSystemProvider(scheme, this, options));
  }

  announceChange(uri: vscode.Uri): void {
    this.time += 1;
    this.changed.fire([{ type: vscode.FileChangeType.Changed, uri }]);
  }

  stat(): vscode.FileStat {
    return { type: vscode.FileType.File, ctime: 0, mtime: this.time, size: 0 };
  }

  async readFile(file: vscode.Uri): Promise<Uint8Array> {
    return Buffer.from(await this.textOf(file));
  }

  watch = () => new vscode.Disposable(() => undefined);
  readDirectory = () => [];
  createDirectory = refuse;
  writeFile = refuse;
  delete = refuse;
  rename = refuse;
}

function refuse(): never {
  throw vscode.FileSystemError.NoPermissions();
}
