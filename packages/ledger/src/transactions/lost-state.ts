// A coordinator ends only the transactions that it finds in __transaction_state. If that log loses a transaction, no
// coordinator ends it as its producer asked. This file finds out from the events whether that has happened.
import type { MarkerInLog } from "@tidemark/cluster";
import type { ClusterEvent, EventOf } from "@tidemark/metadata";
import { offsetsPartitionOf, TRANSACTION_TOPIC, type TopicPartition } from "@tidemark/protocol";

type StateEvent = EventOf<"transaction-changed" | "transaction-loaded">;

export interface LostState {
  /** The broker that became the coordinator without knowing of the transaction. */
  readonly broker: number;
  /** The last state of the transaction that the whole ISR of __transaction_state had held. */
  readonly state: StateEvent["state"];
  /** How that broker's replica lost the state, if an event shows it. */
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
 * Follows the state of a write's transaction from coordinator to coordinator. A new coordinator emits an event for each
 * transaction that it loads. If it emits none for this transaction, or knows less of it than the last coordinator did,
 * then the state was lost.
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

  /** The brokers that have become the coordinator since `known`, and have not shown that they know the transaction. */
  let successors: EventOf<"became-leader">[] = [];
  for (const event of events.slice(start + 1)) {
    if (event.kind === "became-leader" && isAtHome(event)) successors.push(event);
    if (!isStateEvent(event) || event.transactionalId !== known.transactionalId) continue;
    const isSameOrLater = coversWrite(event) && (known.state === "Ongoing" || event.state === known.state);
    if (event.kind === "transaction-loaded" ? !isSameOrLater : successors.length > 0 || !isSameOrLater) break;
    [known, successors] = [event, []];
  }
  // A transaction whose markers are written is complete. A new coordinator emits no event for it, and has lost nothing.
  const isCarriedOut = known.state === (write.marker?.type === "commit" ? "PrepareCommit" : "PrepareAbort");
  if (successors.length === 0 || (write.marker && isCarriedOut)) return undefined;

  const drops = events.filter((event) => event.kind === "records-dropped").filter(isAtHome);
  for (const { node, time } of successors) {
    const drop = drops.findLast((one) => one.broker === node && one.time >= known.time && one.time <= time);
    if (drop) return { broker: drop.broker, state: known.state, how: drop.cause };
  }
  return { broker: successors[0]!.node as number, state: known.state, how: "unknown" };
}
