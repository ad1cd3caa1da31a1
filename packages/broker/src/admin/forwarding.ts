import { ErrorCode, groupByTopic, refusal, type Outcome, type TopicPartition } from "@tidemark/protocol";

/** A client may ask for no wait at all, or for longer than its own request lasts. Either way it is owed an answer. */
export const controllerTimeout = (askedMs = Infinity): number => Math.min(Math.max(askedMs, 2000), 10_000);

/** Handles the items of a request in turn. Once the controller has not answered, the rest do not wait for it too. */
export async function inTurn<Item>(
  items: readonly Item[],
  handle: (item: Item) => Outcome | Promise<Outcome>,
): Promise<(Item & Outcome)[]> {
  const results: (Item & Outcome)[] = [];
  let last: Outcome | undefined;
  for (const item of items) {
    if (last?.errorCode !== ErrorCode.REQUEST_TIMED_OUT) last = await handle(item);
    results.push({ ...item, ...last });
  }
  return results;
}

export function partitionOutcomes(
  results: readonly (Outcome & TopicPartition)[] = [],
): { name: string; partitions: (Outcome & { index: number })[] }[] {
  return groupByTopic(results, ({ partition, errorCode, errorMessage }) => ({
    index: partition,
    errorCode,
    errorMessage,
  }));
}

/** As `inTurn`, but a topic that is named twice is refused, once: the request does not say which entry is meant. */
export function eachTopicInTurn<Topic extends { name: string | null; id?: string }>(
  topics: readonly Topic[],
  handle: (topic: Topic) => Outcome | Promise<Outcome>,
): Promise<(Topic & Outcome)[]> {
  const entries = new Map<string | undefined, Topic>();
  const repeated = new Set<Topic>();
  for (const topic of topics) {
    const first = entries.get(topic.name ?? topic.id);
    if (first) repeated.add(first);
    else entries.set(topic.name ?? topic.id, topic);
  }
  return inTurn([...entries.values()], (topic) =>
    repeated.has(topic) ? refusal("INVALID_REQUEST", "Duplicate topic name.") : handle(topic),
  );
}
