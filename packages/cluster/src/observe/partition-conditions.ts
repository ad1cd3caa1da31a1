// The conditions on a partition that a drill's `until` and the library's both take.
import type { PartitionState } from "@tidemark/metadata";
import { partitionName, type TopicPartition } from "@tidemark/protocol";
import { BadInputError, ExplainedError } from "@tidemark/runtime";
import { idList } from "@tidemark/wording";
import { reachesController, type Cluster } from "../cluster.ts";
import { Observer } from "./observer.ts";

export type Bound = number | { readonly min?: number; readonly max?: number };
/** A bound on the leader's offset, or a bound for each broker that is named. */
export type OffsetBounds = Bound | Readonly<Record<string, Bound>>;

/** Every part that is given must hold at once. Lists match in any order. */
export interface PartitionCondition {
  readonly leader?: number | "any" | "none";
  readonly isr?: readonly number[] | "full";
  readonly elr?: readonly number[];
  readonly replicas?: readonly number[];
  readonly leo?: OffsetBounds;
  readonly hw?: OffsetBounds;
  readonly logStart?: OffsetBounds;
}

const PARTS = ["leader", "isr", "elr", "replicas", "leo", "hw", "logStart"];

const sameSet = (a: readonly number[], b: readonly number[]): boolean =>
  a.every((id) => b.includes(id)) && b.every((id) => a.includes(id));

export function isWithin(bound: Bound, actual: number | null | undefined): boolean {
  if (actual === null || actual === undefined) return false;
  return typeof bound === "number" ? actual === bound : actual >= (bound.min ?? 0) && actual <= (bound.max ?? Infinity);
}

/** The brokers that a condition on offsets concerns, each with its bound. */
export function boundsByBroker(offsets: OffsetBounds, leader: number): [broker: number, Bound][] {
  if (typeof offsets === "number" || "min" in offsets || "max" in offsets) return [[leader, offsets as Bound]];
  return Object.entries(offsets).map(([broker, bound]) => [Number(broker), bound as Bound]);
}

function stateHolds({ leader, isr, elr, replicas }: PartitionCondition, state: PartitionState): boolean {
  const leaderHolds = leader === "any" ? state.leader >= 0 : leader === (state.leader < 0 ? "none" : state.leader);
  return (
    (leader === undefined || leaderHolds) &&
    (!isr || sameSet(isr === "full" ? state.replicas : isr, state.isr)) &&
    (!elr || sameSet(elr, state.elr)) &&
    (!replicas || sameSet(replicas, state.replicas))
  );
}

/**
 * Waits for the leader to hear of what the controller has decided. Otherwise the caller's next write could reach the
 * leader before the new metadata does.
 */
async function newsObstacle(observer: Observer, state: PartitionState): Promise<string | undefined> {
  if (state.leader < 0 || !reachesController(observer.cluster, state.leader)) return undefined;
  if ((await observer.views(state.leader)) === undefined) return undefined;
  const view = await observer.view(state.leader, state);
  if (view?.leaderEpoch === state.leaderEpoch && sameSet(view.isr, state.isr)) return undefined;
  return `is as wanted in the controller's metadata, but broker ${state.leader} has not yet heard of that`;
}

async function offsetsObstacle(
  observer: Observer,
  state: PartitionState,
  { leo, logStart, hw }: PartitionCondition,
): Promise<string | undefined> {
  const highWatermark = async (broker: number): Promise<number | undefined> =>
    (await observer.view(broker, state))?.highWatermark ?? observer.probe.offset(broker, state, "latest");
  const measures = [
    ["LEO", leo, async (broker: number) => observer.files(broker, state).leo()],
    ["log start offset", logStart, async (broker: number) => observer.files(broker, state).logStartOffset],
    ["high watermark", hw, highWatermark],
  ] as const;
  for (const [name, offsets, measure] of measures) {
    for (const [broker, bound] of offsets === undefined ? [] : boundsByBroker(offsets, state.leader)) {
      if (broker < 0) return "has no leader";
      const actual = await measure(broker);
      if (!isWithin(bound, actual))
        return `has ${actual === undefined ? `no ${name}` : `the ${name} ${actual}`} on broker ${broker}`;
    }
  }
  return undefined;
}

/**
 * Returns undefined if the condition holds. Otherwise it returns the end of a sentence that begins with the partition's
 * name.
 */
export async function partitionObstacle(
  observer: Observer,
  state: PartitionState,
  wanted: PartitionCondition,
): Promise<string | undefined> {
  if (!stateHolds(wanted, state)) {
    const eligible = wanted.elr ? `, the ELR ${idList(state.elr)}` : "";
    const led = state.leader < 0 ? "no leader" : `the leader ${state.leader}`;
    return `has ${led}, the ISR ${idList(state.isr)}${eligible} and the replicas ${idList(state.replicas)}`;
  }
  const asksForState = (wanted.leader ?? wanted.isr ?? wanted.elr ?? wanted.replicas) !== undefined;
  return (asksForState && (await newsObstacle(observer, state))) || offsetsObstacle(observer, state, wanted);
}

/** Resolves once the condition holds. After the time-out it rejects, and says what it saw instead. */
export async function awaitPartition(
  cluster: Cluster,
  id: TopicPartition,
  condition: PartitionCondition,
  timeoutMs: number,
): Promise<void> {
  const unknown = Object.keys(condition).find((name) => !PARTS.includes(name));
  if (unknown) throw new BadInputError(`Unknown condition "${unknown}". Choose from ${PARTS.join(", ")}.`);
  const observer = new Observer(cluster);
  const obstacle = async (): Promise<string | undefined> => {
    const state = observer.image.partition(id.topic, id.partition);
    if (!state) return observer.controllerAnswers ? "it does not exist" : "the controller does not answer";
    const seen = await partitionObstacle(observer, state, { replicas: state.replicas, ...condition });
    if (seen === undefined || stateHolds(condition, state)) return seen && `it ${seen}`;
    const leader = state.leader < 0 ? "none" : state.leader;
    return `its leader is ${leader}, its ISR ${idList(state.isr)} and its replicas ${idList(state.replicas)}`;
  };
  const seen = await observer.until(obstacle, timeoutMs).finally(() => observer.close());
  if (seen === undefined) return;
  const wanted = JSON.stringify(condition);
  throw new ExplainedError(`${partitionName(id)} has not reached ${wanted} after ${timeoutMs} ms: ${seen}.`);
}
