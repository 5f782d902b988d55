/** Reads the `mlirLens` settings. Restricted Mode withholds the programs that a workspace names. */

import * as vscode from "vscode";
import type { ServerSettings } from "./launch";
import { resolveProgram, type Workspace } from "./paths";

export const SECTION = "mlirLens";

interface Settings {
  server: ServerSettings;
  tools: Record<string, string>;
  bufferization: object;
}

/** `${workspaceFolder}` means the first folder, which is the one that holds `scope` if any does. */
export function currentWorkspace(scope?: vscode.Uri): Workspace {
  const own = scope && vscode.workspace.getWorkspaceFolder(scope);
  const all = [...(own ? [own] : []), ...(vscode.workspace.workspaceFolders ?? [])];
  const folders = all.filter(({ uri }) => uri.scheme === "file").map(({ uri }) => uri.fsPath);
  return { folders, trusted: vscode.workspace.isTrusted };
}

/** The whole section for a file or a folder, nested by dots, with the paths of tools ready to run. */
export function currentSettings(scope?: vscode.Uri): Settings {
  const settings = vscode.workspace.getConfiguration(undefined, scope).get(SECTION) as Settings;
  const workspace = currentWorkspace(scope);
  const tools = Object.entries(settings.tools).map(
    ([tool, program]) => [tool, resolveProgram(program, workspace) ?? ""] as const,
  );
  return { ...settings, tools: Object.fromEntries(tools) };
}

/** What the server is sent: the general settings, each folder's, and those of files with options. */
export function settingsForServer(fileOptions: Record<string, string>): object {
  const scoped: Record<string, Settings> = {};
  for (const { uri } of vscode.workspace.workspaceFolders ?? []) {
    scoped[uri.toString()] = currentSettings(uri);
  }
  for (const [file, options] of Object.entries(fileOptions)) {
    const settings = currentSettings(vscode.Uri.parse(file));
    scoped[file] = { ...settings, bufferization: { ...settings.bufferization, fileOptions: options } };
  }
  return { ...currentSettings(), scoped };
}

/** The level whose value of a setting hides those of the others. */
export function levelOf(key: string, scope?: vscode.Uri): vscode.ConfigurationTarget {
  const { Global, Workspace, WorkspaceFolder } = vscode.ConfigurationTarget;
  const values = vscode.workspace.getConfiguration(SECTION, scope).inspect(key);
  if (values?.workspaceFolderValue !== undefined) return WorkspaceFolder;
  return values?.workspaceValue === undefined ? Global : Workspace;
}

export async function resetSetting(key: string, scope?: vscode.Uri): Promise<void> {
  await vscode.workspace.getConfiguration(SECTION, scope).update(key, undefined, levelOf(key, scope));
}

/** Opens the tab of the settings editor where a program's setting has its value, or would take effect. */
export async function openProgramSetting(key: string): Promise<void> {
  const own = vscode.env.remoteName ? "openRemoteSettings" : "openSettings";
  const tab = levelOf(key) === vscode.ConfigurationTarget.Global ? own : "openWorkspaceSettings";
  await vscode.commands.executeCommand(`workbench.action.${tab}`, { query: `${SECTION}.${key}` });
}
