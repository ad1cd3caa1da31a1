import type { GroupProtocol, MarkerType, TopicPartition, TransactionState } from "@tidemark/protocol";
import type { Settings } from "../config/definition.ts";

type Ids = readonly number[];

export type ElectionCause =
  | "broker-fenced"
  | "broker-unfenced"
  | "controlled-shutdown"
  | "unclean-restart"
  | "preferred"
  | "requested"
  | "reassignment"
  | "config-change";

interface ControllerEvents {
  "controller-started": { clusterId: string; metadataVersion: number };
  "controller-standing-by": { active: string };
  "controller-deposed": { reason: string };
  "etcd-unreachable": { problem: string };
  "etcd-reached": object;
  "metadata-moved": { metadataVersion: number };
  "broker-registered": { broker: number; brokerEpoch: number; cleanShutdown: boolean };
  "broker-unfenced": { broker: number };
  /** `silentMs` is null after a controlled shutdown. */
  "broker-fenced": { broker: number; silentMs: number | null };
  "broker-shutting-down": { broker: number };
  "topic-created": { topic: string; assignments: readonly Ids[]; settings: Settings };
  "topic-deleted": { topic: string };
  "partitions-added": { topic: string; count: number };
  "config-changed": { topic: string; changes: Readonly<Record<string, string | null>> };
}

interface ControllerPartitionEvents {
  "leader-elected": {
    leader: number;
    previousLeader: number;
    leaderEpoch: number;
    /** Where the new leader came from. "last-known-leader" and "outside-isr" are unclean elections. */
    from: "isr" | "elr" | "last-known-leader" | "outside-isr";
    unclean: boolean;
    isr: Ids;
    previousIsr: Ids;
    cause: ElectionCause;
  };
  "partition-offline": { previousLeader: number; leaderEpoch: number; isr: Ids; elr: Ids };
  "isr-shrunk": { removed: Ids; isr: Ids; elr: Ids; leaderEpoch: number; cause: ElectionCause | "lag" };
  "isr-grown": { added: Ids; isr: Ids; leaderEpoch: number };
  "elr-forfeited": { broker: number; elr: Ids };
  "isr-change-refused": { leader: number; proposed: Ids; error: string };
  "reassignment-started": { replicas: Ids; adding: Ids; removing: Ids };
  "reassignment-completed": { replicas: Ids };
}

export type RebalanceCause =
  | "member-joined"
  | "member-rejoined"
  | "member-left"
  | "session-expired"
  | "sync-missed"
  | "store-failed"
  | "subscription-changed"
  | "topics-changed"
  | "revocation-missed";

/** What a `feature-refused` names when a member's protocol is not that of its group. */
export const MIXED_GROUPS = "groups whose members mix the classic and the consumer protocol";

export type TruncationCause = "leader-epoch" | "leader-leo" | "high-watermark";

interface BrokerEvents {
  "broker-serving": { address: string; brokerEpoch: number };
  "registration-delayed": { problem: string };
  "broker-stopped": { clean: boolean };
  "controller-unreachable": { problem: string };
  "controller-reached": { afterMs: number };
  "disk-failed": { code: string; path: string };
  "connection-closed": { problem: string; clientId: string | null };
  /** A client asked for something that tidemark lacks. */
  "feature-refused": { feature: string; clientId: string | null };
  /**
   * `generation` is the generation that ends. The consumer protocol gives the group's epoch there, and a `clientId`.
   */
  "group-rebalancing": { group: string; generation: number; cause: RebalanceCause; member: string; clientId?: string };
  "group-settled": { group: string; protocol: GroupProtocol; generation: number; members: number };
  /** Under the consumer protocol, a member is given partitions, or told to give some up. */
  "member-assigned": {
    group: string;
    member: string;
    clientId: string;
    given: readonly TopicPartition[];
    taken: readonly TopicPartition[];
  };
  /** A static member has started again, and takes the place of its earlier run under a new member id. */
  "member-replaced": { group: string; instance: string; member: string };
  /** This broker now coordinates the group, from what its replica of __consumer_offsets holds. */
  "group-loaded": { group: string; generation: number; members: number; commits: number };
}

interface ProducerIdAndEpoch {
  producerId: number;
  producerEpoch: number;
}

interface TransactionFacts extends ProducerIdAndEpoch {
  transactionalId: string;
  state: TransactionState;
  partitions: readonly TopicPartition[];
}

interface TransactionEvents {
  /** The ISR of __transaction_state holds the new state. After a Prepare, this comes before any marker is sent. */
  "transaction-changed": TransactionFacts;
  /** This broker now coordinates a transaction that is under way. If it is prepared, the markers are sent again. */
  "transaction-loaded": TransactionFacts;
  /**
   * A new producer has taken the id. The producer named here is fenced, and its transaction aborted if it `wasOpen`.
   */
  "producer-fenced": ProducerIdAndEpoch & { transactionalId: string; wasOpen: boolean };
  /** The transaction is aborted at a higher epoch than the one named here. */
  "transaction-timed-out": ProducerIdAndEpoch & { transactionalId: string; ageMs: number; timeoutMs: number };
  /** The coordinator refuses a producer for good: it is fenced, or asks for what its transaction's state forbids. */
  "transaction-refused": ProducerIdAndEpoch & { transactionalId: string; request: string; error: string };
}

interface MarkerFacts extends ProducerIdAndEpoch {
  type: MarkerType;
  coordinatorEpoch: number;
}

interface BrokerPartitionEvents {
  /**
   * The marker decides the producer's records from `firstOffset` on. That is null if none is open in this partition.
   */
  "marker-written": MarkerFacts & { offset: number; firstOffset: number | null };
  /** The marker comes from a deposed coordinator, or is for an epoch that is over. */
  "marker-refused": MarkerFacts & { error: string };
  "became-leader": { leaderEpoch: number; leo: number; highWatermark: number; isr: Ids };
  "became-follower": { leader: number; leaderEpoch: number; leo: number; highWatermark: number };
  "follower-lagging": { follower: number; followerLeo: number | null; leo: number; lagMs: number; limitMs: number };
  /** The leader now counts acknowledgements against `isr`, for every offset from `highWatermark` on. */
  "isr-applied": { isr: Ids; leaderEpoch: number; leo: number; highWatermark: number };
  /** Offsets in [`to`, `from`) are gone from this replica. */
  "log-truncated": {
    from: number;
    to: number;
    highWatermark: number;
    leader: number;
    leaderEpoch: number;
    cause: TruncationCause;
  };
  /** The leader no longer has what this follower needs next, so the follower erased its log. */
  "log-restarted": { from: number; to: number; leader: number };
  "log-recovered": { leo: number; scannedBytes: number; droppedBytes: number };
  "log-damaged": { file: string; offset: number; position: number; problem: string };
  /** A client's DeleteRecords moves the log start past the offsets [`from`, `to`). */
  "records-deleted": { from: number; to: number };
  "segment-deleted": { from: number; to: number; cause: "retention.ms" | "retention.bytes" | "log-start" };
  /** The replica's folder is removed: its topic was deleted, or it was reassigned to another broker. */
  "replica-deleted": object;
  /**
   * The segments that hold the offsets [`from`, `to`) are replaced by one, without the records that compaction drops.
   */
  "log-compacted": { from: number; to: number };
  /** A run of the same refusal is reported about once a second. */
  "write-refused": { error: string; acks: number; isr: Ids; minIsr: number };
  /** A consumer has asked for an offset outside [`logStartOffset`, `leo`]. */
  "offset-out-of-range": { clientId: string | null; offset: number; logStartOffset: number; leo: number };
  /** The group's coordinator forgets its commit, by `offsets.retention.minutes`. */
  "commit-expired": { group: string; offset: number };
  "duplicate-dropped": { producerId: number; baseSequence: number; baseOffset: number };
}

export interface GateRequest {
  request: string;
  clientId: string | null;
  topics: readonly string[];
}

/** What an app sends to an API or through a proxy. `to` is the environment variable that holds the address. */
interface GateMessage {
  to: string;
  fault: number;
}

/** A number is an API's status. An `outage` lasts, and refuses every new connection. */
export type MessageFailure = number | "reset" | "outage" | "unanswered";

/** Events that come from tidemark itself, and from no part of Kafka. */
interface HarnessEvents {
  /** The three request events come from the gate that tidemark puts in front of a broker to apply request faults. */
  "request-held": GateRequest & { fault: number };
  "request-failed": GateRequest & { fault: number; error: string; carriedOut?: boolean };
  /**
   * `software` is what the client calls itself in an ApiVersions request. A Fetch has one of `offsets` for each
   * partition.
   */
  "request-seen": GateRequest & {
    partitions: readonly string[];
    offsets: readonly number[];
    connection: number;
    software?: string;
  };
  "message-held": GateMessage;
  "message-failed": GateMessage & { how: MessageFailure };
  /** What a person or a drill did to the cluster. `targets` are the nodes, or the ends of the links. */
  action: { action: string; targets: readonly (number | "controller" | "clients")[]; text: string };
  "process-exited": {
    target: number | "controller";
    code: number | null;
    signal: string | null;
    problem?: string;
    /** An action killed or stopped the process. It is false for a crash, and for a signal from anyone else. */
    wasAsked: boolean;
  };
  /** A line that a drill adds to its timeline. With `topic`, it is shown only for that topic. */
  note: { text: string; topic?: string };
}

interface HarnessPartitionEvents {
  /**
   * What a gate saw a client being told of one batch. `error` is null for success, and for acks=0, which gets no
   * answer.
   */
  "write-answered": {
    tokens: readonly string[];
    acks: number;
    error: string | null;
    isTransactional: boolean;
    producerId: number;
    baseSequence: number;
  };
  /** A drill's member has gone where its `auto.offset.reset` says. `from` is null if the group had no commit. */
  "offset-reset": { member: string; policy: "earliest" | "latest"; from: number | null; to: number };
  /** Offsets in [`from`, `to`) went with this broker's disk, or were not flushed when it lost power. */
  "records-dropped": { broker: number; from: number; to: number; cause: "power-cut" | "disk-wiped" };
}

type Union<Events, Common = unknown> = { [K in keyof Events]: { kind: K } & Common & Events[K] }[keyof Events];

/** A decision, with the numbers behind it. It is reported before it takes effect. */
export type EventBody = Readonly<
  | Union<ControllerEvents & BrokerEvents & TransactionEvents & HarnessEvents>
  | Union<ControllerPartitionEvents & BrokerPartitionEvents & HarnessPartitionEvents, TopicPartition>
>;

export type ClusterEvent = EventBody & {
  /** Milliseconds since 1970. */
  readonly time: number;
  /** Who reports the event. "lab" is tidemark itself, which runs the cluster and breaks it. */
  readonly node: number | "controller" | "lab";
};

export type EventOf<K extends EventBody["kind"]> = Extract<ClusterEvent, { kind: K }>;
export type Emit = (event: EventBody) => void;
