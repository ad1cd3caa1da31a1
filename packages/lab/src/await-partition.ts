import { partitionName, type TopicPartition } from "@tidemark/protocol";
import { BadInputError, ExplainedError, FaultSwitch, sleep } from "@tidemark/runtime";
import type { Cluster } from "./cluster.ts";

const POLL_MS = 20;

/** Every part that is given must hold at once. Lists match in any order. */
export interface PartitionCondition {
  readonly leader?: number | "any" | "none";
  readonly isr?: readonly number[];
  readonly replicas?: readonly number[];
  /** The leader's log end offset and high watermark. */
  readonly leo?: number;
  readonly hw?: number;
}

const PARTS = ["leader", "isr", "replicas", "leo", "hw"];
const sorted = (ids: readonly number[]): string => ids.toSorted((a, b) => a - b).join(", ");

/** What stands in the way, or undefined if the condition holds. */
async function obstacle(cluster: Cluster, id: TopicPartition, wanted: PartitionCondition): Promise<string | undefined> {
  const metadata = await cluster.metadata();
  const state = metadata?.partition(id.topic, id.partition);
  if (!state) return metadata ? "it does not exist" : "the controller does not answer";
  const leader = state.leader < 0 ? "none" : state.leader;
  const holds =
    (wanted.leader === "any" ? leader !== "none" : (wanted.leader ?? leader) === leader) &&
    sorted(wanted.isr ?? state.isr) === sorted(state.isr) &&
    sorted(wanted.replicas ?? state.replicas) === sorted(state.replicas);
  if (!holds)
    return `its leader is ${leader}, its ISR [${sorted(state.isr)}] and its replicas [${sorted(state.replicas)}]`;

  const views = leader === "none" ? undefined : await cluster.replicas(leader);
  const view = views?.find((one) => partitionName(one) === partitionName(id));
  // The caller's next write would race with the news on its way from the controller to the leader.
  const canHear = views !== undefined && !new FaultSwitch(state.leader, cluster.faults()).isCut("controller");
  if (canHear && (view?.leaderEpoch !== state.leaderEpoch || sorted(view.isr) !== sorted(state.isr))) {
    return `broker ${leader} has not heard of the change`;
  }
  if ((wanted.leo ?? view?.leo) === view?.leo && (wanted.hw ?? view?.highWatermark) === view?.highWatermark) {
    return undefined;
  }
  return view ? `its LEO is ${view.leo} and its high watermark ${view.highWatermark}` : "no leader answers";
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
  const { clock } = cluster.env;
  const deadline = clock.monotonic() + timeoutMs;
  for (let seen; (seen = await obstacle(cluster, id, condition)); await sleep(clock, POLL_MS)) {
    if (clock.monotonic() < deadline) continue;
    throw new ExplainedError(
      `${partitionName(id)} has not reached ${JSON.stringify(condition)} after ${timeoutMs} ms: ${seen}.`,
    );
  }
}
