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
import { plainText } from "../notices";
import { Connection } from "./connection";
import { planLaunch } from "./launch";
import { type Commands, type Failure, failure } from "./protocol";
import { currentSettings, currentWorkspace, SECTION } from "./settings";

export type State = { kind: "starting" | "running" } | { kind: "stopped"; reason: string };

const MOST_CRASHES = 5;
const CRASH_WINDOW_MS = 3 * 60 * 1000;
// The client holds file events back for 250 ms, and the server has to hear of the change first.
const PROJECT_FILE_DELAY_MS = 500;
const RETRY_DELAY_MS = 150;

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

  constructor(
    private readonly extensionPath: string,
    private readonly log: vscode.OutputChannel,
  ) {
    super();
    this.own(vscode.workspace.onDidGrantWorkspaceTrust(() => this.restart()));
    this.own(
      vscode.workspace.onDidChangeConfiguration(async (event) => {
        if (event.affectsConfiguration(`${SECTION}.server`)) await this.restart();
        else if (event.affectsConfiguration(SECTION)) await this.sendSettings();
      }),
    );
    const projectFiles = this.own(vscode.workspace.createFileSystemWatcher("**/mlir-lens.toml"));
    const announce = this.own(new Debouncer(() => this.changed.fire(), PROJECT_FILE_DELAY_MS));
    for (const event of [projectFiles.onDidCreate, projectFiles.onDidChange, projectFiles.onDidDelete]) {
      this.own(event(() => announce.schedule()));
    }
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

  /** Runs a server command, waiting for a server that is starting. Never throws. */
  async ask<Name extends keyof Commands>(
    name: Name,
    argument: Commands[Name]["argument"],
  ): Promise<Commands[Name]["result"] | Failure> {
    await this.started;
    if (this.state.kind === "stopped") return { error: this.state.reason };
    if (!this.connection) return { error: "The server is restarting." };
    const request = { command: `mlir-lens.${name}`, arguments: [argument] };
    try {
      const answer: unknown = await this.connection.client.sendRequest(ExecuteCommandRequest.type, request);
      return answer as Commands[Name]["result"] | Failure;
    } catch (error) {
      // The server drops long work when the user types, and that is no failure to show.
      const outdated = error instanceof ResponseError && error.code === LSPErrorCodes.ContentModified;
      if (!outdated) return failure(error);
      await sleep(RETRY_DELAY_MS);
      return this.ask(name, argument);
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
      const connection = (this.connection = new Connection(launch, this.log));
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
      if (!overtaken()) void this.giveUp(failure(error).error);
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
      void this.giveUp(`${how} It crashed ${MOST_CRASHES} times in a row.`);
    }
  }

  private async giveUp(reason: string): Promise<void> {
    this.log.appendLine(reason);
    this.enter({ kind: "stopped", reason });
    const actions = {
      "Try Again": () => this.restart(),
      "Open Settings": () =>
        vscode.commands.executeCommand("workbench.action.openSettings", `${SECTION}.server`),
      "Show Log": () => this.log.show(true),
    };
    const titles = Object.keys(actions) as (keyof typeof actions)[];
    const choice = await vscode.window.showErrorMessage(`MLIR Lens: ${plainText(reason)}`, ...titles);
    if (choice) await actions[choice]();
  }

  private async sendSettings(): Promise<void> {
    await this.started;
    if (this.state.kind !== "running") return;
    const settings = { [SECTION]: currentSettings() };
    await this.connection?.client.sendNotification(DidChangeConfigurationNotification.type, { settings });
    this.changed.fire();
  }

  private enter(state: State): void {
    this.state = state;
    this.changed.fire();
  }
}
