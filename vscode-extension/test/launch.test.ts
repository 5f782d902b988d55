import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { after, test } from "node:test";
import { planLaunch, type ServerSettings } from "../src/server/launch";
import { resolveProgram } from "../src/server/paths";
import { findPython } from "../src/server/python";

const root = mkdtempSync(path.join(os.tmpdir(), "mlir-lens-launch-"));
after(() => rmSync(root, { recursive: true }));

/** A directory with a stand-in for Python that answers the probe as one of that age would. */
function install(directory: string, name: string, recent: boolean): string {
  const place = path.join(root, directory);
  mkdirSync(place, { recursive: true });
  writeFileSync(path.join(place, name), `#!/bin/sh\n${recent ? 'echo "$0"' : ""}\n`, { mode: 0o755 });
  return place;
}

const folder = path.join(root, "opened");
const old = install("old", "python3", false);
const system = install("system", "python3.12", true);
const inFolder = install("opened/.venv/bin", "python", true);
process.env.PATH = [".", inFolder, old, system].join(path.delimiter);

function plan(settings: Partial<ServerSettings>, trusted: boolean) {
  return planLaunch({ command: [], python: "", ...settings }, { folders: [folder], trusted }, root);
}

test("the bundled server runs isolated, under the first recent Python", async () => {
  const { program, args, cwd } = await plan({}, true);
  assert.equal(program, path.join(inFolder, "python"));
  assert.deepEqual(args, ["-I", "-S", path.join(root, "bundled", "launch.py"), "serve"]);
  assert.equal(cwd, root);
});

test("an untrusted folder supplies no Python and is not on the server's PATH", async () => {
  const { program, env } = await plan({ python: ".venv/bin/python" }, false);
  assert.equal(program, path.join(system, "python3.12"));
  assert.equal(env.PATH, [old, system].join(path.delimiter));
});

test("an old Python is not used", async () => {
  assert.equal(await findPython([old, path.join(root, "missing")], { cwd: root, env: {} }), undefined);
  await assert.rejects(plan({ python: path.join(old, "python3") }, true), /not Python 3\.11 or later/);
});

test("a Python that is missing is not called old", async () => {
  await assert.rejects(plan({ python: path.join(root, "missing") }, true), /missing, which does not exist/);
  await assert.rejects(plan({ python: old }, true), /is not a program/);
});

test("a command in the settings comes first, unless it reaches into an untrusted folder", async () => {
  const command = ["uv", "run", "--project=${workspaceFolder}"];
  const { program, args, cwd } = await plan({ command }, true);
  assert.deepEqual([program, ...args, cwd], ["uv", "run", `--project=${folder}`, folder]);
  assert.equal((await plan({ command }, false)).program, path.join(system, "python3.12"));
  assert.equal((await plan({ command: ["python", "-m", "mlir_lens"] }, false)).cwd, root);
});

const PROGRAMS: [setting: string, trusted?: string, untrusted?: string][] = [
  [""],
  ["mlir-opt", "mlir-opt", "mlir-opt"],
  ["~/opt", `${os.homedir()}/opt`, `${os.homedir()}/opt`],
  ["build/opt", `${folder}/build/opt`],
  ["${workspaceFolder}/opt", `${folder}/opt`],
];
for (const [setting, ...expected] of PROGRAMS) {
  test(`the program "${setting}"`, () => {
    assert.equal(resolveProgram(setting, { folders: [folder], trusted: true }), expected[0]);
    assert.equal(resolveProgram(setting, { folders: [folder], trusted: false }), expected[1]);
  });
}
