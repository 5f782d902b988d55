/** Reads the `mlirLens` settings. Restricted Mode withholds the programs that a workspace names. */

import * as vscode from "vscode";
import type { ServerSettings } from "./launch";
import { resolveProgram, type Workspace } from "./paths";

export const SECTION = "mlirLens";

interface Settings {
  server: ServerSettings;
  tools: Record<string, string>;
}

export function currentWorkspace(): Workspace {
  const folders = (vscode.workspace.workspaceFolders ?? []).filter(({ uri }) => uri.scheme === "file");
  return { folders: folders.map(({ uri }) => uri.fsPath), trusted: vscode.workspace.isTrusted };
}

/** The whole section, nested by dots, with the paths of tools ready to run. */
export function currentSettings(): Settings {
  const settings = vscode.workspace.getConfiguration().get(SECTION) as Settings;
  const workspace = currentWorkspace();
  const tools = Object.entries(settings.tools).map(
    ([tool, program]) => [tool, resolveProgram(program, workspace) ?? ""] as const,
  );
  return { ...settings, tools: Object.fromEntries(tools) };
}
