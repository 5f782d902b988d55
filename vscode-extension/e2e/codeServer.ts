/** A private code-server with nothing in it but the built .vsix, and no mlir-lens on its PATH. */

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readFile, rename, rm, writeFile } from "node:fs/promises";
import * as os from "node:os";
import * as path from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";

/** This file runs from vscode-extension/out/e2e. */
export const ROOT = path.resolve(__dirname, "../../..");

const QUIET_SETTINGS = {
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "extensions.autoCheckUpdates": false,
  "extensions.autoUpdate": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "git.enabled": false,
  "security.workspace.trust.startupPrompt": "never",
  "telemetry.telemetryLevel": "off",
  "window.autoDetectColorScheme": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
  "workbench.welcomePage.walkthroughs.openOnInstall": false,
};

export interface Setup {
  /** The files of the opened folder, by relative path. */
  files?: Record<string, string | Uint8Array>;
  settings?: Record<string, unknown>;
  /** Open the folder in Restricted Mode. */
  restricted?: boolean;
  /** Installed in place of the one that `make vsix` builds. */
  extensions?: string[];
  /** One of `files`, to open in place of the folder. */
  workspaceFile?: string;
  window?: { width: number; height: number };
  /** Device pixels for each CSS pixel. */
  scale?: number;
}

export class CodeServer {
  readonly folder: string;
  host = "";
  private settings: Record<string, unknown> = {};
  private stopProcess = () => Promise.resolve();

  private constructor(readonly home: string) {
    this.folder = path.join(home, "project");
  }

  static async create(): Promise<CodeServer> {
    return new CodeServer(await mkdtemp(path.join(os.tmpdir(), "mlir-lens-vscode-")));
  }

  async start({ files = {}, settings = {}, restricted, extensions }: Setup): Promise<void> {
    await mkdir(this.folder);
    for (const [name, content] of Object.entries(files)) await write(path.join(this.folder, name), content);
    await this.writeSettings("User", QUIET_SETTINGS);
    await this.changeSettings(settings);

    const inHome = (name: string) => path.join(this.home, name);
    const xdg = inHome("xdg");
    const folders = (process.env.PATH ?? "").split(path.delimiter);
    const PATH = folders.filter((folder) => !existsSync(path.join(folder, "mlir-lens"))).join(path.delimiter);
    const folderVariables = { XDG_DATA_HOME: xdg, XDG_CONFIG_HOME: xdg, XDG_STATE_HOME: xdg };
    const env = { ...process.env, PATH, EXTENSIONS_GALLERY: "{}", ...folderVariables };
    const flags = ["config", "user-data-dir", "extensions-dir"].map((flag) => `--${flag}=${inHome(flag)}`);
    const packages = extensions ?? [path.join(ROOT, "mlir-lens.vsix")];
    const installs = packages.flatMap((vsix) => ["--install-extension", vsix]);
    await promisify(execFile)("code-server", [...flags, ...installs], { env });

    flags.push("--bind-addr", "127.0.0.1:0", "--auth", "none");
    flags.push("--disable-telemetry", "--disable-update-check", "--disable-proxy");
    if (!restricted) flags.push("--disable-workspace-trust");
    const child = spawn("code-server", flags, { env, detached: true, stdio: ["ignore", "pipe", "ignore"] });
    const exited = once(child, "exit");
    for await (const line of createInterface(child.stdout)) {
      this.host = /listening on http:\/\/(127\.0\.0\.1:\d+)/.exec(line)?.[1] ?? "";
      if (this.host) break;
    }
    if (!this.host) throw new Error("code-server ended before it listened");
    child.stdout.resume();
    // A run that is interrupted would leave the detached process behind.
    const interrupted = () => void this.stop().finally(() => process.exit(1));
    process.once("SIGINT", interrupted).once("SIGTERM", interrupted);
    this.stopProcess = async () => {
      process.off("SIGINT", interrupted).off("SIGTERM", interrupted);
      // The whole process group: the extension host and the language server outlive their parent.
      process.kill(-Number(child.pid), "SIGKILL");
      await exited;
    };
  }

  /** Changes user settings; `undefined` removes one. VS Code notices a moment later. */
  async changeSettings(changes: Record<string, unknown>): Promise<void> {
    this.settings = { ...this.settings, ...changes };
    // In code-server the "Remote" level is the one that is watched, and the one that may name programs.
    await this.writeSettings("Machine", this.settings);
  }

  /** The text of the user settings, which VS Code may have changed. */
  savedSettings(): Promise<string> {
    return readFile(path.join(this.home, "user-data-dir", "Machine", "settings.json"), "utf8");
  }

  private async writeSettings(level: "User" | "Machine", settings: object): Promise<void> {
    await write(path.join(this.home, "user-data-dir", level, "settings.json"), JSON.stringify(settings));
  }

  async stop(): Promise<void> {
    await this.stopProcess();
    await rm(this.home, { recursive: true, force: true, maxRetries: 3 });
  }
}

async function write(file: string, content: string | Uint8Array): Promise<void> {
  await mkdir(path.dirname(file), { recursive: true });
  await writeFile(`${file}.new`, content);
  await rename(`${file}.new`, file);
}
