/** Runs inside the memory picture's page: draws what it is sent and reports clicks. */

import type { FromPage, ToPage } from "../views/pictureMessages";

declare function acquireVsCodeApi(): { postMessage(message: FromPage): void };

const panel = acquireVsCodeApi();
const note = document.getElementById("note") as HTMLElement;
const picture = document.getElementById("picture") as HTMLElement;

window.addEventListener("message", ({ data }: MessageEvent<ToPage>) => {
  document.body.classList.toggle("failed", "error" in data);
  if ("error" in data) {
    note.textContent = picture.hasChildNodes() ? `Out of date: ${data.error}` : data.error;
  } else {
    // An edit keeps the reader's place, and another function starts at its top.
    if (data.title !== document.title) picture.scrollTo(0, 0);
    document.title = data.title;
    note.textContent = "Click a bar or a mark to go to its op.";
    picture.replaceChildren(new DOMParser().parseFromString(data.svg, "image/svg+xml").documentElement);
  }
});

picture.addEventListener("click", ({ target }) => {
  const op = (target as Element).closest<SVGElement>("[data-line]");
  if (op) {
    panel.postMessage({ kind: "reveal", line: Number(op.dataset.line), column: Number(op.dataset.column) });
  }
});

panel.postMessage({ kind: "ready" });
