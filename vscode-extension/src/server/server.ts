/** Keeps a server running, in step with the settings, and asks it questions. */

import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import {
  DidChangeConfigurationNotification,
  ExecuteCommandRequest,
  LSPErrorCodes,
  ResponseError,
} from "vscode-languageclient/node";
import { Debouncer, Owner } from "../disposables";
import { commandLink, showUntilDisposed } from "../notices";
import { Connection } from "./connection";
import { planLaunch } from "./launch";
import { type Commands, type Failure, failure } from "./protocol";
import { currentSettings, currentWorkspace, SECTION, settingsForServer } from "./settings";

export type State = { kind: "starting" | "running" } | { kind: "stopped"; reason: string };

const MOST_CRASHES = 5;
const CRASH_WINDOW_MS = 3 * 60 * 1000;
// The client holds file events back for 250 ms, and the server has to hear of the change first.
const PROJECT_FILE_DELAY_MS = 500;
const RETRY_DELAY_MS = 150;
const FILE_OPTIONS = "options by file";

export class Server extends Owner {
  state: State = { kind: "starting" };
  private readonly changed = this.own(new vscode.EventEmitter<void>());
  /** Fires when the state changes, or anything but the text that answers depend on. */
  readonly onDidChange = this.changed.event;
  private connection: Connection | undefined;
  private started: Promise<void> = Promise.resolve();
  private stopped: Promise<unknown> = Promise.resolve();
  /** Counts stops, so that a start which was overtaken can tell. */
  private generation = 0;
  private crashTimes: number[] = [];
  private notice: vscode.Disposable | undefined;

  constructor(
    private readonly extensionPath: string,
    private readonly log: vscode.OutputChannel,
    /** What outlasts a reload of the window. */
    readonly memory: vscode.Memento,
  ) {
    super();
    this.own(vscode.workspace.onDidGrantWorkspaceTrust(() => this.restart()));
    this.own(
      vscode.workspace.onDidChangeConfiguration(async (event) => {
        if (event.affectsConfiguration(`${SECTION}.server`)) await this.restart();
        else if (event.affectsConfiguration(SECTION)) await this.sendSettings();
      }),
    );
    this.own(vscode.workspace.onDidChangeWorkspaceFolders(() => this.sendSettings()));
    const projectFiles = this.own(vscode.workspace.createFileSystemWatcher("**/mlir-lens.toml"));
    const announce = this.own(new Debouncer(() => this.changed.fire(), PROJECT_FILE_DELAY_MS));
    for (const event of [projectFiles.onDidCreate, projectFiles.onDidChange, projectFiles.onDidDelete]) {
      this.own(event(() => announce.schedule()));
    }
  }

  /** For answers that have changed with no edit, as when passes have been run. */
  announceChange(): void {
    this.changed.fire();
  }

  restart(): Promise<void> {
    this.started = this.start();
    return this.started;
  }

  async stop(): Promise<void> {
    this.generation += 1;
    this.stopped = Promise.all([this.stopped, this.connection?.stop()]);
    this.connection = undefined;
    await this.stopped;
  }

  /** Options that outrank all others for one file; `undefined` removes them. */
  async setFileOptions(file: vscode.Uri, options: string | undefined): Promise<void> {
    const byFile = Object.entries({ ...this.fileOptions, [file.toString()]: options });
    await this.memory.update(FILE_OPTIONS, Object.fromEntries(byFile.filter(([, it]) => it !== undefined)));
    await this.sendSettings();
  }

  private get fileOptions(): Record<string, string> {
    return this.memory.get(FILE_OPTIONS, {});
  }

  /** Runs a server command, waiting for a server that is starting. Never throws. */
  async ask<Name extends keyof Commands>(
    name: Name,
    argument: Commands[Name]["argument"],
    token?: vscode.CancellationToken,
  ): Promise<Commands[Name]["result"] | Failure> {
    await this.started;
    if (this.state.kind === "stopped") return { error: this.state.reason };
    if (!this.connection) return { error: "The server is restarting." };
    const request = { command: `mlir-lens.${name}`, arguments: [argument] };
    const { client } = this.connection;
    try {
      // The server knows open documents only, and a view can outlast the tab of its source.
      if ("uri" in argument && name !== "bytecode") {
        await vscode.workspace.openTextDocument(vscode.Uri.parse(argument.uri));
      }
      const answer: unknown = await client.sendRequest(ExecuteCommandRequest.type, request, token);
      return answer as Commands[Name]["result"] | Failure;
    } catch (error) {
      // The server drops long work when the user types, and that is no failure to show.
      const outdated = error instanceof ResponseError && error.code === LSPErrorCodes.ContentModified;
      if (!outdated) return failure(error);
      await sleep(RETRY_DELAY_MS);
      return this.ask(name, argument, token);
    }
  }

  private async start(): Promise<void> {
    const stopped = this.stop();
    const generation = this.generation;
    const overtaken = () => generation !== this.generation;
    this.enter({ kind: "starting" });
    await stopped;
    try {
      const launch = await planLaunch(currentSettings().server, currentWorkspace(), this.extensionPath);
      if (overtaken()) return;
      const settings = () => settingsForServer(this.fileOptions);
      const connection = (this.connection = new Connection(launch, this.log, settings));
      if (!(await connection.start())) {
        await connection.stop();
        throw new Error(await connection.ended);
      }
      if (overtaken()) return;
      this.enter({ kind: "running" });
      void connection.ended.then((how) => {
        if (!overtaken()) this.recover(how);
      });
    } catch (error) {
      if (!overtaken()) this.giveUp(failure(error).error);
    }
  }

  private recover(how: string): void {
    const now = Date.now();
    this.crashTimes = [...this.crashTimes.filter((time) => now - time < CRASH_WINDOW_MS), now];
    if (this.crashTimes.length < MOST_CRASHES) {
      this.log.appendLine(how);
      void this.restart();
    } else {
      this.crashTimes = [];
      this.giveUp(`${how} It crashed ${MOST_CRASHES} times in a row.`);
    }
  }

  private giveUp(reason: string): void {
    this.log.appendLine(reason);
    this.enter({ kind: "stopped", reason });
    const { command, python } = currentSettings().server;
    const key = command.length > 0 ? "server.command" : "server.python";
    this.notice = showUntilDisposed(reason, [
      ...(command.length > 0 || python ? [commandLink("Reset the setting", "resetSetting", key)] : []),
      commandLink("Open settings", "openProgramSetting", key),
      commandLink("Try again", "restart"),
      commandLink("Show log", "showLog"),
    ]);
  }

  private async sendSettings(): Promise<void> {
    await this.started;
    if (this.state.kind !== "running") return;
    const settings = { [SECTION]: settingsForServer(this.fileOptions) };
    await this.connection?.client.sendNotification(DidChangeConfigurationNotification.type, { settings });
    this.changed.fire();
  }

  private enter(state: State): void {
    this.notice?.dispose();
    this.state = state;
    this.changed.fire();
  }
}
