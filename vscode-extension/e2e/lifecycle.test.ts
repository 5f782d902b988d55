/** Starting, failing and crashing, with the bundled server and nothing else installed. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import * as path from "node:path";
import { test } from "node:test";
import { eventually, withVSCode } from "./rig";
import type { Workbench } from "./workbench";

const LEAVE_TRACE = `open("\${workspaceFolder}/ran", "w")`;

/** A folder that tries to have its own code run: by a setting, and by the name of a module. */
const FILES = {
  "a.mlir": "func.func @f(%t: tensor<4xf32>) -> tensor<4xf32> {\n  return %t : tensor<4xf32>\n}\n",
  ".vscode/settings.json": JSON.stringify({ "mlirLens.server.command": ["python3", "-c", LEAVE_TRACE] }),
  "json.py": "raise SystemExit(3)\n",
  "mlir_lens/__init__.py": "raise SystemExit(3)\n",
};

async function awaitStatus(code: Workbench, text: string): Promise<void> {
  await code.statusItem().filter({ hasText: text }).waitFor();
}

/** Only this VS Code's server has this VS Code's private directory in its command line. */
function serverProcess(code: Workbench): number {
  const pattern = `${code.server.home}/.*/bundled/launch.py`;
  return Number(execFileSync("pgrep", ["-f", pattern], { encoding: "utf8" }));
}

test("the bundled server in an untrusted folder", async (t) => {
  const settings = { "mlirLens.server.python": "no-such-python" };
  await withVSCode({ files: FILES, settings, restricted: true }, async (code) => {
    await code.openFile("a.mlir");

    await t.test("a missing Python gets one message", async () => {
      await awaitStatus(code, "stopped");
      await code.notifications().waitFor();
      assert.match(await code.notifications().innerText(), /no-such-python, which is not Python 3\.11/);
    });

    await t.test("it starts once the setting is corrected, and runs nothing from the folder", async () => {
      await code.changeSetting("mlirLens.server.python", undefined);
      await awaitStatus(code, "default options");
      assert.ok(!existsSync(path.join(code.server.folder, "ran")));
    });

    await t.test("its modules are compiled once", async () => {
      const files = await readdir(path.join(code.server.home, "extensions-dir"), { recursive: true });
      assert.ok(files.some((file) => /mlir_lens.__pycache__.*\.pyc$/.test(file)));
    });

    await t.test("it comes back after a crash", async () => {
      const crashed = serverProcess(code);
      process.kill(crashed, "SIGKILL");
      await eventually(async () => {
        assert.equal((await code.log()).match(/^Starting /gm)?.length, 2);
        assert.notEqual(serverProcess(code), crashed);
      });
      await awaitStatus(code, "default options");
    });

    await t.test("the status item changes the options", async () => {
      await code.statusItem().click();
      await code.pick("Choose options");
      await code.pick("copy-before-write");
      await code.page.locator(".quick-input-widget").getByRole("button", { name: "OK" }).click();
      await awaitStatus(code, "options from settings");
    });

    await t.test("the example is bundled", async () => {
      await code.runCommand("MLIR Lens: Open Example");
      await code.group().locator(".tab.active", { hasText: "tour.mlir" }).waitFor();
      await eventually(async () => assert.match(await code.visibleText(), /func\.func/));
    });
  });
});
