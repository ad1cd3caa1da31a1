import { hasFaults, runAction } from "@tidemark/cluster";
import type { PartitionState } from "@tidemark/metadata";
import { partitionName } from "@tidemark/protocol";
import { flow } from "../language/step.ts";
import type { DrillWatch } from "./drill-watch.ts";
import type { TopicUnderTest } from "../topics/topic-under-test.ts";

const SLACK_MS = 20_000;

/** Ends every fault and brings every node back, in a fixed order, so that no election hangs on a race. */
export async function mend(watch: DrillWatch): Promise<void> {
  await mendOnce(watch);
  // A paused broker meets its full disk only when it goes on, and halts then.
  if (watch.cluster.brokerIds.some((id) => watch.cluster.state(id) === "down")) await mendOnce(watch);
}

async function mendOnce(watch: DrillWatch): Promise<void> {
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
  return isr.length < replicas.length ? `${partitionName(partition)} has the ISR ${flow(isr)}` : undefined;
}

async function logObstacle(watch: DrillWatch, state: PartitionState): Promise<string | undefined> {
  const leos = state.replicas.map((broker) => watch.files(broker, state).leo());
  if (leos.some((leo) => leo !== leos[0])) return `${partitionName(state)} has the LEOs ${flow(leos)}`;
  for (const broker of state.replicas) {
    const view = await watch.view(broker, state);
    if (view && (view.highWatermark !== leos[0] || view.leaderEpoch !== state.leaderEpoch)) {
      return `${partitionName(state)} has the LEO ${leos[0]}, and on broker ${broker} the high watermark ${view.highWatermark} in epoch ${view.leaderEpoch}`;
    }
  }
  return undefined;
}

/**
 * Waits until every ISR is full and, unless `writing`, until all LEOs and high watermarks are equal. Returns what
 * stands in the way if that does not come about.
 */
export function settle(
  watch: DrillWatch,
  topics: readonly TopicUnderTest[],
  writing = false,
): Promise<string | undefined> {
  const records = topics.reduce((sum, { writer }) => sum + writer.ledger.size, 0);
  return watch.until(
    async () => {
      for (const state of topics.flatMap((topic) => topic.partitions)) {
        const obstacle = isrObstacle(state) ?? (writing ? undefined : await logObstacle(watch, state));
        if (obstacle) return obstacle;
      }
      return undefined;
    },
    watch.sessionTimeoutMs + watch.fetchWaitMs + SLACK_MS + records / 50,
  );
}
