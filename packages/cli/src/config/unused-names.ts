// Kafka starts whatever names its file holds. Those that it would not read are listed here, and left out.
import { allConfigs, ConfigError, findConfig, KAFKA_SYNONYMS, misspeltConfig } from "@tidemark/metadata";
import { serverConfigs } from "@tidemark/metadata";
import { BadInputError } from "@tidemark/runtime";
import { counted } from "@tidemark/wording";
import type { ServerFile } from "./server-file.ts";

/** Each is compared with every config's name, and no broker's file has so many. */
const MAX_UNKNOWN = 1000;
/** Every client's file has some of these, which tidemark's own clients take as options or do without. */
const OF_CLIENTS = /^(bootstrap\.servers|security\.protocol|sasl\.mechanisms?|(key|value)\.(de)?serializer)$/;

const isClients = (name: string): boolean => OF_CLIENTS.test(name) || findConfig(allConfigs, name) !== undefined;

function checkAreNames(path: string, file: ServerFile, unknown: readonly string[]): void {
  if (unknown.length > MAX_UNKNOWN) {
    throw new BadInputError(
      `${path} has ${unknown.length} unknown configs, so it is no broker's file. Check the path.`,
    );
  }
  // A line that is so close to a config's name is no secret.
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

function checkIsNoClients(file: ServerFile, ofClients: readonly string[]): void {
  if (file.isKafkas || ofClients.length === 0) return;
  const name = ofClients.find((one) => one === "acks") ?? ofClients[0]!;
  throw new ConfigError(
    name,
    `${file.placeOf(name)}${name} is a client's config, and --config takes a broker's file. ` +
      "Give a producer's or a consumer's configs with --set, as in --set acks=all.",
  );
}

/** Sorts out the names that are not to be checked as configs. A likely misspelling stays, and is refused by that check. */
export function findUnusedNames(path: string, file: ServerFile): { unused: Set<string>; notes: string[] } {
  const names = Object.keys(file.values);
  const unknown = names.filter((name) => !findConfig(serverConfigs, name));
  const ofClients = unknown.filter(isClients);
  checkIsNoClients(file, ofClients);
  const others = unknown.filter((name) => !isClients(name));
  checkAreNames(path, file, others);
  const foreign = others.filter((name) => !misspeltConfig(serverConfigs, name));
  const ofTopics = names.filter((name) => Object.hasOwn(KAFKA_SYNONYMS, name));
  const renamed = ofTopics.map((name) => `${name} (write ${KAFKA_SYNONYMS[name]![0]})`);
  const topicHeading = file.isKafkas
    ? "Not used, as Kafka ignores a topic's name for a config in a broker's file"
    : "These act here, but Kafka would ignore them in a broker's file";
  const lists: [string, readonly string[]][] = [
    ["Not used, as Apache Kafka has no such configs", foreign],
    ["Not used, as a broker ignores a client's configs (--set takes them)", ofClients],
    [topicHeading, renamed],
  ];
  return {
    unused: new Set([...foreign, ...ofClients, ...(file.isKafkas ? ofTopics : [])]),
    notes: lists.flatMap(([heading, listed]) => (listed.length > 0 ? `${heading}: ${listed.join(", ")}.` : [])),
  };
}
