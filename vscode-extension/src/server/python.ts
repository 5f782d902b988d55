/** Finds a Python that is new enough for the bundled server. */

import { execFile } from "node:child_process";
import { readdir } from "node:fs/promises";
import * as os from "node:os";
import * as path from "node:path";
import { promisify } from "node:util";

/** Where installers put Python without a desktop session's PATH learning of it. */
export const USUAL_DIRECTORIES = [
  path.join(os.homedir(), ".local", "bin"),
  path.join(os.homedir(), ".pyenv", "shims"),
  "/opt/homebrew/bin",
  "/usr/local/bin",
];

const PYTHON_NAME = /^(python(3(\.\d+)?)?(\.exe)?|py\.exe)$/i;

// The interpreter's own path spares every start a launcher or a version manager's shim.
const PROBE = "import sys; sys.version_info >= (3, 11) and print(sys.executable)";

export interface Surroundings {
  /** Never the opened folder: shims choose the interpreter by files in the working directory. */
  cwd: string;
  env: NodeJS.ProcessEnv;
}

const PROBLEMS: Record<string, string> = { ENOENT: "does not exist", EACCES: "is not a program" };
const NOT_PYTHON = "is not Python 3.11 or later";

/** The interpreter behind `program`, or what is wrong with it. */
export async function probePython(
  program: string,
  surroundings: Surroundings,
): Promise<string | { problem: string }> {
  const flags = ["-I", "-S", "-X", "utf8", "-c", PROBE];
  const options = { ...surroundings, timeout: 10_000, windowsHide: true };
  try {
    const { stdout } = await promisify(execFile)(program, flags, options);
    return path.isAbsolute(stdout) ? stdout.trimEnd() : { problem: NOT_PYTHON };
  } catch (error) {
    const { code = "", killed } = error as { code?: string; killed?: boolean };
    return { problem: killed ? "did not answer in 10 seconds" : (PROBLEMS[code] ?? NOT_PYTHON) };
  }
}

export async function findPython(
  directories: string[],
  surroundings: Surroundings,
): Promise<string | undefined> {
  for (const directory of new Set(directories)) {
    const names = await readdir(directory).catch(() => []);
    for (const name of names.filter((entry) => PYTHON_NAME.test(entry)).sort()) {
      const python = await probePython(path.join(directory, name), surroundings);
      if (typeof python === "string") return python;
    }
  }
  return undefined;
}
