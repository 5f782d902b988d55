/** The menu behind the status item. */

import * as vscode from "vscode";
import { atPosition, cursorTarget, reveal } from "./editors";
import { joinOptions, optionItems } from "./optionList";
import { failed } from "./server/protocol";
import type { Server } from "./server/server";
import { SECTION } from "./server/settings";

const SETTING = "bufferization.options";
const TITLE = "One-Shot Bufferize options";

interface Action extends vscode.QuickPickItem {
  run?: () => Thenable<unknown>;
}

export async function changeOptions(server: Server): Promise<void> {
  const target = cursorTarget();
  const answer = target && (await server.ask("options", atPosition(target)));
  const applied = failed(answer) ? undefined : answer;
  const setting = vscode.workspace.getConfiguration(SECTION).get<string | null>(SETTING) ?? null;
  const options = setting ?? applied?.options ?? "";
  const inFile = applied?.source === "run-line" || applied?.source === "transform-op";

  const actions: Action[] = [];
  if (target && inFile) {
    actions.push(
      {
        label: "$(go-to-file) Edit the options in this file",
        description: applied.description,
        run: () => reveal({ ...target, position: new vscode.Position(applied.line ?? 0, 0) }),
      },
      separator("for files that name no options"),
    );
  }
  actions.push(
    { label: "$(checklist) Choose options…", run: () => tickOptions(options) },
    { label: "$(edit) Type options…", run: () => typeOptions(options) },
  );
  if (setting !== null) {
    const description = "use mlir-lens.toml or the default";
    actions.push({ label: "$(discard) Reset options", description, run: () => save(undefined) });
  }
  actions.push(
    separator(""),
    command("$(gear) Open settings", "workbench.action.openSettings", SECTION),
    command("$(output) Show log", "mlirLens.showLog"),
    command("$(debug-restart) Restart server", "mlirLens.restart"),
  );
  const placeHolder = applied && `Now: ${applied.options || "(no options)"}`;
  const action = await vscode.window.showQuickPick(actions, { title: TITLE, placeHolder });
  await action?.run?.();
}

function separator(label: string): Action {
  return { label, kind: vscode.QuickPickItemKind.Separator };
}

function command(label: string, name: string, ...args: unknown[]): Action {
  return { label, run: () => vscode.commands.executeCommand(name, ...args) };
}

async function tickOptions(options: string): Promise<void> {
  const ticked = await vscode.window.showQuickPick(optionItems(options), { title: TITLE, canPickMany: true });
  if (ticked) await save(joinOptions(ticked));
}

async function typeOptions(value: string): Promise<void> {
  const prompt = "Spell them as mlir-opt takes them, separated by spaces.";
  const typed = await vscode.window.showInputBox({ title: TITLE, value, prompt });
  if (typed !== undefined) await save(typed.trim());
}

/** Writes to the user's settings, unless the workspace has a value that would hide the new one. */
async function save(options: string | undefined): Promise<void> {
  const settings = vscode.workspace.getConfiguration(SECTION);
  const { Global, Workspace } = vscode.ConfigurationTarget;
  const level = settings.inspect(SETTING)?.workspaceValue === undefined ? Global : Workspace;
  await settings.update(SETTING, options, level);
}
