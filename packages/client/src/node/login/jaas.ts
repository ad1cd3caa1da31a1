// Reads Java's `sasl.jaas.config`, which looks like: MODULE required username="..." password="...";
import { ConfigError } from "@tidemark/metadata";

interface JaasEntry {
  /** The login module's class, without its package. */
  readonly module: string;
  readonly options: ReadonlyMap<string, string>;
}

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`;
const VALUE = String.raw`${QUOTED}|[^\s"';=]+`;
const QUOTED_OR_COMMENT = new RegExp(String.raw`(${QUOTED})|//[^\r\n]*|/\*.*?(?:\*/|$)`, "gs");
const OPTION = String.raw`([\w.$-]+)\s*=\s*(${VALUE})`;
const ENTRY = new RegExp(String.raw`^([\w.$]+)\s+(?:required|requisite|sufficient|optional)\b(.*);$`, "is");
const ESCAPES: Readonly<Record<string, string>> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

/** Reads a quoted string as Java's StreamTokenizer does. */
function unquote(value: string): string {
  if (!/^["']/.test(value)) return value;
  return value
    .slice(1, -1)
    .replace(/\\([0-3][0-7]{2}|[0-7]{1,2}|.)/gs, (_, escaped: string) =>
      /^[0-7]/.test(escaped) ? String.fromCharCode(parseInt(escaped, 8)) : (ESCAPES[escaped] ?? escaped),
    );
}

export function parseJaas(text: string): JaasEntry {
  const withoutComments = text.replace(QUOTED_OR_COMMENT, (_, quoted?: string) => quoted ?? " ").trim();
  const [, name, body = ""] = ENTRY.exec(withoutComments) ?? [];
  const pairs = [...body.matchAll(new RegExp(String.raw`\s*${OPTION}`, "gsy"))];
  const read = pairs.reduce((length, [pair]) => length + pair.length, 0);
  if (name === undefined || body.slice(read).trim() !== "") {
    const form = 'MODULE required username="..." password="...";';
    const message = `sasl.jaas.config must have the form ${form} with its semicolon, and a backslash at the end of each line but the last.`;
    throw new ConfigError("sasl.jaas.config", message);
  }
  return { module: name.split(".").at(-1)!, options: new Map(pairs.map(([, key, value]) => [key!, unquote(value!)])) };
}
