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
  const settings = { "mlirLens.server.python": "/no/such/python" };
  await withVSCode({ files: FILES, settings, restricted: true }, async (code) => {
    await code.openFile("a.mlir");

    await t.test("a Python that does not exist is named so, with the way to its setting", async () => {
      await awaitStatus(code, "stopped");
      await code.notifications().waitFor();
      assert.match(await code.notifications().innerText(), /\/no\/such\/python, which does not exist/);
      await code.snapshot("no-python");
      await code.notifications().getByText("Open settings").click();
      await eventually(async () => {
        const field = code.settingField("mlirLens.server.python");
        assert.equal(await field.inputValue(), "/no/such/python");
      });
      await code.snapshot("python-setting");
    });

    await t.test("one click undoes that, and nothing from the folder is run", async () => {
      await code.notifications().getByText("Reset the setting").click();
      await eventually(async () => assert.equal(await code.notifications().count(), 0));
      await code.closeSettings();
      await awaitStatus(code, "default options");
      // The list closes when anything else takes the focus.
      await eventually(async () => {
        await code.runCommand("Notifications: Show Notifications");
        const list = code.page.locator(".notifications-center", { hasText: /No new notifications/i });
        await list.waitFor({ timeout: 3000 });
      });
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

  });
});
