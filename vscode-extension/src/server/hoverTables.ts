/** VS Code draws a hover's table with no room between its columns, and with the headings centred. */
export function spaceTables(markdown: string): string {
  return markdown
    .replace(/^\|(?:---\|)+$/gm, (rule) => rule.replaceAll("---", ":--"))
    .replace(/^\| .* \|$/gm, (row) => row.replace(/(?<=.) \|(?= )/g, "&emsp; |"));
}
