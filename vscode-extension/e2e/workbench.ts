/** What a user can do in the VS Code window. Lines and columns count from 1, as in the status bar. */

import assert from "node:assert/strict";
import { readdir, readFile } from "node:fs/promises";
import * as path from "node:path";
import type { FrameLocator, Locator, Page } from "playwright-core";
import type { CodeServer } from "./codeServer";
import { eventually } from "./eventually";

/** For a step inside `eventually`, which is better repeated than waited for. */
const BRIEFLY = { timeout: 5000 };

const THEMES = { light: ["Light Modern", "vs"], dark: ["Dark Modern", "vs-dark"] } as const;

export class Workbench {
  constructor(
    readonly page: Page,
    readonly server: CodeServer,
  ) {}

  async load(workspaceFile?: string): Promise<void> {
    const { host, folder } = this.server;
    const opened = encodeURIComponent(path.join(folder, workspaceFile ?? ""));
    await this.page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    await this.page.goto(`http://${host}/?${workspaceFile ? "workspace" : "folder"}=${opened}`);
    await this.page.locator(".explorer-folders-view").waitFor();
    await this.runCommand("View: Close Primary Side Bar");
    // Until the extensions are known, a file would open as plain text.
    await this.quickOpen(">MLIR Lens: Show Log", "MLIR Lens: Show Log", "only look");
  }

  async reload(): Promise<void> {
    await Promise.all([this.page.waitForEvent("load"), this.runCommand("Developer: Reload Window")]);
    await this.group(1).waitFor();
  }

  /** Waits until the lines on screen match. */
  async sees(pattern: RegExp, group?: number): Promise<void> {
    await eventually(async () => assert.match(await this.visibleText(group), pattern));
  }

  async seesNo(pattern: RegExp, group?: number): Promise<void> {
    await eventually(async () => assert.doesNotMatch(await this.visibleText(group), pattern));
  }

  /** The text of a pseudo-element before a line, as a view that is out of date has. */
  async banner(group: number): Promise<string> {
    const rows = await this.page.evaluate<string[]>(`[
      ...document.querySelectorAll(".editor-group-container")[${group - 1}]
        .querySelectorAll(".view-line span"),
    ].sort((a, b) => a.getBoundingClientRect().top - b.getBoundingClientRect().top)
      .map((span) => getComputedStyle(span, "::before").content)`);
    return rows.flatMap((content) => /^"(.+)"$/.exec(content)?.[1] ?? []).join(" ");
  }

  tab(title: string | RegExp, group?: number): Locator {
    return (group ? this.group(group) : this.page).locator(".tab", { hasText: title });
  }

  /** Opens a file of the folder in the active group. */
  async openFile(name: string): Promise<void> {
    await this.quickOpen(path.join(this.server.folder, name), path.basename(name));
    await this.group().locator(".tab.active", { hasText: path.parse(name).name }).waitFor();
    await this.editor().locator(".view-line").first().waitFor();
  }

  /** Runs a command by its title in the palette, such as "MLIR Lens: Restart Server". */
  async runCommand(title: string): Promise<void> {
    await this.quickOpen(`>${title}`, title);
  }

  /** Chooses an entry of the quick pick that is open. */
  async pick(label: string): Promise<void> {
    await this.quickPickRow(label).click();
  }

  async moveCursor(line: number, column = 1): Promise<void> {
    await this.quickOpen(`:${line}:${column}`, `line ${line}`);
  }

  /** The text of the hover at a position. It stays open, for a screenshot. */
  async hover(line: number, column: number): Promise<string> {
    return eventually(async () => {
      await this.page.keyboard.press("Escape");
      await this.moveCursor(line, column);
      await this.press("Control+K", "Control+I");
      const contents = this.editor().locator(".monaco-hover:not(.hidden) .monaco-hover-content:visible");
      const text = await contents.innerText(BRIEFLY);
      assert.doesNotMatch(text, /^\s*$|Loading\.\.\./);
      return plain(text);
    });
  }

  /** Opens the light bulb's menu at the cursor, and gives the action whose title matches. */
  async openCodeActions(title: string | RegExp): Promise<Locator> {
    const action = this.page.locator(".action-widget .monaco-list-row.action", { hasText: title }).first();
    await eventually(async () => {
      await this.press("Escape", "Control+.");
      await action.waitFor(BRIEFLY);
    });
    return action;
  }

  async applyCodeAction(title: string | RegExp): Promise<void> {
    const action = await this.openCodeActions(title);
    // A transparent layer covers the menu until the mouse has moved.
    await action.hover({ force: true });
    await this.page.mouse.move(0, 0);
    await action.click();
  }

  /** Renames what is under the cursor. */
  async rename(name: string): Promise<void> {
    await this.press("F2");
    await this.page.locator("input.rename-input").fill(name);
    await this.press("Enter");
    await this.page.locator("input.rename-input").waitFor({ state: "hidden" });
  }

  async press(...keys: string[]): Promise<void> {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /** An editor group, counted from 1 at the left; by default the active one. */
  group(number?: number): Locator {
    const groups = this.page.locator(`.editor-group-container${number ? "" : ".active"}`);
    return groups.nth((number ?? 1) - 1);
  }

  editor(group?: number): Locator {
    return this.group(group).locator(".editor-instance .monaco-editor[data-uri]:visible").last();
  }

  /** The exact text of the active editor, saved or not. It goes through the clipboard. */
  async editorText(): Promise<string> {
    await this.page.evaluate("navigator.clipboard.writeText('')");
    await this.press("Control+A", "Control+C", "Control+U");
    return eventually(async () => {
      const text = await this.page.evaluate<string>("navigator.clipboard.readText()");
      assert.ok(text, "nothing was copied");
      return text;
    });
  }

  /** The lines on screen as they are drawn, with inlay hints. */
  async visibleText(group?: number): Promise<string> {
    const lines = await this.drawnRows(this.editor(group).locator(".view-lines > .view-line"));
    return lines.map(({ text }) => text).join("\n");
  }

  /** The text of the lines that the extension has marked: as matching the other side, or as copying. */
  async matchingLines(group: number): Promise<string[]> {
    const editor = this.editor(group);
    const marked = editor.locator(".view-overlays > div:has([class*=TextEditorDecorationType])");
    const tops = (await this.drawnRows(marked)).map(({ top }) => top);
    const lines = await this.drawnRows(editor.locator(".view-lines > .view-line"));
    return lines.filter(({ top }) => tops.includes(top)).map(({ text }) => text.trim());
  }

  lens(title: string | RegExp): Locator {
    return this.page.locator(".codelens-decoration a", { hasText: title }).first();
  }

  statusItem(): Locator {
    return this.page.locator(".statusbar-item", { hasText: "MLIR Lens" });
  }

  notifications(): Locator {
    return this.page.locator(".notification-list-item-message:visible", { hasText: "MLIR Lens" });
  }

  notificationButton(label: string): Locator {
    return this.page.locator(".notification-list-item .monaco-button", { hasText: label });
  }

  /** The page inside the memory picture's panel. */
  webview(): FrameLocator {
    return this.page.frameLocator("iframe.webview.ready").frameLocator("#active-frame");
  }

  /** The cursor as the status bar has it. */
  async cursor(): Promise<[line: number, column: number]> {
    const text = await this.page.locator('[id="status.editor.selection"]').innerText(BRIEFLY);
    const [line = NaN, column = NaN] = text.match(/\d+/g)?.map(Number) ?? [];
    return [line, column];
  }

  /** The extension's output channel. */
  async log(): Promise<string> {
    const logs = path.join(this.server.home, "user-data-dir", "logs");
    const name = (await readdir(logs, { recursive: true })).find((file) => file.endsWith("MLIR Lens.log"));
    return name ? readFile(path.join(logs, name), "utf8") : "";
  }

  async changeSetting(key: string, value: unknown): Promise<void> {
    await this.server.changeSettings({ [key]: value });
  }

  settingField(key: string): Locator {
    return this.page.locator(`.settings-editor [data-key="${key}"] .setting-item-control input`);
  }

  async closeSettings(): Promise<void> {
    await this.page.locator(".monaco-modal-editor-block").click({ position: { x: 5, y: 200 } });
  }

  async switchTheme(theme: keyof typeof THEMES): Promise<void> {
    const [name, className] = THEMES[theme];
    await this.changeSetting("workbench.colorTheme", name);
    await this.page.locator(`.monaco-workbench.${className}`).waitFor();
  }

  async screenshot(file: string): Promise<void> {
    await this.page.screenshot({ path: file });
  }

  /** Leaves a picture of the window for a person to judge, in the folder that SNAPSHOTS names. */
  async snapshot(name: string): Promise<void> {
    if (process.env.SNAPSHOTS) await this.screenshot(path.join(process.env.SNAPSHOTS, `${name}.png`));
  }

  /** Tries again, since the box misses a command that appears late, and closes if it loses the focus. */
  private async quickOpen(query: string, label: string, onlyLook?: "only look"): Promise<void> {
    await eventually(async () => {
      await this.page.keyboard.press("F1");
      await this.page.locator(".quick-input-box input").fill(query, BRIEFLY);
      try {
        await this.quickPickRow(label).click({ ...BRIEFLY, trial: Boolean(onlyLook) });
      } catch (error) {
        await this.page.keyboard.press("Escape");
        throw error;
      }
    });
    if (onlyLook) await this.press("Escape");
    // Left where the list was, the mouse would raise hovers of its own.
    await this.page.mouse.move(0, 0);
  }

  private quickPickRow(label: string): Locator {
    return this.page.locator(".quick-input-list .monaco-list-row:visible", { hasText: label }).first();
  }

  /** The editor reuses rows, so their order in the page is not their order on screen. */
  private async drawnRows(rows: Locator): Promise<{ top: number; text: string }[]> {
    const drawn = await rows.evaluateAll((elements: { offsetTop: number; textContent: string }[]) =>
      elements.map((row) => ({ top: row.offsetTop, text: row.textContent })),
    );
    return drawn.map(({ top, text }) => ({ top, text: plain(text) })).sort((a, b) => a.top - b.top);
  }
}

/** The editor draws spaces as other kinds of space. */
function plain(text: string): string {
  return text.replace(/[\u00a0\u200a]/g, " ");
}
