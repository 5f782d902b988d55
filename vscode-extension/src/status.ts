/** The status bar item: the server's state, and which bufferization options apply at the cursor. */

import * as vscode from "vscode";
import { Debouncer, Owner } from "./disposables";
import { atPosition, cursorTarget } from "./editors";
import { type AppliedOptions, failed } from "./server/protocol";
import type { Server } from "./server/server";

const SOURCE_LABELS: Record<AppliedOptions["source"], string> = {
  chosen: "options for this file",
  "run-line": "RUN line options",
  "dump-header": "the dump's options",
  reproducer: "the reproducer's options",
  "transform-op": "transform op options",
  setting: "options from settings",
  "project-file": "mlir-lens.toml options",
  default: "default options",
};

export class StatusItem extends Owner {
  private readonly item = this.own(
    vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Right, 100),
  );
  private latestUpdate = 0;

  constructor(private readonly server: Server) {
    super();
    this.item.name = "MLIR Lens";
    const update = this.own(new Debouncer(() => this.update(), 250));
    this.own(server.onDidChange(() => this.update()));
    const events: vscode.Event<unknown>[] = [
      vscode.window.onDidChangeActiveTextEditor,
      vscode.window.onDidChangeVisibleTextEditors,
      // Each `// -----` chunk can have options of its own.
      vscode.window.onDidChangeTextEditorSelection,
      // Fires when an untitled buffer becomes MLIR.
      vscode.workspace.onDidOpenTextDocument,
    ];
    for (const event of events) this.own(event(() => update.schedule()));
    this.own(
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (document === cursorTarget()?.document) update.schedule();
      }),
    );
  }

  private async update(): Promise<void> {
    const update = ++this.latestUpdate;
    const target = cursorTarget();
    const { state } = this.server;
    if (!target) {
      this.item.hide();
    } else if (state.kind === "stopped") {
      this.show("$(error) MLIR Lens: stopped", `${state.reason}\nClick to start it again.`, "restart");
    } else if (state.kind === "starting") {
      this.show("$(loading~spin) MLIR Lens: starting", "Click to show the log.", "showLog");
    } else {
      const applied = await this.server.ask("options", atPosition(target));
      if (update !== this.latestUpdate) return;
      if (failed(applied)) {
        this.show("$(warning) MLIR Lens", applied.error, "changeOptions");
      } else {
        const options = applied.options || "(no options)";
        const tooltip = `One-Shot Bufferize: ${options}\n${applied.description}\nClick to change them.`;
        this.show(`$(check) MLIR Lens: ${SOURCE_LABELS[applied.source]}`, tooltip, "changeOptions");
      }
    }
  }

  private show(text: string, tooltip: string, command: string): void {
    const stopped = this.server.state.kind === "stopped";
    this.item.text = text;
    this.item.tooltip = tooltip;
    this.item.command = `mlirLens.${command}`;
    this.item.backgroundColor = stopped ? new vscode.ThemeColor("statusBarItem.errorBackground") : undefined;
    this.item.show();
  }
}
