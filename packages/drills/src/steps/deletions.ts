// The steps that delete records, or a whole topic.
import type { Admin } from "@tidemark/client";
import { isWhole, replicaSource } from "@tidemark/cluster";
import { partitionName } from "@tidemark/protocol";
import { ExplainedError } from "@tidemark/runtime";
import type { DeleteArgs } from "../language/step.ts";
import type { Load } from "../load/load.ts";
import type { DrillWatch } from "../runner/drill-watch.ts";
import { untilReplicasAgree } from "../runner/settle.ts";

const REMOVAL_MS = 30_000;

export async function deleteRecords(admin: Admin, { topic }: Load, { before, partition }: DeleteArgs): Promise<void> {
  const chosen = topic.partitions.filter((state) => partition === "all" || state.partition === partition);
  const offset = before === "all" ? ("latest" as const) : before;
  await admin.deleteRecords(chosen.map(({ partition }) => ({ topic: topic.name, partition, offset })));
}

/**
 * Deletes a topic, and creates it again with the same replicas and config. The new topic's offsets and epochs start at
 * 0, so nothing in a file tells its records from the old topic's. The ledger must therefore finish judging the old
 * topic first, which it can do only while no write and no fault is under way.
 */
export async function deleteTopic(watch: DrillWatch, admin: Admin, load: Load): Promise<void> {
  const [{ cluster }, { topic }] = [watch, load];
  const demand = (obstacle: string | false | undefined): void => {
    if (obstacle)
      throw new ExplainedError(`A drill deletes a topic only while the cluster is at rest, and ${obstacle}.`);
  };
  demand(!isWhole(cluster) && "a node is not running or a fault is active. Put heal, start or resume before this step");
  demand(load.flowing && "records are being written. Stop the traffic before this step");
  const isPending = (): boolean => topic.writer.ledger.count("pending") > 0;
  demand(await watch.until(() => (isPending() ? "writes wait for an answer" : undefined), 2 * load.deliveryTimeoutMs));
  demand(await untilReplicasAgree(watch, [topic]));
  demand((await topic.readToEnd()).length > 0 && "a partition cannot be read");

  const { partitions, settings: config } = watch.image.topics.get(topic.name)!;
  const [assignment, folders] = [partitions.map(({ replicas }) => replicas), new Set(partitions.map(partitionName))];
  await admin.deleteTopic(topic.name);
  const hasReplica = (broker: number): boolean => {
    const { disk, dir } = replicaSource(cluster, broker);
    return disk.list(dir).some((name) => folders.has(name));
  };
  demand(
    await watch.until(() => (cluster.brokerIds.some(hasReplica) ? "a broker keeps a replica" : undefined), REMOVAL_MS),
  );
  topic.topicDeleted(cluster.env.clock.now());
  await admin.createTopic(topic.name, { assignment, config });
  await watch.until(() => (topic.partitions.length === 0 ? "no topic" : undefined), REMOVAL_MS);
  await untilReplicasAgree(watch, [topic]);
}
