/** Bundles the extension into dist/, beside the licences of all that the .vsix carries. */

import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import * as path from "node:path";
import { buildSync } from "esbuild";

const PYTHON_LIBRARIES = "bundled/libs";
const HEAD = `MLIR Lens includes the software below, each under its own licence.

Its tables of ops are derived from MLIR's ODS files, which are part of the LLVM Project
(Apache-2.0 WITH LLVM-exception, the text of which is in LICENSE.txt).
`;

function notice(name: string, folder: string): string {
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice|thirdpartynotices)/i.test(file));
  if (files.length === 0) throw new Error(`${name} has no licence in ${folder}`);
  const texts = files.map((file) => readFileSync(path.join(folder, file), "utf8").trim());
  return `\n${"=".repeat(80)}\n${name}\n\n${texts.join("\n\n")}\n`;
}

function nodeNotices(inputs: string[]): string[] {
  const folders = inputs.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []);
  return [...new Set(folders)].map((folder) => {
    const manifest = readFileSync(path.join(folder, "package.json"), "utf8");
    const { name, version } = JSON.parse(manifest) as { name: string; version: string };
    return notice(`${name} ${version}`, folder);
  });
}

function pythonNotices(): string[] {
  return readdirSync(PYTHON_LIBRARIES)
    .filter((entry) => entry.endsWith(".dist-info") && !entry.startsWith("mlir_lens-"))
    .map((entry) => {
      const folder = path.join(PYTHON_LIBRARIES, entry);
      const licences = path.join(folder, "licenses");
      return notice(path.parse(entry).name.replace("-", " "), existsSync(licences) ? licences : folder);
    });
}

const common = { bundle: true, minify: true, metafile: true, outdir: "dist", entryNames: "[name]" } as const;
const builds = [
  buildSync({
    ...common,
    entryPoints: ["src/extension.ts"],
    platform: "node",
    target: "node20",
    external: ["vscode"],
  }),
  buildSync({ ...common, entryPoints: ["src/webview/*.ts"] }),
];
const inputs = builds.flatMap(({ metafile }) => Object.keys(metafile.inputs));
writeFileSync("dist/ThirdPartyNotices.txt", [HEAD, ...nodeNotices(inputs), ...pythonNotices()].join(""));
