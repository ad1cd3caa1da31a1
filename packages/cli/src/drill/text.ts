const WIDTH = Math.min(process.stdout.columns || 120, 120);

export const number = (value: number): string => value.toLocaleString("en-US");
export const seconds = (ms: number): string => `${(ms / 1000).toFixed(1)} s`;

/** Keeps control characters in people's data from reaching the terminal. */
export const printable = (text: string): string =>
  text.replace(/\p{Cc}/gu, (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, "0")}`);

export function paragraph(text: string, indent = ""): string {
  const line = new RegExp(`\\S.{0,${Math.max(WIDTH - indent.length, 40) - 1}}(?=\\s|$)|\\S+`, "g");
  return (printable(text.replace(/\s+/g, " ")).match(line) ?? []).map((part) => indent + part).join("\n");
}

/** Left-aligned columns with no borders. */
export function columns(rows: readonly (readonly string[])[], indent = ""): string {
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, index) => (widths[index] = Math.max(widths[index] ?? 0, cell.length)));
  return rows
    .map((row) => (indent + row.map((cell, index) => cell.padEnd(widths[index]!)).join("   ")).trimEnd())
    .join("\n");
}
