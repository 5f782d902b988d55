/** Paths of programs in settings, and the rule that an untrusted folder supplies none. */

import * as os from "node:os";
import * as path from "node:path";

export interface Workspace {
  folders: string[];
  trusted: boolean;
}

const FOLDER = "${workspaceFolder}";

/** `word` with `~` and `${workspaceFolder}` filled in; undefined if it needs a folder that we cannot use. */
export function expand(word: string, { folders: [folder], trusted }: Workspace): string | undefined {
  const expanded = word.replace(/^~(?=[/\\])/, () => os.homedir());
  if (!expanded.includes(FOLDER)) return expanded;
  return trusted && folder !== undefined ? expanded.replaceAll(FOLDER, () => folder) : undefined;
}

/** An absolute path, or a bare name to look up on PATH. A relative path counts from the workspace folder. */
export function resolveProgram(setting: string, workspace: Workspace): string | undefined {
  const program = expand(setting, workspace);
  if (!program) return undefined;
  if (path.isAbsolute(program) || program === path.basename(program)) return program;
  return expand(`${FOLDER}${path.sep}${program}`, workspace);
}

/** The entries of `directories` that the opened folder cannot fill with programs of its own. */
export function safeDirectories(directories: string[], { folders, trusted }: Workspace): string[] {
  const opened = (directory: string) => folders.some((folder) => contains(folder, directory));
  return directories.filter((directory) => path.isAbsolute(directory) && (trusted || !opened(directory)));
}

function contains(folder: string, file: string): boolean {
  const relative = path.relative(folder, file);
  return relative.split(path.sep)[0] !== ".." && !path.isAbsolute(relative);
}
