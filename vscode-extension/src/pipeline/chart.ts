/** A small chart of the costs over the passes. It needs no script: each column is a link. */

import type { Entry, Figures } from "./protocol";

const SERIES: [keyof Figures, string][] = [
  ["allocations", "Allocations"],
  ["copies", "Copies"],
  ["peak_bytes", "Peak"],
];
const MOST_COLUMNS = 300;
const STYLE = `
  body { padding: 0 12px 8px 20px; }
  h2 { display: flex; justify-content: space-between; margin: 6px 0 2px; font: inherit; }
  h2 span { color: var(--vscode-descriptionForeground); }
  svg { display: block; width: 100%; height: 30px; }
  svg { border-bottom: 1px solid var(--vscode-descriptionForeground); }
  .bar { fill: var(--vscode-charts-blue); }
  .rise { fill: var(--vscode-charts-red); }
  .column { fill: transparent; }
  a:hover .column, a:focus .column { fill: var(--vscode-list-hoverBackground); }`;

function escaped(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** Of too many passes, those are left out that cost the same as the one before, and then every nth. */
export function columnsOf(entries: Entry[]): Entry[] {
  const known = entries.filter(({ figures }) => figures);
  if (known.length <= MOST_COLUMNS) return known;
  const changing = known.filter(({ costs }, index) => costs !== known[index - 1]?.costs);
  const stride = Math.ceil(changing.length / MOST_COLUMNS);
  return changing.filter((_, index) => (changing.length - 1 - index) % stride === 0);
}

function series(columns: Entry[], key: keyof Figures, title: string, link: (entry: Entry) => string): string {
  const values = columns.map(({ figures }) => figures?.[key] ?? 0);
  const shown = (index: number) =>
    key === "peak_bytes" ? columns[index]?.peak : values[index]?.toLocaleString();
  const most = Math.max(...values);
  const bars = columns.map((entry, index) => {
    const value = values[index] ?? 0;
    const height = most ? value / most : 0;
    const kind = value > (values[index - 1] ?? value) ? "rise" : "bar";
    const tip = escaped(`${entry.step + 1} ${entry.name} ${entry.symbol}: ${shown(index)}`);
    return `<a href="${link(entry)}"><title>${tip}</title>
      <rect class="column" x="${index}" width="1" height="1"/>
      <rect class="${kind}" x="${index + 0.08}" y="${1 - height}" width="0.84" height="${height}"/></a>`;
  });
  const range = `${shown(0)} → ${shown(values.length - 1)}`;
  const highest =
    most > Math.max(values[0] ?? 0, values.at(-1) ?? 0) ? `, up to ${shown(values.indexOf(most))}` : "";
  return `<h2>${title}<span>${escaped(range + highest)}</span></h2>
    <svg viewBox="0 0 ${columns.length} 1" preserveAspectRatio="none" aria-label="${title}">
      ${bars.join("")}
    </svg>`;
}

export function chartPage(entries: Entry[], nonce: string, link: (entry: Entry) => string): string {
  const columns = columnsOf(entries);
  const charts = columns.length ? SERIES.map(([key, title]) => series(columns, key, title, link)) : [];
  return `<!DOCTYPE html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'nonce-${nonce}'">
  <style nonce="${nonce}">${STYLE}</style>
  <title>Costs over the passes</title>
</head>
<body>${charts.join("") || "<p>No costs are known.</p>"}</body>
</html>`;
}
