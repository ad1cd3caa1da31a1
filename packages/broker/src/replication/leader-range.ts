import type { Connection } from "@tidemark/client";
import { EARLIEST_TIMESTAMP, ErrorCode, LATEST_TIMESTAMP, ListOffsets } from "@tidemark/protocol";
import type { Follower } from "./follower.ts";

/** Asks a follower's leader where its log starts and ends. Undefined if the leader refuses to say. */
export async function askLeaderRange(
  connection: Connection,
  { epoch, partition: { id, context } }: Follower,
  timeoutMs: number,
): Promise<{ start: number; end: number } | undefined> {
  const ask = async (timestamp: number): Promise<number | undefined> => {
    const partitions = [{ index: id.partition, currentLeaderEpoch: epoch, timestamp }];
    const request = { replicaId: context.id, topics: [{ name: id.topic, partitions }] };
    const { topics } = await connection.request(ListOffsets, request, timeoutMs);
    const answer = topics[0]?.partitions[0];
    return answer?.errorCode === ErrorCode.NONE ? answer.offset : undefined;
  };
  const [start, end] = await Promise.all([ask(EARLIEST_TIMESTAMP), ask(LATEST_TIMESTAMP)]);
  return start === undefined || end === undefined ? undefined : { start, end };
}
