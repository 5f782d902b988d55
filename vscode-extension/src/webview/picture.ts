/** Runs inside the memory picture's page. The server draws each view, so that text keeps its size. */

import type { FromPage, Sight, ToPage } from "../views/pictureMessages";

interface State {
  subject?: string;
  sight?: Sight;
}

declare function acquireVsCodeApi(): {
  postMessage(message: FromPage): void;
  getState(): State | undefined;
  setState(state: State): void;
};

const HINT = "Drag to move, Ctrl+scroll to zoom. Click a buffer to go to its op.";
const FEWEST_STEPS = 4;

const panel = acquireVsCodeApi();
const element = (id: string) => document.getElementById(id) as HTMLElement;
const [note, picture] = [element("note"), element("picture")];
let { subject, sight = {} } = panel.getState() ?? {};
/** The steps that are drawn, or will be once the server has answered. They need not be whole numbers. */
let steps = { first: 0, count: 1, total: 1 };
let drag: { x: number; first: number; moved: boolean; inOverview: boolean } | undefined;

function look(next: Sight): void {
  sight = next;
  element("arena").ariaPressed = String(Boolean(sight.arena));
  panel.setState({ subject, sight });
  // A scroll bar may come and go, and must not change the width that is asked for.
  const room = { width: innerWidth - 16, height: picture.clientHeight };
  panel.postMessage({ kind: "look", view: { ...sight, ...room } });
}

function show(first: number, count: number): void {
  count = Math.min(Math.max(count, FEWEST_STEPS), steps.total);
  steps = { ...steps, count, first: Math.min(Math.max(first, 0), steps.total - count) };
  look({ ...sight, first: Math.round(steps.first), steps: Math.round(count) });
}

/** The step at `share` of the chart's width stays where it is. */
function zoom(factor: number, share = 0.5): void {
  const count = Math.min(Math.max(steps.count * factor, FEWEST_STEPS), steps.total);
  show(steps.first + (steps.count - count) * share, count);
}

/** How far from the left to the right of a part of the picture the mouse is, if it is over that. */
function shareOf(part: "chart" | "overview", { clientX, clientY }: MouseEvent): number | undefined {
  const box = picture.querySelector(`[data-${part}]`)?.getBoundingClientRect();
  const isOver = box && clientY >= box.top && clientY <= box.bottom && clientX >= box.left;
  return isOver ? Math.min((clientX - box.left) / box.width, 0.9999) : undefined;
}

function chartBox(): DOMRect {
  return picture.querySelector("[data-chart]")?.getBoundingClientRect() ?? picture.getBoundingClientRect();
}

window.addEventListener("message", ({ data }: MessageEvent<ToPage>) => {
  document.body.classList.toggle("failed", "error" in data);
  if ("error" in data) {
    note.textContent = picture.hasChildNodes() ? `Out of date: ${data.error}` : data.error;
    return;
  }
  // An edit keeps the reader's place, and another function starts at its peak.
  const isAnother = subject !== undefined && data.subject !== subject && Object.keys(sight).length > 0;
  subject = data.subject;
  if (isAnother) {
    look({});
    return;
  }
  const svg = new DOMParser().parseFromString(data.svg, "image/svg+xml").documentElement;
  const number = (name: string) => Number(svg.dataset[name]);
  const drawn = { first: number("first"), count: number("count"), total: number("total") };
  if (sight.first === undefined || drawn.total !== steps.total) steps = drawn;
  note.textContent = HINT;
  picture.replaceChildren(svg);
});

picture.addEventListener("pointerdown", (event) => {
  const inOverview = shareOf("overview", event) !== undefined;
  if (inOverview || shareOf("chart", event) !== undefined) {
    drag = { x: event.clientX, first: steps.first, moved: false, inOverview };
  }
});

window.addEventListener("pointermove", (event) => {
  if (drag && event.buttons) {
    const { left, width } = chartBox();
    drag.moved ||= Math.abs(event.clientX - drag.x) > 4;
    if (drag.inOverview) show(((event.clientX - left) / width) * steps.total - steps.count / 2, steps.count);
    else if (drag.moved) show(drag.first - ((event.clientX - drag.x) / width) * steps.count, steps.count);
  } else if (!document.body.classList.contains("failed")) {
    describe(event.target as Element);
  }
});

/** Names what is under the mouse at once, and lights up a buffer in both the chart and the list. */
function describe(target: Element): void {
  note.textContent = target.closest("g")?.querySelector("title")?.textContent ?? HINT;
  const buffer = target.closest<SVGElement>("[data-buffer]")?.dataset.buffer;
  for (const part of picture.querySelectorAll(".lit")) part.classList.remove("lit");
  for (const part of picture.querySelectorAll(`[data-buffer="${Number(buffer)}"]`)) part.classList.add("lit");
}

picture.addEventListener("pointerup", (event) => {
  const moved = drag?.moved;
  drag = undefined;
  if (moved || event.button !== 0) return;
  const op = (event.target as Element).closest<SVGElement>("[data-line]");
  const [inChart, inOverview] = [shareOf("chart", event), shareOf("overview", event)];
  if (op) {
    panel.postMessage({ kind: "reveal", line: Number(op.dataset.line), column: Number(op.dataset.column) });
  }
  if (inOverview !== undefined) {
    show(inOverview * steps.total - steps.count / 2, steps.count);
  } else if (inChart !== undefined) {
    sight = { ...sight, chosen: Math.round(steps.first) + Math.floor(inChart * Math.round(steps.count)) };
    show(steps.first, steps.count);
  }
});

picture.addEventListener(
  "wheel",
  (event) => {
    if (event.ctrlKey || event.metaKey) zoom(1.002 ** event.deltaY, shareOf("chart", event));
    else if (Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
    else show(steps.first + (event.deltaX / chartBox().width) * steps.count, steps.count);
    event.preventDefault();
  },
  { passive: false },
);

const BUTTONS = {
  in: () => zoom(0.5),
  out: () => zoom(2),
  all: () => show(0, steps.total),
  peak: () => look({ arena: sight.arena }),
  arena: () => look({ arena: !sight.arena }),
};
for (const [id, press] of Object.entries(BUTTONS)) element(id).addEventListener("click", press);

window.addEventListener("keydown", ({ key }) => {
  if (key === "+" || key === "-") zoom(key === "+" ? 0.5 : 2);
  if (key === "ArrowLeft") show(steps.first - steps.count / 4, steps.count);
  if (key === "ArrowRight") show(steps.first + steps.count / 4, steps.count);
});
window.addEventListener("resize", () => look(sight));

look(sight);
