// Everything that `check` asks of a cluster. Each request only reads.
import { KafkaError, type Admin, type BrokerDescription } from "@tidemark/client";
import type { Reassignment, TopicDescription } from "@tidemark/client";
import { askBrokers, configsOf, type TopicConfigs } from "./read-configs.ts";
import { isForbidden, orKafkaError, type Warn } from "./kafka-errors.ts";

// Kafka checks a user's ACLs before it looks for a topic. So if Kafka forbids describing a name that nobody uses, the
// user's rights do not cover all topics.
const UNUSED_NAME = "tidemark-check.no-such-topic";

/**
 * A topic with its configs, or with the reason why they are unknown. If the user may not describe the topic, it has no
 * partitions either.
 */
type TopicFacts = TopicDescription & TopicConfigs;

export interface ClusterFacts {
  readonly brokers: readonly (BrokerDescription & { readonly up: boolean })[];
  readonly topics: readonly TopicFacts[];
  readonly moves: readonly Reassignment[];
  /** The user may describe only some topics, and Kafka does not list the others. */
  readonly partialView: boolean;
}

/** On Kafka only the controller knows of reassignments. If it does not answer, the check goes on without them. */
async function reassignments(admin: Admin, warn: Warn): Promise<Reassignment[] | undefined> {
  const moves = await orKafkaError(admin.listReassignments());
  if (!(moves instanceof KafkaError)) return moves;
  warn(`${moves.message} A partition that is being moved will count its old and new replicas together.`);
  return undefined;
}

export async function readCluster(admin: Admin, only: string | undefined, warn: Warn): Promise<ClusterFacts> {
  // This request comes first, so that a failed login ends the run and is not taken for a missing right.
  const live = await admin.listBrokers();
  const earlier = await reassignments(admin, warn);
  const described = await orKafkaError(admin.describeTopics(only === undefined ? undefined : [only]));
  const up = live.map((broker) => ({ ...broker, up: true }));
  if (described instanceof KafkaError) {
    if (only === undefined || !isForbidden(described)) throw described;
    const topics = [{ name: only, internal: false, partitions: [], why: described.message }];
    return { brokers: up, topics, moves: [], partialView: false };
  }
  // Reassignments are listed both before and after the topics, since one may begin or end in between.
  const moves = earlier ? [...earlier, ...((await reassignments(admin, warn)) ?? [])] : [];

  const fenced = await orKafkaError(admin.listFencedBrokers());
  const down = fenced instanceof KafkaError ? [] : fenced.filter(({ id }) => !live.some((one) => one.id === id));
  const names = described.map(({ name }) => name);
  const answers = await askBrokers(
    admin,
    live.map(({ id }) => id),
    names,
    warn,
  );
  const topics = described.map((topic): TopicFacts => ({ ...topic, ...configsOf(topic, answers) }));
  const partialView = only === undefined && isForbidden(await orKafkaError(admin.describeTopics([UNUSED_NAME])));
  const brokers = [...up, ...down.map((broker) => ({ ...broker, up: false }))].sort((a, b) => a.id - b.id);
  return { brokers, topics, moves, partialView };
}
