// What an Apache Kafka broker holds, read from its memory, its log output, its answers and its files.
import { join } from "node:path";
import { NO_LEADER, type EventBody, type ReplicaView } from "@tidemark/metadata";
import { decodeResponse, ErrorCode, errorName, Produce } from "@tidemark/protocol";
import { offsetFileName, offsetsOfFiles, SEGMENT_SUFFIX, SegmentScanner } from "@tidemark/protocol";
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
const PARTITION = String.raw`(?<topic>\S+)-(?<index>\d+)`;
const TRUNCATED = new RegExp(String.raw`partition=${PARTITION},.*\] Truncating to offset (?<to>\d+)`);
const RESTARTED = new RegExp(String.raw`Reset fetch offset for partition ${PARTITION} .* start offset (?<to>\d+)`);

/** Turns a line of Kafka's log into an event that a drill can wait for. The line lacks most of the event's numbers. */
export function eventInLog(line: string): EventBody | undefined {
  const [truncated, restarted] = [TRUNCATED, RESTARTED].map((pattern) => pattern.exec(line)?.groups);
  const found = truncated ?? restarted;
  if (found === undefined) return undefined;
  const place = { topic: found.topic!, partition: Number(found.index) };
  const cut = { ...place, from: UNKNOWN, to: Number(found.to), leader: UNKNOWN };
  if (restarted) return { kind: "log-restarted", ...cut };
  return { kind: "log-truncated", ...cut, highWatermark: UNKNOWN, leaderEpoch: UNKNOWN, cause: "leader-epoch" };
}

/**
 * The writes that an answer to Produce refuses. Kafka logs a refusal too, but some time before it answers, so a drill
 * that went on at the line of the log could heal a link before the answer had entered it.
 */
export function refusalsIn(answer: Buffer, version: number): EventBody[] {
  const unknown = { acks: -1, isr: [], minIsr: UNKNOWN };
  return decodeResponse(Produce, version, answer).response.topics.flatMap(({ name: topic, partitions }) =>
    partitions
      .filter(({ errorCode }) => errorCode !== ErrorCode.NONE)
      .map(({ index, errorCode }) => ({
        kind: "write-refused",
        topic,
        partition: index,
        error: errorName(errorCode),
        ...unknown,
      })),
  );
}

/** Reads lines such as "orders 0 17" from the file that a controlled shutdown writes after its last flush. */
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
