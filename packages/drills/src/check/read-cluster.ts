// Everything that `check` asks of a cluster. Each request only reads.
import { KafkaError, type Admin, type BrokerDescription, type ConfigEntry } from "@tidemark/client";
import type { Reassignment, TopicDescription } from "@tidemark/client";
import { AUDITED_CONFIGS, type Config } from "./audit.ts";

// Kafka looks at a user's ACLs before it looks for a topic, so the answer for a name that nobody uses shows their reach.
const UNUSED_NAME = "tidemark-check.no-such-topic";

/** With its config, or with why that is unknown. One that may not be described has no partitions either. */
export type TopicFacts = TopicDescription & ({ readonly config: Config } | { readonly why: string });

export interface ClusterFacts {
  readonly brokers: readonly (BrokerDescription & { readonly up: boolean })[];
  readonly topics: readonly TopicFacts[];
  readonly moves: readonly Reassignment[];
  /** The user may describe only some topics, and Kafka does not list the others. */
  readonly partialView: boolean;
}

type Warn = (text: string) => void;

const values = (config: Record<string, ConfigEntry>): Config =>
  Object.fromEntries(Object.entries(config).map(([name, { value }]) => [name, value]));

/** The cluster's refusal as a value. */
const orRefusal = <T>(call: Promise<T>): Promise<T | KafkaError> =>
  call.catch((error: unknown) => (error instanceof KafkaError ? error : Promise.reject(error)));

const isForbidden = (answer: unknown): answer is KafkaError =>
  answer instanceof KafkaError && answer.code.endsWith("_AUTHORIZATION_FAILED");

/** On Kafka the lag time is a broker's config. A hosted cluster may not show it, and the rest is still worth having. */
async function brokerConfig(admin: Admin, brokers: readonly BrokerDescription[], warn: Warn): Promise<Config> {
  for (const { id } of brokers) {
    const config = await orRefusal(admin.describeConfig(id));
    if (!(config instanceof KafkaError)) return values(config);
    warn(config.message);
    if (isForbidden(config)) break;
  }
  return {};
}

/** On Kafka only the controller knows of them, and the topics can be checked while it is away. */
async function reassignments(admin: Admin, warn: Warn): Promise<Reassignment[] | undefined> {
  const moves = await orRefusal(admin.listReassignments());
  if (!(moves instanceof KafkaError)) return moves;
  warn(`${moves.message} A partition that is being moved will count its old and new replicas together.`);
  return undefined;
}

export async function readCluster(admin: Admin, only: string | undefined, warn: Warn): Promise<ClusterFacts> {
  // First, so that a failed login ends the run and is not taken for a missing right.
  const live = await admin.listBrokers();
  const earlier = await reassignments(admin, warn);
  const described = await orRefusal(admin.describeTopics(only === undefined ? undefined : [only]));
  const up = live.map((broker) => ({ ...broker, up: true }));
  if (described instanceof KafkaError) {
    if (only === undefined || !isForbidden(described)) throw described;
    const topics = [{ name: only, internal: false, partitions: [], why: described.message }];
    return { brokers: up, topics, moves: [], partialView: false };
  }
  // Asked on both sides, since a move may begin or end in between.
  const moves = earlier ? [...earlier, ...((await reassignments(admin, warn)) ?? [])] : [];

  const fenced = await orRefusal(admin.listFencedBrokers());
  const down = fenced instanceof KafkaError ? [] : fenced.filter(({ id }) => !live.some((one) => one.id === id));
  const ofBroker = await brokerConfig(admin, live, warn);
  const judged = [...AUDITED_CONFIGS, "replica.fetch.wait.max.ms", "eligible.leader.replicas.enable"];
  const defaults = Object.fromEntries(judged.map((name) => [name, ofBroker[name]]));
  const configs = await admin.describeTopicConfigs(
    described.map(({ name }) => name),
    AUDITED_CONFIGS,
  );
  const topics = described.map((topic): TopicFacts => {
    const config = configs.get(topic.name);
    if (config === undefined) return { ...topic, why: "The broker left its config out of the answer." };
    return config instanceof KafkaError
      ? { ...topic, why: config.message }
      : { ...topic, config: { ...defaults, ...values(config) } };
  });
  const partialView = only === undefined && isForbidden(await orRefusal(admin.describeTopics([UNUSED_NAME])));
  const brokers = [...up, ...down.map((broker) => ({ ...broker, up: false }))].sort((a, b) => a.id - b.id);
  return { brokers, topics, moves, partialView };
}
