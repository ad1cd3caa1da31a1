// The sentence for each kind of event, as timelines and `tidemark up` print it.
import {
  findConfig,
  topicConfigs,
  type ClusterEvent,
  type ElectionCause,
  type EventOf,
  type RebalanceCause,
} from "@tidemark/metadata";
import { partitionName, type TopicPartition } from "@tidemark/protocol";
import { brokerList, counted, idList, nodeName, offsetRange, partitionList, seconds } from "./phrases.ts";

/** A remark on the given settings that tidemark accepts but does not act on. */
function inert(settings: Readonly<Record<string, string | null>>): string {
  const names = Object.keys(settings).filter(
    (name) => settings[name] !== null && findConfig(topicConfigs, name)?.inert,
  );
  return names.length > 0 ? `; no effect in tidemark: ${names.join(", ")}` : "";
}

const eligible = (elr: readonly number[]): string => (elr.length > 0 ? `, eligible to lead ${idList(elr)}` : "");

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
  "subscription-changed": "has changed its subscription",
  "topics-changed": "finds that the group's topics have changed",
  "revocation-missed": "did not give up its partitions in time",
};

/**
 * Names a member so that its client can be recognised. A classic member's id begins with its client id. Under the
 * consumer protocol the client makes up any id, so the client id is put in front.
 */
const memberOf = ({ member, clientId = "" }: { member: string; clientId?: string }): string =>
  JSON.stringify((member.startsWith(clientId) ? member : `${clientId.slice(0, 200)}-${member}`).slice(0, 400));

function describeAssignment(event: EventOf<"member-assigned">): string {
  const part = (deed: string, some: readonly TopicPartition[]): string[] =>
    some.length > 0 ? [`${deed} ${partitionList(some)}`] : [];
  const parts = [...part("is told to give up", event.taken), ...part("is given", event.given)];
  return `in group ${JSON.stringify(event.group)}, ${memberOf(event)} ${parts.join(", and ")}`;
}

function describeReset({ member, policy, from, to }: EventOf<"offset-reset">): string {
  const [why, deed] =
    from === null ? ["finds no commit", "starts at"] : [`cannot go on at offset ${from}`, "resets to"];
  return `member ${member} ${why}, and ${deed} offset ${to} (auto.offset.reset=${policy})`;
}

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
  return `${nodeName(event.node)} cuts its log ${where}, deleting ${offsetRange(event.to, event.from)}`;
}

const requestOf = ({ request, clientId }: { request: string; clientId: string | null }): string =>
  `${/^[AEIOU]/.test(request) ? "an" : "a"} ${request} from ${JSON.stringify(clientId?.slice(0, 200) ?? "a client")}`;

const transactionOf = ({ transactionalId }: { transactionalId: string }): string =>
  `transaction ${JSON.stringify(transactionalId.slice(0, 200))}`;

const markerOf = ({ type, producerId, producerEpoch }: EventOf<"marker-written" | "marker-refused">): string =>
  `${type === "abort" ? "an" : "a"} ${type} marker for producer ${producerId} in epoch ${producerEpoch}`;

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
        ? `topic ${event.topic} is created with replicas ${idList(event.assignments[0]!)}${inert(event.settings)}`
        : `topic ${event.topic} is created with ${event.assignments.length} partitions${inert(event.settings)}`;
    case "topic-deleted":
      return `topic ${event.topic} is deleted`;
    case "partitions-added":
      return `topic ${event.topic} grows to ${event.count} partitions`;
    case "config-changed":
      return `topic ${event.topic} now has ${Object.entries(event.changes)
        .map(([name, value]) => (value === null ? `the default ${name}` : `${name}=${value}`))
        .join(", ")}${inert(event.changes)}`;
    case "leader-elected":
      return describeElection(event);
    case "partition-offline":
      return `no replica may lead, so the partition is offline; ISR ${idList(event.isr)}${eligible(event.elr)}`;
    case "isr-shrunk":
      return `the ISR loses ${brokerList(event.removed)} (${CAUSES[event.cause]}); ISR ${idList(event.isr)}${eligible(event.elr)}`;
    case "isr-grown":
      return `the ISR gains ${brokerList(event.added)}; ISR ${idList(event.isr)}`;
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
      return `group ${JSON.stringify(event.group)} rebalances: ${memberOf(event)} ${REBALANCE_CAUSES[event.cause]}`;
    case "group-settled":
      return `group ${JSON.stringify(event.group)} has ${counted(event.members, "member")} in ${event.protocol === "consumer" ? "epoch" : "generation"} ${event.generation}`;
    case "member-assigned":
      return describeAssignment(event);
    case "commit-expired":
      return `the commit of group ${JSON.stringify(event.group)} at offset ${event.offset} expires (offsets.retention.minutes)`;
    case "offset-out-of-range":
      return `offset ${event.offset} is out of range for ${JSON.stringify(event.clientId ?? "a client")}: the log of ${self} starts at ${event.logStartOffset} and ends at ${event.leo}`;
    case "offset-reset":
      return describeReset(event);
    case "member-replaced":
      return `static member ${JSON.stringify(event.instance)} of group ${JSON.stringify(event.group)} is back, and its earlier run is fenced`;
    case "group-loaded":
      return `${self} now coordinates group ${JSON.stringify(event.group)}, with ${counted(event.members, "member")} and commits for ${counted(event.commits, "partition")}`;
    case "transaction-changed":
      return `${transactionOf(event)} is ${event.state} in epoch ${event.producerEpoch}, with ${counted(event.partitions.length, "partition")}`;
    case "transaction-loaded":
      return `${self} now coordinates ${transactionOf(event)}, which is ${event.state}`;
    case "producer-fenced":
      return `a new producer takes over ${transactionOf(event)}, and epoch ${event.producerEpoch} is fenced${event.wasOpen ? "; what it left open is aborted" : ""}`;
    case "transaction-timed-out":
      return `${self} aborts ${transactionOf(event)}, open for ${seconds(event.ageMs)} (limit ${seconds(event.timeoutMs)})`;
    case "transaction-refused":
      return `${self} answers ${event.request} for ${transactionOf(event)} in epoch ${event.producerEpoch} with ${event.error}`;
    case "marker-written":
      return `${self} writes ${markerOf(event)} at offset ${event.offset}`;
    case "marker-refused":
      return `${self} refuses ${markerOf(event)}: ${event.error}`;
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
    case "records-deleted":
      return `${self} deletes ${offsetRange(event.from, event.to)} at a client's request`;
    case "segment-deleted":
      return `${self} deletes the segment with ${offsetRange(event.from, event.to)} (${event.cause})`;
    case "replica-deleted":
      return `${self} deletes its replica`;
    case "log-compacted":
      return `${self} compacts ${offsetRange(event.from, event.to)}`;
    case "write-refused":
      return `${self} answers a write with ${event.error}; ISR ${idList(event.isr)}, min ISR ${event.minIsr}`;
    case "duplicate-dropped":
      return `${self} knows a retry by its sequence number, and answers with the offset of the first write, ${event.baseOffset}`;
    case "records-dropped":
      return `broker ${event.broker} loses ${offsetRange(event.from, event.to)}${event.cause === "power-cut" ? ", not yet flushed" : " with its disk"}`;
    case "process-exited":
      return `${nodeName(event.target)} has exited (${event.problem ?? event.signal ?? `status ${event.code}`})`;
    case "request-held":
      return `${requestOf(event)} waits in front of ${self}`;
    case "request-failed":
      return `${requestOf(event)} is ${event.carriedOut ? "carried out, and " : ""}answered with ${event.error} in front of ${self}`;
    case "message-held":
      return `a message to ${event.to} is held`;
    case "message-failed":
      if (typeof event.how === "number") return `a call to ${event.to} is answered with ${event.how}`;
      return {
        reset: `the connection to ${event.to} is reset`,
        outage: `${event.to} refuses connections from now on`,
        unanswered: `a message to ${event.to} goes through, and its answer is lost with its connection`,
      }[event.how];
    case "write-answered":
      return `${self} answers a write with ${event.error ?? "success"}`;
    case "request-seen":
      return `${requestOf(event)} reaches ${self}`;
    case "action":
    case "note":
      return event.text;
  }
}

/** Describes an event in one line. An event about a partition begins with the partition's name. */
export function describeEvent(event: ClusterEvent): string {
  return "partition" in event ? `${partitionName(event)}: ${sentence(event)}` : sentence(event);
}

const ROUTINE = new Set<ClusterEvent["kind"]>([
  "broker-registered",
  "broker-serving",
  "became-leader",
  "became-follower",
  "isr-applied",
  "replica-deleted",
  "log-compacted",
  "request-seen",
  "write-answered",
  "transaction-changed",
  "marker-written",
]);

/** Whether an event is only bookkeeping. The ledger's explanations need such events, but a timeline leaves them out. */
export function isRoutine(event: ClusterEvent): boolean {
  return ROUTINE.has(event.kind) || (event.kind === "log-recovered" && event.droppedBytes === 0);
}
