/** Decides what to run: the server that the settings name, or else the bundled one. */

import * as path from "node:path";
import { expand, resolveProgram, safeDirectories, type Workspace } from "./paths";
import { findPython, probePython, type Surroundings, USUAL_DIRECTORIES } from "./python";

export interface ServerSettings {
  command: string[];
  python: string;
}

export interface Launch extends Surroundings {
  program: string;
  args: string[];
}

/** Throws, with a message for the user, when there is nothing to run. */
export async function planLaunch(
  settings: ServerSettings,
  workspace: Workspace,
  extensionPath: string,
): Promise<Launch> {
  const { PATH = "" } = process.env;
  const searchPath = safeDirectories(PATH.split(path.delimiter), workspace);
  const env = { ...process.env, PATH: searchPath.join(path.delimiter) };

  const [name = "", ...rest] = settings.command;
  const program = resolveProgram(name, workspace);
  const args = rest.map((word) => expand(word, workspace));
  if (program && args.every((word) => word !== undefined)) {
    const folder = workspace.trusted ? workspace.folders[0] : undefined;
    return { program, args, env, cwd: folder ?? extensionPath };
  }

  const surroundings = { env, cwd: extensionPath };
  const chosen = resolveProgram(settings.python, workspace);
  const python = chosen
    ? await probePython(chosen, surroundings)
    : await findPython([...searchPath, ...safeDirectories(USUAL_DIRECTORIES, workspace)], surroundings);
  if (!python) {
    throw new Error("Python 3.11 or later was not found. Install it, or set mlirLens.server.python to it.");
  }
  if (typeof python !== "string") {
    throw new Error(`The setting mlirLens.server.python names ${chosen ?? ""}, which ${python.problem}.`);
  }
  // Isolated mode also ignores PYTHONDONTWRITEBYTECODE, so only the first start compiles the modules.
  const script = path.join(extensionPath, "bundled", "launch.py");
  return { program: python, args: ["-I", "-S", script, "serve"], ...surroundings };
}
