import * as vscode from "vscode";
import { changeOptions } from "./changeOptions";
import { withTarget } from "./editors";
import { openExample } from "./example";
import { goToNextCopy } from "./nextCopy";
import { Server } from "./server/server";
import { StatusItem } from "./status";
import { BufferizedView } from "./views/bufferized";
import { BytecodeView } from "./views/bytecode";
import { MemoryPicture } from "./views/memoryPicture";
import { TransformPreview } from "./views/transformPreview";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("MLIR Lens");
  const server = new Server(context.extensionPath, log);
  const bufferized = new BufferizedView(server);
  const picture = new MemoryPicture(server, context.extensionUri);
  const preview = new TransformPreview(server);
  const commands = {
    restart: () => server.restart(),
    showLog: () => log.show(true),
    openExample: () => openExample(context),
    changeOptions: () => changeOptions(server),
    nextCopy: withTarget((target) => goToNextCopy(server, target)),
    showBufferized: withTarget((target) => bufferized.show(target)),
    showMemoryPicture: withTarget((target) => picture.show(target)),
    previewTransform: withTarget((target) => preview.show(target)),
  };
  context.subscriptions.push(
    log,
    server,
    bufferized,
    picture,
    preview,
    new BytecodeView(server),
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
