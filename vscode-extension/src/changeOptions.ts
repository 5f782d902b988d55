/** The menu behind the status item. */

import * as vscode from "vscode";
import { atPosition, recentTarget, reveal, type Target } from "./editors";
import { showNotice } from "./notices";
import { joinOptions, optionItems } from "./optionList";
import { type AppliedOptions, failed } from "./server/protocol";
import type { Server } from "./server/server";
import { resetSetting, SECTION } from "./server/settings";

const SETTING = "bufferization.options";
const TITLE = "One-Shot Bufferize options";

interface Action extends vscode.QuickPickItem {
  run?: () => Thenable<unknown>;
}

export async function changeOptions(server: Server): Promise<void> {
  const target = recentTarget();
  const answer = target && (await server.ask("options", atPosition(target)));
  const applied = failed(answer) ? undefined : answer;
  const actions = [
    ...(target && applied ? optionActions(server, target, applied) : []),
    { label: "", kind: vscode.QuickPickItemKind.Separator },
    command("$(gear) Open settings", "workbench.action.openSettings", SECTION),
    command("$(output) Show log", "mlirLens.showLog"),
    command("$(debug-restart) Restart server", "mlirLens.restart"),
  ];
  const placeHolder = applied
    ? `From ${applied.description}: ${applied.options || "(no options)"}`
    : "Open an MLIR file to change its options.";
  const action = await vscode.window.showQuickPick<Action>(actions, { title: TITLE, placeHolder });
  await action?.run?.();
}

function optionActions(server: Server, target: Target, { options, source, line }: AppliedOptions): Action[] {
  const file = target.document.uri;
  const description = "for this file";
  const actions: Action[] = [
    { label: "$(checklist) Choose options…", description, run: () => tickOptions(server, file, options) },
    { label: "$(edit) Type options…", description, run: () => typeOptions(server, file, options) },
  ];
  if (typeof line === "number") {
    const run = () => reveal({ ...target, position: new vscode.Position(line, 0) });
    actions.push({ label: "$(go-to-file) Edit the options in this file", run });
  }
  if (source === "chosen") {
    actions.push(
      {
        label: "$(save) Save as a setting",
        description: "for the files of this folder that name no options",
        run: () => saveAsSetting(file, options),
      },
      { label: "$(discard) Reset options", description, run: () => server.setFileOptions(file, undefined) },
    );
  } else if (source === "setting") {
    const run = () => resetSetting(SETTING, file);
    actions.push({ label: "$(discard) Reset options", description: "remove the setting", run });
  }
  return actions;
}

function command(label: string, name: string, ...args: unknown[]): Action {
  return { label, run: () => vscode.commands.executeCommand(name, ...args) };
}

async function problemWith(server: Server, options: string): Promise<string | undefined> {
  return (await server.ask("checkOptions", { options }))?.error;
}

async function tickOptions(server: Server, file: vscode.Uri, current: string): Promise<void> {
  const ticked = await vscode.window.showQuickPick(optionItems(current), { title: TITLE, canPickMany: true });
  if (!ticked) return;
  const options = joinOptions(ticked);
  const problem = await problemWith(server, options);
  if (problem) showNotice(`The options are unchanged: ${problem}.`);
  else await server.setFileOptions(file, options);
}

async function typeOptions(server: Server, file: vscode.Uri, current: string): Promise<void> {
  const value = current && `${current} `;
  const typed = await vscode.window.showInputBox({
    title: TITLE,
    value,
    // With the text selected, the first key would drop the options that apply now.
    valueSelection: [value.length, value.length],
    prompt: "This is the whole set, spelled as mlir-opt takes it.",
    validateInput: (options) => problemWith(server, options),
  });
  if (typed !== undefined) await server.setFileOptions(file, typed.trim());
}

async function saveAsSetting(file: vscode.Uri, options: string): Promise<void> {
  const { Global, WorkspaceFolder } = vscode.ConfigurationTarget;
  const level = vscode.workspace.getWorkspaceFolder(file) ? WorkspaceFolder : Global;
  await vscode.workspace.getConfiguration(SECTION, file).update(SETTING, options, level);
}
