import { getBorderCharacters, table } from "table";
import wrapAnsi from "wrap-ansi";

const WIDTH = Math.min(process.stdout.columns || 120, 120);

export const number = (value: number): string => value.toLocaleString("en-US");

/** Keeps control characters in people's data from reaching the terminal. */
export const printable = (text: string): string =>
  text.replace(/\p{Cc}/gu, (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, "0")}`);

const indented = (text: string, indent: string): string => text.replace(/^/gm, indent);

export function paragraph(text: string, indent = ""): string {
  const words = printable(text.replace(/\s+/g, " "));
  return indented(wrapAnsi(words, Math.max(WIDTH - indent.length, 40)), indent);
}

/** Lays rows out in left-aligned columns, with no borders. */
export function columns(rows: readonly (readonly (string | number)[])[], indent = ""): string {
  const length = rows.reduce((longest, row) => Math.max(longest, row.length), 0);
  const drawn = table(
    rows.map((row) => Array.from({ length }, (_, column) => printable(String(row[column] ?? "")))),
    {
      border: getBorderCharacters("void"),
      columnDefault: { paddingLeft: 0, paddingRight: 2 },
      drawHorizontalLine: () => false,
    },
  );
  return indented(drawn.trimEnd(), indent).replace(/ +$/gm, "");
}
