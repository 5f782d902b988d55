/**
 * Runs a scenario in a real VS Code: code-server, shown in headless Chromium. `make e2e` builds the .vsix
 * and runs every scenario, and `make e2e SCENARIO=tour` only tour.test.ts.
 *
 *     await withVSCode({ files: { "a.mlir": text } }, async (code) => {
 *       await code.openFile("a.mlir");
 *       await eventually(async () => assert.match(await code.hover(5, 9), /memref/));
 *     });
 */

import { execFileSync } from "node:child_process";
import * as os from "node:os";
import * as path from "node:path";
import type { TestContext } from "node:test";
import { chromium } from "playwright-core";
import { CodeServer, type Setup } from "./codeServer";
import { TIMEOUT_MS } from "./eventually";
import { Workbench } from "./workbench";

export { ROOT } from "./codeServer";
export { eventually } from "./eventually";

const BROWSER_FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

export type Steps = Record<string, (code: Workbench) => Promise<void>>;

/** Runs each step as a subtest. One that fails ends them, since each after it would wait out its limit. */
export async function runSteps(t: TestContext, code: Workbench, steps: Steps): Promise<void> {
  for (const [name, step] of Object.entries(steps)) {
    let done = Promise.resolve();
    await t.test(name, () => (done = step(code)));
    await done;
  }
}

export async function withVSCode(setup: Setup, scenario: (code: Workbench) => Promise<void>): Promise<void> {
  const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath, args: BROWSER_FLAGS });
  const server = await CodeServer.create();
  try {
    await server.start(setup);
    const viewport = setup.window ?? { width: 1400, height: 850 };
    const page = await browser.newPage({ viewport, deviceScaleFactor: setup.scale });
    page.setDefaultTimeout(TIMEOUT_MS);
    const code = new Workbench(page, server);
    try {
      await code.load(setup.workspaceFile);
      await scenario(code);
    } catch (error) {
      const screenshot = path.join(os.tmpdir(), `${path.basename(server.home)}-failure.png`);
      await code.screenshot(screenshot);
      console.error(`The window at the time of the failure: ${screenshot}`);
      throw error;
    }
  } finally {
    await browser.close();
    await server.stop();
  }
}
