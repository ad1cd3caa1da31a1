import { partitionName } from "../topics.ts";
import type { ClusterEvent, ElectionCause, EventOf, RebalanceCause } from "./events.ts";

export const idList = (ids: readonly number[]): string => `[${ids.join(", ")}]`;
const brokers = (ids: readonly number[]): string => `${ids.length === 1 ? "broker" : "brokers"} ${ids.join(" and ")}`;
const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? "" : "s"}`;
const eligible = (elr: readonly number[]): string => (elr.length > 0 ? `, eligible to lead ${idList(elr)}` : "");
const seconds = (ms: number): string => `${(ms / 1000).toFixed(1)} s`;
const offsets = (first: number, end: number): string =>
  end - first === 1 ? `offset ${first}` : `offsets ${first}–${end - 1}`;

/** For the middle of a sentence: "broker 1", "the controller", "the clients". */
export const nodeInSentence = (node: number | "controller" | "clients"): string =>
  typeof node === "number" ? `broker ${node}` : `the ${node}`;

export const nodeName = (node: ClusterEvent["node"]): string => (typeof node === "number" ? `broker ${node}` : node);

const CAUSES: Record<ElectionCause | "lag", string> = {
  lag: "too far behind",
  "broker-fenced": "fenced",
  "broker-unfenced": "back in service",
  "controlled-shutdown": "shutting down",
  "unclean-restart": "restarted without a clean shutdown",
  preferred: "preferred election",
  requested: "requested",
  reassignment: "reassigned",
  "config-change": "config changed",
};

const REBALANCE_CAUSES: Record<RebalanceCause, string> = {
  "member-joined": "has joined",
  "member-rejoined": "has joined again",
  "member-left": "has left",
  "session-expired": "has stopped heartbeating",
  "sync-missed": "did not ask for its assignment",
  "store-failed": "made an assignment that could not be replicated",
};

function describeElection(event: EventOf<"leader-elected">): string {
  const elected = `broker ${event.leader} is elected leader for epoch ${event.leaderEpoch}`;
  if (event.from === "outside-isr")
    return `UNCLEAN election: ${elected}, from outside the ISR ${idList(event.previousIsr)}`;
  if (event.from === "last-known-leader") return `UNCLEAN election: ${elected}, as the last known leader`;
  if (event.from === "elr") return `${elected}, as an eligible leader replica`;
  return `${elected}${event.cause === "preferred" ? ", as the preferred replica" : ""}; ISR ${idList(event.isr)}`;
}

function describeTruncation(event: EventOf<"log-truncated">): string {
  const where = {
    "leader-epoch": `where its history leaves that of leader ${event.leader}`,
    "leader-leo": `to fit the log of leader ${event.leader}`,
    "high-watermark": "to its own high watermark",
  }[event.cause];
  return `${nodeName(event.node)} cuts its log ${where}, deleting ${offsets(event.to, event.from)}`;
}

function sentence(event: ClusterEvent): string {
  const self = nodeName(event.node);
  switch (event.kind) {
    case "controller-started":
      return `the controller starts, at metadata version ${event.metadataVersion}`;
    case "controller-standing-by":
      return `the controller stands by, while ${event.active} is the active one`;
    case "controller-deposed":
      return `the controller is no longer the active one: ${event.reason}`;
    case "etcd-unreachable":
      return `the controller cannot use etcd (${event.problem})`;
    case "etcd-reached":
      return "the controller reaches etcd again";
    case "metadata-moved":
      return `the metadata has moved to etcd, at version ${event.metadataVersion}`;
    case "broker-registered":
      return `broker ${event.broker} registers with broker epoch ${event.brokerEpoch}`;
    case "broker-unfenced":
      return `broker ${event.broker} is unfenced`;
    case "broker-fenced":
      return event.silentMs === null
        ? `broker ${event.broker} is fenced, having shut down`
        : `broker ${event.broker} is fenced after ${seconds(event.silentMs)} without a heartbeat`;
    case "broker-shutting-down":
      return `broker ${event.broker} begins a controlled shutdown`;
    case "topic-created":
      return event.assignments.length === 1
        ? `topic ${event.topic} is created with replicas ${idList(event.assignments[0]!)}`
        : `topic ${event.topic} is created with ${event.assignments.length} partitions`;
    case "topic-deleted":
      return `topic ${event.topic} is deleted`;
    case "partitions-added":
      return `topic ${event.topic} grows to ${event.count} partitions`;
    case "config-changed":
      return `topic ${event.topic} now has ${Object.entries(event.changes)
        .map(([name, value]) => (value === null ? `the default ${name}` : `${name}=${value}`))
        .join(", ")}`;
    case "leader-elected":
      return describeElection(event);
    case "partition-offline":
      return `no replica may lead, so the partition is offline; ISR ${idList(event.isr)}${eligible(event.elr)}`;
    case "isr-shrunk":
      return `the ISR loses ${brokers(event.removed)} (${CAUSES[event.cause]}); ISR ${idList(event.isr)}${eligible(event.elr)}`;
    case "isr-grown":
      return `the ISR gains ${brokers(event.added)}; ISR ${idList(event.isr)}`;
    case "elr-forfeited":
      return `broker ${event.broker} did not shut down cleanly, and is no longer eligible to lead; still eligible: ${idList(event.elr)}`;
    case "isr-change-refused":
      return `the controller refuses the ISR ${idList(event.proposed)} from broker ${event.leader}: ${event.error}`;
    case "reassignment-started":
      return `a reassignment begins, adding ${idList(event.adding)} and removing ${idList(event.removing)}`;
    case "reassignment-completed":
      return `the replicas are now ${idList(event.replicas)}`;
    case "broker-serving":
      return `${self} serves on ${event.address}`;
    case "registration-delayed":
      return `${self} waits to register: ${event.problem}`;
    case "broker-stopped":
      return `${self} stops${event.clean ? ", with everything flushed" : ""}`;
    case "controller-unreachable":
      return `${self} cannot reach the controller (${event.problem})`;
    case "controller-reached":
      return `${self} reaches the controller again after ${seconds(event.afterMs)}`;
    case "disk-failed":
      return `${self} halts: its only log folder failed with ${event.code}`;
    case "connection-closed":
      return `${self} closes a connection from ${JSON.stringify(event.clientId ?? "a client")}: ${event.problem}`;
    case "feature-refused":
      return `${self} refuses ${JSON.stringify(event.clientId ?? "a client")}: tidemark has no ${event.feature}`;
    case "group-rebalancing":
      return `group ${JSON.stringify(event.group)} rebalances: ${JSON.stringify(event.member)} ${REBALANCE_CAUSES[event.cause]}`;
    case "group-settled":
      return `group ${JSON.stringify(event.group)} has ${count(event.members, "member")} in generation ${event.generation}`;
    case "group-loaded":
      return `${self} now coordinates group ${JSON.stringify(event.group)}, with ${count(event.members, "member")} and commits for ${count(event.commits, "partition")}`;
    case "became-leader":
      return `${self} leads in epoch ${event.leaderEpoch}, from LEO ${event.leo} and high watermark ${event.highWatermark}`;
    case "became-follower":
      return `${self} ${event.leader < 0 ? "has no leader" : `follows broker ${event.leader}`}, from LEO ${event.leo}`;
    case "follower-lagging":
      return `${self} finds that broker ${event.follower} has not caught up for ${seconds(event.lagMs)} (limit ${seconds(event.limitMs)})`;
    case "isr-applied":
      return `${self} now commits with the ISR ${idList(event.isr)}`;
    case "log-truncated":
      return describeTruncation(event);
    case "log-restarted":
      return `${self} is behind the start of the leader's log, and starts over at offset ${event.to} (its LEO was ${event.from})`;
    case "log-recovered":
      return `${self} recovers its log to LEO ${event.leo}${event.droppedBytes > 0 ? `, dropping ${event.droppedBytes} torn bytes` : ""}`;
    case "log-damaged":
      return `${event.file} is damaged at offset ${event.offset} (byte ${event.position}): ${event.problem}`;
    case "segment-deleted":
      return `${self} deletes the segment with ${offsets(event.from, event.to)} (${event.cause})`;
    case "write-refused":
      return `${self} answers a write with ${event.error}; ISR ${idList(event.isr)}, min ISR ${event.minIsr}`;
    case "duplicate-dropped":
      return `${self} knows a retry by its sequence number, and answers with its first offset, ${event.baseOffset}`;
    case "process-exited":
      return `${nodeName(event.target)} has exited (${event.problem ?? event.signal ?? `status ${event.code}`})`;
    case "action":
    case "note":
      return event.text;
  }
}

/** One plain line. */
export function describeEvent(event: ClusterEvent): string {
  return "partition" in event ? `${partitionName(event)}: ${sentence(event)}` : sentence(event);
}

const ROUTINE = new Set<ClusterEvent["kind"]>([
  "broker-registered",
  "broker-serving",
  "became-leader",
  "became-follower",
  "isr-applied",
]);

/** Bookkeeping that explanations need, and that a person following the story does not. */
export function isRoutine(event: ClusterEvent): boolean {
  return ROUTINE.has(event.kind) || (event.kind === "log-recovered" && event.droppedBytes === 0);
}
