// Helpers for the admin requests that a broker passes on to the controller.
import { ErrorCode, groupByTopic, refusal, type Outcome, type TopicPartition } from "@tidemark/protocol";

/**
 * How long to wait for the controller. A client may ask for no wait at all, or for a longer one than its own request
 * lasts, and in both cases it should still get a real answer.
 */
export const controllerTimeout = (askedMs = Infinity): number => Math.min(Math.max(askedMs, 2000), 10_000);

/**
 * Handles the items of a request one after another. Once the controller has timed out, the remaining items fail without
 * waiting for it.
 */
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

/** Works like `inTurn`, but a topic that is named twice gets one refusal, since it is unclear which entry is meant. */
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
