// Kafka ignores the names in its file that it does not know. tidemark leaves those names out too, and tells the user.
import { allConfigs, ConfigError, findConfig, KAFKA_SYNONYMS, misspeltConfig } from "@tidemark/metadata";
import { serverConfigs } from "@tidemark/metadata";
import { BadInputError } from "@tidemark/runtime";
import { counted } from "@tidemark/wording";
import type { ServerFile } from "./server-file.ts";

/** Each unknown name is compared with every config's name, which takes time. No real broker's file has this many. */
const MAX_UNKNOWN = 1000;
/**
 * These names show that a file is a client's. They are not among the configs of tidemark's own clients, which take them
 * as options or do without them.
 */
const CLIENT_ONLY_NAMES = /^(bootstrap\.servers|security\.protocol|sasl\.mechanisms?|(key|value)\.(de)?serializer)$/;

const isClientConfig = (name: string): boolean =>
  CLIENT_ONLY_NAMES.test(name) || findConfig(allConfigs, name) !== undefined;

function checkAreNames(path: string, file: ServerFile, unknown: readonly string[]): void {
  if (unknown.length > MAX_UNKNOWN) {
    throw new BadInputError(
      `${path} has ${unknown.length} unknown configs, so it cannot be a broker's file. Check the path.`,
    );
  }
  // A line that is nearly a config's name is a misspelling and not a secret, so it may be printed.
  const strays = unknown.filter(
    (name) => !file.looksLikeName(name) && !(name.length > 10 && misspeltConfig(serverConfigs, name)),
  );
  if (strays.length === 0) return;
  const more = strays.length > 1 ? `, nor do ${counted(strays.length - 1, "other")}` : "";
  throw new BadInputError(
    `${file.placeOf(strays[0]!)}This line holds no config${more}. If it belongs to a key or a password, end the line ` +
      "before it with a backslash. A Compose or Strimzi file needs a name that ends in .yml or .yaml.",
  );
}

function checkIsNotClientFile(file: ServerFile, ofClients: readonly string[]): void {
  if (file.isReadByKafka || ofClients.length === 0) return;
  const name = ofClients.find((one) => one === "acks") ?? ofClients[0]!;
  throw new ConfigError(
    name,
    `${file.placeOf(name)}${name} is a client's config, and --config takes a broker's file. ` +
      "Give a producer's or a consumer's configs with --set, as in --set acks=all.",
  );
}

/**
 * Finds the names to leave out. A likely misspelling of a config is not left out, so that `checkSettings` refuses it.
 */
export function findUnusedNames(path: string, file: ServerFile): { unused: Set<string>; notes: string[] } {
  const names = Object.keys(file.values);
  const unknown = names.filter((name) => !findConfig(serverConfigs, name));
  const ofClients = unknown.filter(isClientConfig);
  checkIsNotClientFile(file, ofClients);
  const others = unknown.filter((name) => !isClientConfig(name));
  checkAreNames(path, file, others);
  const foreign = others.filter((name) => !misspeltConfig(serverConfigs, name));
  const ofTopics = names.filter((name) => Object.hasOwn(KAFKA_SYNONYMS, name));
  const renamed = ofTopics.map((name) => `${name} (write ${KAFKA_SYNONYMS[name]![0]})`);
  const topicHeading = file.isReadByKafka
    ? "Not used, as Kafka ignores a topic's name for a config in a broker's file"
    : "These act here, but Kafka would ignore them in a broker's file";
  const lists: [string, readonly string[]][] = [
    ["Not used, as Apache Kafka has no such configs", foreign],
    ["Not used, as a broker ignores a client's configs (--set takes them)", ofClients],
    [topicHeading, renamed],
  ];
  return {
    unused: new Set([...foreign, ...ofClients, ...(file.isReadByKafka ? ofTopics : [])]),
    notes: lists.flatMap(([heading, listed]) => (listed.length > 0 ? `${heading}: ${listed.join(", ")}.` : [])),
  };
}
