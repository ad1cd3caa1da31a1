// Holds the manual's command lines against the real parser. No command is run here, so one may name any host.
import { expect, vi } from "vitest";
import { COMMANDS, parseCommandLine } from "@tidemark/cli/node";
import { builtInDrillNames } from "@tidemark/drills/node";
import { allConfigs, checkSettings } from "@tidemark/metadata";
import manifest from "../../../package.json" with { type: "json" };
import { commandsIn } from "./pages.ts";

/** The manual also shows these programs, whose arguments are not checked. Any other program fails the test. */
const OTHER_PROGRAMS = "cd echo etcd git kafka-transactions.sh kcat node npx openssl printf seq umask".split(" ");

export const commandNamed = (name: string) => COMMANDS.find(({ usage }) => usage.split(" ")[0] === name);

async function checkArguments(words: string[]): Promise<void> {
  // The parser prints the answer to --help.
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  await parseCommandLine(words).finally(() => log.mockRestore());
  const pairs = words.filter((word, at) => words[at - 1] === "--set" && word.includes("."));
  checkSettings(allConfigs, Object.fromEntries(pairs.map((pair) => pair.split("="))));
  if (words[0] === "drill" && /^[a-z][a-z-]*$/.test(words[1] ?? "")) expect(builtInDrillNames()).toContain(words[1]);
}

export async function checkShell(shell: string): Promise<void> {
  for (const [program, ...words] of commandsIn(shell)) {
    if (program === "tidemark") await checkArguments(words);
    else if (program !== "npm") expect(OTHER_PROGRAMS, "a program that this test knows").toContain(program);
    else if (words[0] === "start" && words.includes("--")) await checkArguments(words.slice(words.indexOf("--") + 1));
    else if (words[0] === "run")
      expect(manifest.scripts).toHaveProperty([words.slice(1).find((word) => word[0] !== "-")]);
  }
}

/**
 * A sentence may name a command alone, leave out a value or a required option, or put a word in capitals in a value's
 * place. This fills those gaps, so that the parser can judge the rest.
 */
export async function checkMention(mention: string): Promise<void> {
  const [name, ...words] = commandsIn(mention.replace(/^tidemark /, "").replace(/^COMMAND\b/, "up"))[0];
  const options = commandNamed(name)?.options;
  if (options && words.length === 0) return;
  const anyValue = (flag = "") => String(options?.[flag.slice(2)]?.choices?.[0] ?? 1);
  const filled = words.flatMap((word, at) => {
    if (/^[A-Z]+$/.test(word)) return anyValue(words[at - 1]);
    const lacksValue = options?.[word.slice(2)]?.requiresArg && (words[at + 1] ?? "--").startsWith("--");
    return lacksValue ? [word, anyValue(word)] : word;
  });
  const required = Object.keys(options ?? {}).filter((option) => options[option].demandOption);
  const missing = required.map((option) => `--${option}`).filter((flag) => !words.includes(flag));
  await checkArguments([name, ...filled, ...missing.flatMap((flag) => [flag, anyValue(flag)])]);
}

export const isFlag = (flag: string): boolean =>
  ["--help", "--version"].includes(flag) || COMMANDS.some(({ options }) => flag.replace(/^--(no-)?/, "") in options);
