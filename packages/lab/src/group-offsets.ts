import { Admin, ConnectionError, KafkaError } from "@tidemark/client";
import { OFFSETS_TOPIC, partitionName } from "@tidemark/protocol";
import type { Cluster } from "./cluster.ts";
import type { GroupOffset } from "./status.ts";
import type { PartitionSurvey } from "./survey.ts";

const TIMEOUT_MS = 2000;

/** Where each group stands in `partitions`. Null if a coordinator does not answer soon. */
export async function surveyGroups(
  cluster: Cluster,
  partitions: readonly PartitionSurvey[],
): Promise<GroupOffset[] | null> {
  // Asking for a coordinator would create the offsets topic.
  if (!partitions.some(({ topic }) => topic === OFFSETS_TOPIC)) return [];
  // Nobody lists the groups of an offline partition, and they would silently be missing.
  if (partitions.some((one) => one.topic === OFFSETS_TOPIC && one.leader === null)) return null;
  const highWatermarks = new Map(
    partitions.map((one) => [partitionName(one), one.logs.find(({ broker }) => broker === one.leader)?.highWatermark]),
  );
  const admin = new Admin(cluster.env, {
    bootstrapServers: cluster.bootstrapServers,
    "default.api.timeout.ms": TIMEOUT_MS,
  });
  const offsetsOf = async (group: string): Promise<GroupOffset[]> =>
    (await admin.groupOffsets(group)).map(({ topic, partition, offset }) => {
      const highWatermark = highWatermarks.get(partitionName({ topic, partition }));
      const lag = highWatermark === undefined ? null : highWatermark - offset;
      return { group, topic, partition, committedOffset: offset, lag };
    });
  try {
    return (await Promise.all((await admin.listGroups()).map(({ groupId }) => offsetsOf(groupId)))).flat();
  } catch (error) {
    if (error instanceof KafkaError || error instanceof ConnectionError) return null;
    throw error;
  } finally {
    await admin.close();
  }
}
