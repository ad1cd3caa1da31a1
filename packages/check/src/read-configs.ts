// A config that a topic does not set is the default of whichever broker leads it, so every broker is asked.
import { KafkaError, type Admin, type ConfigEntry, type TopicDescription } from "@tidemark/client";
import { topicConfigs } from "@tidemark/metadata";
import type { ConfigValues } from "./topic-audit.ts";
import { isForbidden, orKafkaError, type Warn } from "./kafka-errors.ts";

const [MIN_ISR, UNCLEAN] = ["min.insync.replicas", "unclean.leader.election.enable"] as const;
const OF_TOPICS = [MIN_ISR, UNCLEAN, "replica.lag.time.max.ms", "replica.truncation.policy"];
const OF_BROKERS = ["replica.lag.time.max.ms", "replica.fetch.wait.max.ms", "eligible.leader.replicas.enable"];

type Entries = Readonly<Record<string, ConfigEntry | undefined>>;

export type TopicConfigs =
  | {
      /** Each different set of configs that the topic's brokers give for it, the lowest min ISR first. */
      readonly configs: readonly ConfigValues[];
      /** True if the topic does not itself set whether unclean elections are allowed. */
      readonly inheritsUnclean: boolean;
    }
  | { readonly why: string };

interface BrokerAnswer {
  readonly id: number;
  readonly own: ConfigValues;
  readonly topics: ReadonlyMap<string, Entries | KafkaError> | KafkaError;
}

const valuesOf = (entries: Entries, names: readonly string[]): ConfigValues =>
  Object.fromEntries(names.flatMap((name) => (entries[name]?.value ? [[name, entries[name].value]] : [])));

/**
 * Asks each broker for the topics' configs and for its own, since on Kafka the lag time is a broker's config. A hosted
 * cluster may not show a broker's own configs. That only gives a warning, and the check goes on.
 */
export async function askBrokers(
  admin: Admin,
  ids: readonly number[],
  topics: readonly string[],
  warn: Warn,
): Promise<BrokerAnswer[]> {
  let isDenied = false;
  const ask = async (id: number): Promise<BrokerAnswer> => {
    const [own, answers] = await Promise.all([
      orKafkaError(admin.describeConfig(id)),
      orKafkaError(admin.describeTopicConfigs(topics, OF_TOPICS, id)),
    ]);
    if (!(own instanceof KafkaError)) return { id, own: valuesOf(own, OF_BROKERS), topics: answers };
    if (!(isDenied && isForbidden(own))) warn(own.message);
    isDenied ||= isForbidden(own);
    return { id, own: {}, topics: answers };
  };
  return Promise.all(ids.map(ask));
}

/** A broker's config entries for a topic, or the reason why it gave none that can be used. No value is ever assumed. */
function entriesIn({ id, topics }: BrokerAnswer, topic: string): Entries | string {
  if (topics instanceof KafkaError) return `Broker ${id} did not say what its defaults are. ${topics.message}`;
  const entries = topics.get(topic) ?? {};
  if (entries instanceof KafkaError) return entries.message;
  const lacking = [MIN_ISR, UNCLEAN].find((name) => topicConfigs[name].parse(entries[name]?.value ?? "") === undefined);
  return lacking ? `Broker ${id} did not return its ${lacking}.` : entries;
}

export function configsOf({ name, partitions }: TopicDescription, answers: readonly BrokerAnswer[]): TopicConfigs {
  const all = answers.map((answer) => ({ ...answer, entries: entriesIn(answer, name) }));
  const seen = all.filter((one): one is typeof one & { entries: Entries } => typeof one.entries !== "string");
  const isOwn = (config: string): boolean => seen.some(({ entries }) => entries[config]!.source === "topic");
  const failure = all.find(({ entries }) => typeof entries === "string")?.entries as string | undefined;
  // A config that the topic sets itself is the same on every broker, so one broker's answer is then enough.
  if (seen.length === 0 || (failure && !(isOwn(MIN_ISR) && isOwn(UNCLEAN))))
    return { why: failure ?? "No broker is up." };

  // Any broker may become the controller, which holds the elections, but only a replica's broker may lead.
  const unclean = String(seen.some(({ entries }) => entries[UNCLEAN]!.value!.toLowerCase() === "true"));
  const replicas = new Set(partitions.flatMap((one) => one.replicas));
  const holders = seen.filter(({ id }) => replicas.has(id));
  const configs = (holders.length > 0 ? holders : seen)
    .map(({ own, entries }): ConfigValues => ({ ...own, ...valuesOf(entries, OF_TOPICS), [UNCLEAN]: unclean }))
    .sort((a, b) => Number(a[MIN_ISR]) - Number(b[MIN_ISR]));
  const distinct = new Map(configs.map((config) => [JSON.stringify(config), config]));
  return { configs: [...distinct.values()], inheritsUnclean: !isOwn(UNCLEAN) };
}
