/** VS Code leaves a disabled code action out of the light bulb's menu, and hides its reason in the others. */

import * as vscode from "vscode";

const SHOW_REFUSAL = "mlirLens.showRefusal";

type Action = vscode.Command | vscode.CodeAction;

/** Each refusal becomes an entry, after the real actions, that states its reason and shows it in full. */
export function withVisibleRefusals(actions: Action[]): Action[] {
  const refusals = actions.flatMap((action) => {
    if (!("disabled" in action) || !action.disabled) return [];
    const wish = action.title.replace(/^./, (initial) => initial.toLowerCase());
    const refusal = `Cannot ${wish}: ${action.disabled.reason}`;
    const entry = new vscode.CodeAction(refusal, action.kind);
    entry.command = { title: "Why?", command: SHOW_REFUSAL, arguments: [refusal] };
    return [entry];
  });
  return [...actions.filter((action) => !("disabled" in action && action.disabled)), ...refusals];
}
