// A coordinator ends only the transactions that its log tells it of. This finds one that it has forgotten.
import type { MarkerInLog } from "@tidemark/cluster";
import type { ClusterEvent, EventOf } from "@tidemark/metadata";
import { offsetsPartitionOf, TRANSACTION_TOPIC, type TopicPartition } from "@tidemark/protocol";

type StateEvent = EventOf<"transaction-changed" | "transaction-loaded">;

export interface LostState {
  /** The broker that went on to coordinate without it. */
  readonly broker: number;
  /** What the whole ISR of __transaction_state had held of the transaction. */
  readonly state: StateEvent["state"];
  /** How that broker's replica came to lack it, if an event shows that. */
  readonly how: EventOf<"records-dropped">["cause"] | "unknown";
}

interface Write extends TopicPartition {
  readonly producerId?: number | undefined;
  readonly answeredAt: number;
  /** The marker that decides the write in the surviving log. */
  readonly marker?: MarkerInLog | undefined;
}

const isStateEvent = (event: ClusterEvent): event is StateEvent =>
  event.kind === "transaction-changed" || event.kind === "transaction-loaded";

/**
 * Follows the state of a write's transaction from coordinator to coordinator. Each announces what it has loaded, so one
 * that announces nothing, or less than the last one knew, has lost it.
 */
export function lostStateOf(events: readonly ClusterEvent[], write: Write): LostState | undefined {
  const coversWrite = ({ producerId, partitions }: StateEvent): boolean =>
    producerId === write.producerId &&
    partitions.some(({ topic, partition }) => topic === write.topic && partition === write.partition);
  const start = events.findLastIndex(
    (event) => isStateEvent(event) && event.state === "Ongoing" && event.time <= write.answeredAt && coversWrite(event),
  );
  const created = events
    .filter((event) => event.kind === "topic-created")
    .find(({ topic }) => topic === TRANSACTION_TOPIC);
  if (start < 0 || created === undefined) return undefined;
  let known = events[start] as StateEvent;
  const home = offsetsPartitionOf(known.transactionalId, created.assignments.length);
  const isAtHome = (place: TopicPartition): boolean => place.topic === TRANSACTION_TOPIC && place.partition === home;

  /** Those that have begun to coordinate since, and have not shown that they know it. */
  let successors: EventOf<"became-leader">[] = [];
  for (const event of events.slice(start + 1)) {
    if (event.kind === "became-leader" && isAtHome(event)) successors.push(event);
    if (!isStateEvent(event) || event.transactionalId !== known.transactionalId) continue;
    const isSameOrLater = coversWrite(event) && (known.state === "Ongoing" || event.state === known.state);
    if (event.kind === "transaction-loaded" ? !isSameOrLater : successors.length > 0 || !isSameOrLater) break;
    [known, successors] = [event, []];
  }
  // Once its markers are written a transaction is complete, and no coordinator announces it.
  const isCarriedOut = known.state === (write.marker?.type === "commit" ? "PrepareCommit" : "PrepareAbort");
  if (successors.length === 0 || (write.marker && isCarriedOut)) return undefined;

  const drops = events.filter((event) => event.kind === "records-dropped").filter(isAtHome);
  for (const { node, time } of successors) {
    const drop = drops.findLast((one) => one.broker === node && one.time >= known.time && one.time <= time);
    if (drop) return { broker: drop.broker, state: known.state, how: drop.cause };
  }
  return { broker: successors[0]!.node as number, state: known.state, how: "unknown" };
}
