import * as vscode from "vscode";
import { atPosition, reveal, type Target } from "./editors";
import { showNotice } from "./notices";
import { failed } from "./server/protocol";
import type { Server } from "./server/server";

export async function goToNextCopy(server: Server, target: Target): Promise<void> {
  const copy = await server.ask("nextCopy", atPosition(target));
  if (failed(copy)) {
    showNotice(copy.error);
  } else if (copy) {
    await reveal({ ...target, position: new vscode.Position(copy.start.line, copy.start.character) });
  } else {
    void vscode.window.showInformationMessage("MLIR Lens found no copy in this file.");
  }
}
