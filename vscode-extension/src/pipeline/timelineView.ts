/** The tree of passes and its chart. They fill in as the server works through the dumps. */

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { Owner } from "../disposables";
import { failed } from "../server/protocol";
import type { Server } from "../server/server";
import { chartPage } from "./chart";
import type { Entry, Step } from "./protocol";

const TREE = "mlirLens.passes";
const SHOW_PASS = "mlirLens.showPass";

/** A pass, or the passes in a row that changed nothing. */
type Row = Entry | Entry[];

export class TimelineView extends Owner implements vscode.TreeDataProvider<Row> {
  private readonly changed = this.own(new vscode.EventEmitter<void>());
  readonly onDidChangeTreeData = this.changed.event;
  private readonly tree = this.own(vscode.window.createTreeView<Row>(TREE, { treeDataProvider: this }));
  private chart: vscode.WebviewView | undefined;
  private id: number | undefined;
  private entries: Entry[] = [];
  private rows: Row[] = [];
  private filled = Promise.resolve();

  constructor(private readonly server: Server) {
    super();
    this.own(
      vscode.window.registerWebviewViewProvider("mlirLens.costChart", {
        resolveWebviewView: (view) => {
          this.chart = view;
          view.webview.options = { enableCommandUris: [SHOW_PASS] };
          view.onDidDispose(() => (this.chart = undefined));
          this.drawChart();
        },
      }),
    );
  }

  /** It returns once the tree is in view, and goes on filling it. */
  async show(id: number, title: string): Promise<void> {
    if (id !== this.id) {
      [this.id, this.entries, this.rows] = [id, [], []];
      this.tree.description = title;
      this.changed.fire();
      this.filled = Promise.resolve(
        vscode.window.withProgress({ location: { viewId: TREE } }, () => this.fill(id)),
      );
    }
    await vscode.commands.executeCommand("setContext", "mlirLens.hasTimeline", true);
    if (!this.tree.visible) await vscode.commands.executeCommand(`${TREE}.focus`, { preserveFocus: true });
  }

  async select({ id, step }: Step): Promise<void> {
    const find = () => (id === this.id ? this.entries.find((entry) => entry.step === step) : undefined);
    if (!find()) await this.filled;
    const entry = find();
    if (entry && this.tree.visible) await this.tree.reveal(entry);
  }

  getChildren(row?: Row): Row[] {
    return row === undefined ? this.rows : Array.isArray(row) ? row : [];
  }

  getParent(row: Row): Row | undefined {
    return Array.isArray(row) ? undefined : this.rows.find((it) => Array.isArray(it) && it.includes(row));
  }

  getTreeItem(row: Row): vscode.TreeItem {
    if (Array.isArray(row)) {
      const label = `No change in ${row.length} ${row.length === 1 ? "pass" : "passes"}`;
      const item = new vscode.TreeItem(label, vscode.TreeItemCollapsibleState.Collapsed);
      item.id = `${this.id} from ${row[0]?.step}`;
      item.description = [...new Set(row.map(({ name }) => name))].slice(0, 10).join(", ");
      return item;
    }
    const { counts, costs, costChange, note } = row;
    const item = new vscode.TreeItem(`${row.name} ${row.symbol}`.trim());
    const ops = counts && !row.isUnchanged ? `+${counts.added} −${counts.removed} ~${counts.changed}` : "";
    const inWords =
      counts && `${counts.added} ops added, ${counts.removed} removed, ${counts.changed} changed`;
    item.id = `${this.id} ${row.step}`;
    item.description = [row.hasFailed && "failed", ops, costChange || costs || note]
      .filter(Boolean)
      .join(" · ");
    item.tooltip = [`${row.step + 1}. ${row.name}`, inWords, costs, costChange, note]
      .filter(Boolean)
      .join("\n");
    item.iconPath = iconOf(row);
    item.command = { title: "Show Diff", command: SHOW_PASS, arguments: [{ id: this.id, step: row.step }] };
    return item;
  }

  private async fill(id: number): Promise<void> {
    const entries = this.entries;
    for (let isDone = false; !isDone;) {
      const batch = await this.server.ask("timelineEntries", { id, from: entries.length });
      if (entries !== this.entries) return;
      if (failed(batch)) {
        this.tree.message = batch.error;
        return;
      }
      for (const entry of batch.entries) {
        const last = this.rows.at(-1);
        entries.push(entry);
        if (entry.isUnchanged && Array.isArray(last)) last.push(entry);
        else this.rows.push(entry.isUnchanged ? [entry] : entry);
      }
      isDone = batch.isDone;
      this.tree.message = entries.find(({ note, figures }) => note && !figures)?.note;
      this.changed.fire();
      if (isDone || batch.entries.length > 0) this.drawChart();
    }
  }

  private drawChart(): void {
    const link = ({ step }: Entry) =>
      `command:${SHOW_PASS}?${encodeURIComponent(JSON.stringify([{ id: this.id, step }]))}`;
    if (this.chart) this.chart.webview.html = chartPage(this.entries, randomUUID(), link);
  }
}

function iconOf({ hasFailed, addsCopies, counts, isUnchanged }: Entry): vscode.ThemeIcon {
  if (hasFailed) return new vscode.ThemeIcon("error", new vscode.ThemeColor("list.errorForeground"));
  if (addsCopies) return new vscode.ThemeIcon("copy", new vscode.ThemeColor("list.warningForeground"));
  return new vscode.ThemeIcon(counts && !isUnchanged ? "diff" : "circle-outline");
}
