import * as vscode from "vscode";
import { changeOptions } from "./changeOptions";
import { CopyMarks } from "./copyMarks";
import { atPosition, SourceTracker, withTarget } from "./editors";
import { openExample } from "./example";
import { LitTests } from "./lit/litTests";
import { goToNextCopy } from "./nextCopy";
import { showNotice } from "./notices";
import { pipelineFeatures } from "./pipeline/commands";
import { failed } from "./server/protocol";
import { Server } from "./server/server";
import { openProgramSetting, resetSetting } from "./server/settings";
import { StatusItem } from "./status";
import { BytecodeView } from "./views/bytecode";
import { LinkedView } from "./views/linkedView";
import { MemoryPicture } from "./views/memoryPicture";
import { applyPreview, Preview } from "./views/preview";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("MLIR Lens");
  const server = new Server(context.extensionPath, log, context.workspaceState);
  const bufferized = new LinkedView(server, "bufferized", (uri) => server.ask("bufferized", { uri }));
  const picture = new MemoryPicture(server, context.extensionUri);
  const preview = new Preview(server, "transformed", (place) => server.ask("previewTransform", place));
  const optimized = new Preview(server, "optimized", (place) => server.ask("optimized", place));
  const commands = {
    restart: () => server.restart(),
    showLog: () => log.show(true),
    openExample: (name?: string) => openExample(context, name),
    changeOptions: () => changeOptions(server),
    nextCopy: withTarget((target) => goToNextCopy(server, target)),
    showBufferized: withTarget((target) => bufferized.show(target)),
    showMemoryPicture: withTarget((target) => picture.show(target)),
    previewTransform: withTarget((target) => preview.show(target)),
    optimizeMemory: withTarget((target) => optimized.show(target)),
    applyPreview,
    importDialects: withTarget(async (target) => {
      const answer = await server.ask("importDialects", atPosition(target));
      if (failed(answer)) showNotice(answer.error);
    }),
    showRefusal: showNotice,
    resetSetting: (key: string) => resetSetting(key),
    openProgramSetting,
  };
  context.subscriptions.push(
    log,
    server,
    bufferized,
    picture,
    preview,
    optimized,
    new LitTests(server),
    new BytecodeView(server),
    pipelineFeatures(server),
    new CopyMarks(),
    new SourceTracker(),
    new StatusItem(server),
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`mlirLens.${name}`, run),
    ),
  );
  running = server;
  void server.restart();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
