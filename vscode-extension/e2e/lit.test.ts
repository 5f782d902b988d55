/** A failing lit test is run, marked, updated and passes; and a project's dialect is imported on offer. */

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import * as path from "node:path";
import { test } from "node:test";
import { eventually, ROOT, runSteps, type Steps, withVSCode } from "./rig";
import type { Workbench } from "./workbench";

const TEST = `// RUN: mlir-opt %s -canonicalize -split-input-file | FileCheck %s

// CHECK-LABEL: func @double(
// CHECK: %[[PRODUCT:.*]] = arith.muli
// CHECK: return %[[PRODUCT]]
func.func @double(%input: i32) -> i32 {
  %twice = arith.addi %input, %input : i32
  return %twice : i32
}

// -----

// CHECK-LABEL: func @nothing(
func.func @nothing() {
  return
}
`;
const SHOP = path.join(ROOT, "tests/dialects/formats/shop/include/shop/IR");

function row(code: Workbench, label: RegExp) {
  return code.page.locator(".test-explorer").getByRole("treeitem", { name: label });
}

const STEPS: Steps = {
  async "a CHECK variable has a hover and a definition"(code) {
    await code.openFile("test/double.mlir");
    await eventually(async () => assert.match(await code.hover(5, 23), /variable PRODUCT.*line 4/s));
    await code.press("Escape", "F12");
    await eventually(async () => assert.deepEqual(await code.cursor(), [4, 14]));
  },

  async "the lens runs the test, and the failure is marked beside the output"(code) {
    await code.lens("Run test").click();
    await code.lens("Update CHECK lines of @double").waitFor();
    const mark = code.editor(1).getByText(/The output has .*arith\.addi/);
    await mark.first().waitFor();
    await code.snapshot("lit-failed");
  },

  async "the Test Explorer lists the workspace's tests, and runs one part"(code) {
    await code.runCommand("Testing: Focus on Test Explorer View");
    await row(code, /^test.*Failed/).click();
    await row(code, /^double\.mlir.*Failed/).waitFor();
    await row(code, /^unopened\.mlir/).waitFor();
    assert.equal(await row(code, /^plain\.mlir/).count(), 0);
    await code.page.locator(".codelens-decoration a", { hasText: "Run this part" }).last().click();
    await row(code, /^double\.mlir/).locator(".monaco-tl-twistie").click();
    await row(code, /^@nothing.*Passed/).waitFor();
  },

  async "updated lines have the user's names, and pass"(code) {
    await code.lens("Run test").click();
    await code.lens("Update CHECK lines of @double").click();
    await code.sees(/CHECK-NEXT: +%\[\[TWICE:\.\*\]\] = arith\.addi %\[\[INPUT\]\], %\[\[INPUT\]\]/, 1);
    await code.lens("Run test").click();
    await row(code, /^double\.mlir.*Passed/).waitFor();
    await code.snapshot("lit-passed");
  },

  async "a file of the project's own dialect brings the offer to import it"(code) {
    await code.openFile("plain.mlir");
    await code.page.getByRole("button", { name: "Import", exact: true }).click();
    await eventually(async () => {
      await code.tab("plain.mlir").click();
      await code.moveCursor(2, 10);
      await code.press("F12");
      await code.tab("Arithmetic.td").waitFor({ timeout: 2000 });
    });
  },
};

test("lit tests", async (t) => {
  const ods = readdirSync(SHOP).map((it) => [`shop/IR/${it}`, readFileSync(path.join(SHOP, it))] as const);
  const files = {
    "test/double.mlir": TEST,
    "test/unopened.mlir": TEST,
    "plain.mlir": "func.func @f(%x: f32) {\n  %r = shop.max %x, %x : f32\n  return\n}\n",
    ...Object.fromEntries(ods),
  };
  const settings = { "mlirLens.tools.mlirOpt": "mlir-opt-22" };
  await withVSCode({ files, settings }, (code) => runSteps(t, code, STEPS));
});
