// What a message changed: the events that its receiver reported, and the files that they come from.
import type { ClusterEvent, TraceEvent } from "@tidemark/metadata";
import { partitionName } from "@tidemark/protocol";
import { describeEvent, idList, offsetRange } from "@tidemark/wording";
import { eventInChinese, traceInChinese } from "../../chinese/events.ts";
import type { Message } from "../../model.ts";

type Kind = (ClusterEvent | TraceEvent)["kind"];

/** The events that each source file under packages/ reports. sandbox.test.ts checks this list against the source. */
export const DECIDED_IN: Record<string, readonly Kind[]> = {
  "broker/src/replication/leader.ts": [
    "records-appended",
    "answer-deferred",
    "follower-fetched",
    "follower-diverged",
    "high-watermark-moved",
    "duplicate-dropped",
  ],
  "broker/src/replication/follower.ts": ["records-copied", "high-watermark-learnt", "log-truncated", "log-restarted"],
  "broker/src/replication/partition.ts": ["became-leader", "became-follower", "isr-applied", "write-refused"],
  "broker/src/broker.ts": ["broker-serving", "broker-stopped"],
  "broker/src/controller-channel.ts": ["controller-reached"],
  "broker/src/lifecycle.ts": ["registration-delayed"],
  "broker/src/log/log-files.ts": ["log-recovered"],
  "broker/src/log/retention.ts": ["segment-deleted"],
  "broker/src/log/log-folder.ts": ["replica-deleted"],
  "broker/src/requests/delete-records.ts": ["records-deleted"],
  "broker/src/server/client-connection.ts": ["connection-closed"],
  "broker/src/server/report-out-of-range.ts": ["offset-out-of-range"],
  "broker/src/groups/coordinator.ts": ["group-loaded"],
  "broker/src/groups/classic/classic-group.ts": ["group-rebalancing", "group-settled", "member-replaced"],
  "broker/src/groups/consumer/group-change.ts": [
    "group-rebalancing",
    "group-settled",
    "member-replaced",
    "member-assigned",
  ],
  "broker/src/transactions/coordinator.ts": ["producer-fenced", "transaction-refused"],
  "broker/src/transactions/state-partition.ts": ["transaction-changed", "transaction-loaded"],
  "broker/src/transactions/write-marker.ts": ["marker-written", "marker-refused"],
  "controller/src/report-partition-change.ts": [
    "leader-elected",
    "partition-offline",
    "isr-shrunk",
    "isr-grown",
    "reassignment-completed",
  ],
  "controller/src/decisions/alter-partition.ts": ["isr-change-refused"],
  "controller/src/decisions/brokers.ts": [
    "broker-registered",
    "broker-unfenced",
    "broker-fenced",
    "broker-shutting-down",
    "elr-forfeited",
  ],
  "controller/src/decisions/reassignment.ts": ["reassignment-started"],
  "controller/src/decisions/topics.ts": ["topic-created", "topic-deleted", "partitions-added", "config-changed"],
};

/** The source file that reports an event. Both group protocols report some events, each from its own file. */
function fileOf(event: ClusterEvent | TraceEvent): string {
  const files = Object.keys(DECIDED_IN).filter((file) => DECIDED_IN[file]!.includes(event.kind));
  const isOfConsumerProtocol = "protocol" in event ? event.protocol === "consumer" : "clientId" in event;
  return (isOfConsumerProtocol ? files.at(-1) : files[0]) ?? "";
}

/** The source file that handles a request. The names of calls to the controller begin with a small letter. */
export function handlerOf(name: string): string {
  if (/^[a-z]/.test(name)) return "controller/src/controller.ts";
  return `broker/src/requests/${name.replace(/(?<=.)[A-Z]/g, "-$&").toLowerCase()}.ts`;
}

function describeTrace(broker: number, event: TraceEvent): string {
  switch (event.kind) {
    case "records-appended":
      return `broker ${broker} appends ${offsetRange(event.from, event.to)} to its log, in leader epoch ${event.leaderEpoch}`;
    case "answer-deferred":
      return `the answer waits until the whole ISR ${idList(event.isr)} is known to hold offset ${event.lastOffset}`;
    case "follower-fetched": {
      const { follower, offset, logStartOffset } = event;
      const held = offset > logStartOffset ? offsetRange(logStartOffset, offset) : "none of the leader's records";
      return `broker ${follower} asks for offset ${offset}, so it holds ${held}`;
    }
    case "follower-diverged":
      return `broker ${event.follower} asks for offset ${event.offset}, but its log has diverged: on the leader, epoch ${event.epoch} ends at offset ${event.endOffset}`;
    case "high-watermark-moved":
      return `the high watermark moves from ${event.from} to ${event.to}`;
    case "records-copied":
      return `broker ${broker} stores ${offsetRange(event.from, event.to)}, which the leader will learn from its next fetch`;
    case "high-watermark-learnt":
      return `broker ${broker} learns that the high watermark is ${event.to}`;
  }
}

type Effect = Message["effects"][number];

/** The sentence names the partition only if `isElsewhere`: if the message is not about that partition alone. */
export function effectOfTrace(broker: number, event: TraceEvent, isElsewhere: boolean): Effect {
  const where = isElsewhere ? `${partitionName(event)}: ` : "";
  const text = { en: where + describeTrace(broker, event), zh: where + traceInChinese(broker, event) };
  return { text, file: fileOf(event) };
}

export function effectOfEvent(event: ClusterEvent): Effect {
  const [en, zh] = [describeEvent(event), eventInChinese(event)];
  const where = "partition" in event ? `${partitionName(event)}: ` : "";
  return { text: { en, zh: zh === undefined ? en : where + zh }, file: fileOf(event) };
}
