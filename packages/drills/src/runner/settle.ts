import { hasFaults, runAction } from "@tidemark/cluster";
import type { PartitionState } from "@tidemark/metadata";
import { partitionName } from "@tidemark/protocol";
import { inlineYaml } from "../language/step.ts";
import type { DrillWatch } from "./drill-watch.ts";
import type { TopicUnderTest } from "../topics/topic-under-test.ts";

const SLACK_MS = 20_000;
/** A follower that catches up is given time to copy every record at this rate. */
const COPIED_PER_MS = 50;

/** Ends every fault and brings every node back, in a fixed order, so that no election depends on a race. */
export async function repairAll(watch: DrillWatch): Promise<void> {
  await repairOnce(watch);
  // A paused broker runs into its full disk only when it is resumed, and then halts. It needs a second round.
  if (watch.cluster.brokerIds.some((id) => watch.cluster.state(id) === "down")) await repairOnce(watch);
}

async function repairOnce(watch: DrillWatch): Promise<void> {
  const { cluster } = watch;
  const bringBack = async (node: number | "controller"): Promise<void> => {
    if (cluster.state(node) !== "up")
      await runAction(cluster, cluster.state(node) === "down" ? "start" : "resume", [node]);
  };
  if (hasFaults(cluster)) await runAction(cluster, "heal");
  await bringBack("controller");
  if (cluster.brokerIds.some((id) => cluster.state(id) === "down")) {
    const unfenced = (id: number): boolean => cluster.state(id) !== "up" && !watch.image.brokers.get(id)?.fenced;
    await watch.until(
      () => (cluster.brokerIds.some(unfenced) ? "unfenced" : undefined),
      watch.sessionTimeoutMs + SLACK_MS,
    );
  }
  for (const id of cluster.brokerIds) {
    await bringBack(id);
    const inactive = (): boolean => cluster.state(id) === "up" && !watch.image.isActive(id);
    await watch.until(() => (inactive() ? "fenced" : undefined), watch.sessionTimeoutMs + SLACK_MS);
  }
}

function isrObstacle({ leader, isr, replicas, ...partition }: PartitionState): string | undefined {
  if (leader < 0) return `${partitionName(partition)} has no leader`;
  return isr.length < replicas.length ? `${partitionName(partition)} has the ISR ${inlineYaml(isr)}` : undefined;
}

async function logObstacle(watch: DrillWatch, state: PartitionState): Promise<string | undefined> {
  const leos = state.replicas.map((broker) => watch.files(broker, state).leo());
  if (leos.some((leo) => leo !== leos[0])) return `${partitionName(state)} has the LEOs ${inlineYaml(leos)}`;
  for (const broker of state.replicas) {
    const view = await watch.view(broker, state);
    if (view && (view.highWatermark !== leos[0] || view.leaderEpoch !== state.leaderEpoch)) {
      return `${partitionName(state)} has the LEO ${leos[0]}, and on broker ${broker} the high watermark ${view.highWatermark} in epoch ${view.leaderEpoch}`;
    }
  }
  return undefined;
}

function untilEachPartition(
  watch: DrillWatch,
  topics: readonly TopicUnderTest[],
  obstacleOf: (state: PartitionState) => Promise<string | undefined> | string | undefined,
): Promise<string | undefined> {
  const records = topics.reduce((sum, { writer }) => sum + writer.ledger.size, 0);
  const firstObstacle = async (): Promise<string | undefined> => {
    for (const state of topics.flatMap((topic) => topic.partitions)) {
      const obstacle = await obstacleOf(state);
      if (obstacle) return obstacle;
    }
    return undefined;
  };
  return watch.until(firstObstacle, watch.sessionTimeoutMs + watch.fetchWaitMs + SLACK_MS + records / COPIED_PER_MS);
}

/** Waits until each partition has a leader and a full ISR. After a time-out it returns what stands in the way. */
export const untilIsrsAreFull = (watch: DrillWatch, topics: readonly TopicUnderTest[]): Promise<string | undefined> =>
  untilEachPartition(watch, topics, isrObstacle);

/** Like `untilIsrsAreFull`, but also waits for equal LEOs and high watermarks, so writing must have stopped. */
export const untilReplicasAgree = (watch: DrillWatch, topics: readonly TopicUnderTest[]): Promise<string | undefined> =>
  untilEachPartition(watch, topics, (state) => isrObstacle(state) ?? logObstacle(watch, state));
