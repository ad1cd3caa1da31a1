// What an Apache Kafka broker holds, read from its memory, its log output and its files.
import { join } from "node:path";
import { NO_LEADER, offsetFileName, offsetsOfFiles, SEGMENT_SUFFIX, SegmentScanner } from "@tidemark/protocol";
import type { EventBody, ReplicaView } from "@tidemark/protocol";
import type { Disk } from "@tidemark/runtime";
import type { Flavour } from "./flavours.ts";
import type { Jvm } from "./jvm.ts";

type KafkaReplica = ReplicaView & { readonly recoveryPoint: number };
type Read = Omit<KafkaReplica, "broker" | "role" | "adding" | "epochs" | "followers">;

export async function readReplicas(jvm: Jvm, flavour: Flavour, broker: number): Promise<KafkaReplica[] | undefined> {
  const rows = await jvm.table<Read>(`${flavour.replicaManager}.onlinePartitionsIterator`, {
    topic: "topic",
    partition: "partitionId",
    leader: "leaderReplicaIdOpt",
    leaderEpoch: "getLeaderEpoch",
    replicas: "assignmentState.replicas",
    isr: "inSyncReplicaIds",
    minIsr: "log.config.minInSyncReplicas",
    logStartOffset: "log.logStartOffset",
    highWatermark: "log.highWatermark",
    leo: "log.logEndOffset",
    sizeBytes: "log.size",
    recoveryPoint: "log.recoveryPoint",
  });
  // A partition has no log until the broker has been told its role.
  return rows
    ?.filter(({ leo }) => leo !== null)
    .map((row) => {
      const role = row.leader === broker ? "leader" : "follower";
      return { ...row, broker, role, leader: row.leader ?? NO_LEADER, adding: [], epochs: [], followers: [] };
    });
}

const UNKNOWN = -1;

/** The events that a drill can wait for. Kafka's log lines lack some of their numbers. */
export function eventInLog(line: string): EventBody | undefined {
  const [, topic, index, message = ""] = /\[UnifiedLog partition=(\S+)-(\d+),[^\]]*\] (.*)/.exec(line) ?? [];
  if (topic === undefined) return undefined;
  const place = { topic, partition: Number(index), from: UNKNOWN, leader: UNKNOWN };
  const to = /^Truncating to offset (\d+)/.exec(message)?.[1];
  if (to === undefined) return undefined;
  const unknown = { highWatermark: UNKNOWN, leaderEpoch: UNKNOWN };
  return { kind: "log-truncated", ...place, ...unknown, to: Number(to), cause: "leader-epoch" };
}

/** Lines such as "orders 0 17". A controlled shutdown writes this file after it has flushed everything. */
function checkpointedRecoveryPoints(disk: Disk, dir: string): Map<string, number> {
  const text = disk.readFile(join(dir, "recovery-point-offset-checkpoint"))?.toString() ?? "";
  return new Map(
    [...text.matchAll(/^(\S+) (\d+) (\d+)$/gm)].map(([, topic, index, at]) => [`${topic}-${index}`, +at!]),
  );
}

/** Plays a power cut on a dead broker: cuts each log back to its recovery point, up to which Kafka has flushed. */
export function loseUnflushed(disk: Disk, dir: string, recoveryPoints: ReadonlyMap<string, number>): void {
  const checkpointed = checkpointedRecoveryPoints(disk, dir);
  for (const [name, lastSeen] of recoveryPoints) {
    const flushed = Math.max(lastSeen, checkpointed.get(name) ?? 0);
    for (const offset of offsetsOfFiles(disk.list(join(dir, name)), SEGMENT_SUFFIX)) {
      const file = disk.open(join(dir, name, offsetFileName(offset, SEGMENT_SUFFIX)));
      const lost = [...new SegmentScanner(file, { offset, position: 0 })].find(
        ({ header }) => header.lastOffset >= flushed,
      );
      if (lost) file.truncate(lost.position);
      file.close();
    }
  }
}
