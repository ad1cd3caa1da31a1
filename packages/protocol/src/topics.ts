export const OFFSETS_TOPIC = "__consumer_offsets";
export const TRANSACTION_TOPIC = "__transaction_state";

/** Only coordinators write to the internal topics. */
export const isInternalTopic = (name: string): boolean => name === OFFSETS_TOPIC || name === TRANSACTION_TOPIC;

export interface TopicPartition {
  readonly topic: string;
  readonly partition: number;
}

/** A topic as a request names it. Newer versions give only its id, and older ones only its name. */
export interface TopicNameOrId {
  readonly name: string;
  readonly id: string;
}

/** Kafka's name for a partition, and for its folder. */
export const partitionName = ({ topic, partition }: TopicPartition): string => `${topic}-${partition}`;

/** Why Kafka would refuse this name, if it would. A legal name cannot leave the data folder. */
export function topicNameProblem(name: string): string | undefined {
  if (/^[\w.-]{1,249}$/.test(name) && name !== "." && name !== "..") return undefined;
  const shown = JSON.stringify(name.length > 60 ? `${name.slice(0, 60)}…` : name);
  return `${shown} is not a legal topic name. Use 1 to 249 ASCII letters, digits, ".", "_" and "-".`;
}

/** Nests items by topic, as Kafka's requests and responses do. Topics keep their order of first appearance. */
export function groupByTopic<T extends { readonly topic: string }, P>(
  items: Iterable<T>,
  toPartition: (item: T) => P,
): { name: string; partitions: P[] }[] {
  const topics = new Map<string, { name: string; partitions: P[] }>();
  for (const item of items) {
    const topic = topics.get(item.topic);
    if (topic) topic.partitions.push(toPartition(item));
    else topics.set(item.topic, { name: item.topic, partitions: [toPartition(item)] });
  }
  return [...topics.values()];
}

/** Undoes `groupByTopic` where a partition is only its number. */
export function ungroup(topics: readonly { name: string; partitions: readonly number[] }[]): TopicPartition[] {
  return topics.flatMap(({ name, partitions }) => partitions.map((partition) => ({ topic: name, partition })));
}
