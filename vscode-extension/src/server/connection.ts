/** One server process and the language client that talks to it. */

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import * as vscode from "vscode";
import {
  CloseAction,
  ErrorAction,
  type InitializeParams,
  LanguageClient,
  RevealOutputChannelOn,
} from "vscode-languageclient/node";
import { SOURCES } from "../editors";
import { showNotice } from "../notices";
import { spaceTables } from "./hoverTables";
import type { Launch } from "./launch";
import { failed } from "./protocol";
import { withVisibleRefusals } from "./refusals";
import { SECTION } from "./settings";

class Client extends LanguageClient {
  protected override fillInitializeParams(params: InitializeParams): void {
    super.fillInitializeParams(params);
    params.capabilities.experimental = {
      mlirLensViews: true,
      mlirLensUntrusted: !vscode.workspace.isTrusted,
    };
  }

  /** Logs only: left alone, the client raises up to four notifications for one failed start. */
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

export class Connection {
  readonly client: LanguageClient;
  /** Says how the process ended, once it has. */
  readonly ended: Promise<string>;
  private readonly process: ChildProcess;

  constructor({ program, args, cwd, env }: Launch, log: vscode.OutputChannel, settings: () => object) {
    log.appendLine(`Starting ${[program, ...args].join(" ")}`);
    this.process = spawn(program, args, { cwd, env, windowsHide: true });
    this.ended = once(this.process, "exit").then(
      ([status, signal]) => `The server ended with ${signal ? String(signal) : `status ${String(status)}`}.`,
      () => `The server ${program} could not be run.`,
    );
    this.client = new Client(SECTION, "MLIR Lens", () => Promise.resolve(this.process), {
      documentSelector: SOURCES,
      outputChannel: log,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      initializationOptions: settings,
      initializationFailedHandler: () => false,
      errorHandler: {
        error: () => ({ action: ErrorAction.Continue, handled: true }),
        closed: () => {
          this.process.kill("SIGKILL");
          return { action: CloseAction.DoNotRestart, handled: true };
        },
      },
      middleware: {
        provideHover: async (document, position, token, next) => {
          const hover = await next(document, position, token);
          for (const part of hover?.contents ?? []) {
            if (part instanceof vscode.MarkdownString) part.value = spaceTables(part.value);
          }
          return hover;
        },
        // The server drops an answer that typing has overtaken, but VS Code asks only once for a word.
        provideCompletionItem: async (document, position, context, token, next) => {
          for (;;) {
            const { version } = document;
            const items = await Promise.resolve(next(document, position, context, token)).catch(() => null);
            if (items || version === document.version || token.isCancellationRequested) return items;
          }
        },
        provideCodeActions: async (document, range, context, token, next) =>
          withVisibleRefusals((await next(document, range, context, token)) ?? []),
        // The plain section has the paths of tools as typed, and lacks the settings of folders and files.
        workspace: { configuration: ({ items }) => items.map(settings) },
        // Lenses run server commands directly, and nobody else would see a refusal.
        executeCommand: async (command, commandArguments, next) => {
          const answer: unknown = await next(command, commandArguments);
          if (failed(answer)) showNotice(answer.error);
          return answer;
        },
      },
    });
  }

  /** Whether the server came up. */
  async start(): Promise<boolean> {
    await Promise.race([this.client.start().catch(() => undefined), this.ended]);
    return this.client.isRunning();
  }

  /** Asks the server to leave, and ends one that does not. */
  async stop(): Promise<void> {
    if (this.client.isRunning()) await this.client.stop().catch(() => undefined);
    this.process.kill("SIGKILL");
    await this.ended;
  }
}
