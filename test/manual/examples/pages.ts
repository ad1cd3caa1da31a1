// Finds the code on the manual's pages. Nothing here depends on a page's name or on a mark in a page.
import { readdirSync, readFileSync } from "node:fs";

export const ROOT = new URL("../../../", import.meta.url);

export interface Example {
  readonly page: string;
  /** The page and the line, for the name of a test. */
  readonly where: string;
  /** The language of a fenced block, or "inline" for code between single backticks. */
  readonly language: string;
  readonly code: string;
}

export function examplesIn(page: string, text: string): Example[] {
  const code = /^( *)```(.*)\n([^]*?)^ *```|`([^`]+)`/gm;
  return [...text.matchAll(code)].map(({ 1: indent, 2: language = "inline", 3: block, 4: inline, index }) => ({
    page,
    where: `${page}:${text.slice(0, index).split("\n").length}`,
    language,
    code: inline?.replace(/\s+/g, " ") ?? block.replace(new RegExp(`^${indent}`, "gm"), ""),
  }));
}

const docs = readdirSync(new URL("docs", ROOT), { recursive: true, encoding: "utf8" }).filter((name) =>
  name.endsWith(".md"),
);

export const PAGES = ["README.md", ...docs.map((name) => `docs/${name}`)].map((page) => ({
  page,
  text: readFileSync(new URL(page, ROOT), "utf8"),
}));

const all = PAGES.flatMap(({ page, text }) => examplesIn(page, text));
export const BLOCKS = all.filter(({ language }) => language !== "inline");
export const INLINE = all.filter(({ language }) => language === "inline");

/** Splits shell text into commands, each a list of words. It runs nothing, and leaves out comments and redirections. */
export function commandsIn(shell: string): string[][] {
  const token = /#.*|((?:'[^']*'|"(?:\\.|[^"\\])*"|[<$]\([^)]*\)|[^\s'"|;&<>()])+)|([<>]+ *[^\s)]+)|[|;&()\n]/g;
  const commands: string[][] = [[]];
  for (const [, word, redirection] of shell.replaceAll("\\\n", " ").matchAll(token)) {
    if (word) commands.at(-1).push(word.replace(/'([^']*)'|"((?:\\.|[^"\\])*)"/g, "$1$2"));
    else if (!redirection) commands.push([]);
  }
  return commands.filter((words) => words.length > 0);
}
