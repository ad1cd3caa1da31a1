import { closeSync, openSync, readSync } from "node:fs";
import { parseLines, type Pair } from "dot-properties";
import { checkSettings, ConfigError, serverConfigs, type Settings } from "@tidemark/protocol";
import { BadInputError } from "@tidemark/runtime";
import { parseSettings } from "./options.ts";

const MAX_FILE_BYTES = 1 << 20;

/** What a server.properties from Kafka says about the node itself. */
const OPTION_FOR = new Map([
  ["broker.id", "id"],
  ["node.id", "id"],
  ["log.dir", "dir"],
  ["log.dirs", "dir"],
  ["listeners", "listen"],
  ["advertised.listeners", "advertise"],
  ["controller.quorum.voters", "controller"],
  ["controller.quorum.bootstrap.servers", "controller"],
]);

function readSmallFile(path: string): string {
  const bytes = Buffer.allocUnsafe(MAX_FILE_BYTES + 1);
  let size: number;
  try {
    const fd = openSync(path, "r");
    size = readSync(fd, bytes);
    closeSync(fd);
  } catch (error) {
    throw new BadInputError(`Cannot read ${path} (${(error as NodeJS.ErrnoException).code}). Check the path.`);
  }
  if (size > MAX_FILE_BYTES) throw new BadInputError(`${path} is larger than 1 MiB. Check the path.`);
  return new TextDecoder().decode(bytes.subarray(0, size));
}

/** Reads a Java properties file, as Kafka does. A mistake names its line. */
export function readProperties(path: string): Settings {
  const text = readSmallFile(path);
  const settings: Record<string, string> = {};
  for (const line of parseLines(text, true).filter(({ type }) => type === "PAIR") as Required<Pair>[]) {
    try {
      Object.assign(settings, checkSettings(serverConfigs, { [line.key]: line.value }));
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      const option = OPTION_FOR.get(line.key);
      const problem = option ? `tidemark takes ${line.key} as the option --${option}. Remove the line.` : error.message;
      throw new BadInputError(`${path}:${text.slice(0, line.range[0]).split(/\r\n?|\n/).length}: ${problem}`);
    }
  }
  return settings;
}

/** The settings and the token of a standalone controller or broker. `--set` wins over `--config`. */
export function readServerOptions(argv: { config?: string; set?: string[]; tokenFile?: string }): {
  settings: Settings;
  token: string | undefined;
} {
  const fromFile = argv.config === undefined ? {} : readProperties(argv.config);
  const token = argv.tokenFile === undefined ? process.env["TIDEMARK_TOKEN"] : readSmallFile(argv.tokenFile);
  if (argv.tokenFile !== undefined && !token?.trim()) throw new BadInputError(`${argv.tokenFile} holds no token.`);
  if (/[^ -~]/.test(token?.trim() ?? "")) throw new BadInputError("The token must be one line of printable ASCII.");
  return { settings: { ...fromFile, ...parseSettings(serverConfigs, argv.set) }, token: token?.trim() || undefined };
}
