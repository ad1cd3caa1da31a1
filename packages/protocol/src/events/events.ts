import type { Settings } from "../config/definition.ts";
import type { TopicPartition } from "../topics.ts";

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
    /** Where the winner came from. The last two are unclean. */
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
  "member-joined" | "member-rejoined" | "member-left" | "session-expired" | "sync-missed" | "store-failed";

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
  /** `generation` is the one that ends. */
  "group-rebalancing": { group: string; generation: number; cause: RebalanceCause; member: string };
  "group-settled": { group: string; generation: number; members: number };
  /** This broker now coordinates the group, from what its replica of __consumer_offsets holds. */
  "group-loaded": { group: string; generation: number; members: number; commits: number };
}

interface BrokerPartitionEvents {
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
  /** The leader no longer has what this follower needs next, so it erased its log. */
  "log-restarted": { from: number; to: number; leader: number };
  "log-recovered": { leo: number; scannedBytes: number; droppedBytes: number };
  "log-damaged": { file: string; offset: number; position: number; problem: string };
  "segment-deleted": { from: number; to: number; cause: "retention.ms" | "retention.bytes" | "log-start" };
  /** A run of the same refusal is reported about once a second. */
  "write-refused": { error: string; acks: number; isr: Ids; minIsr: number };
  "duplicate-dropped": { producerId: number; baseSequence: number; baseOffset: number };
}

interface LabEvents {
  /** What a person or a drill did to the cluster. */
  action: { action: string; text: string };
  "process-exited": { target: number | "controller"; code: number | null; signal: string | null; problem?: string };
  note: { text: string };
}

type Union<Events, Common = unknown> = { [K in keyof Events]: { kind: K } & Common & Events[K] }[keyof Events];

/** A decision, with the numbers behind it. It is reported before it takes effect. */
export type EventBody = Readonly<
  | Union<ControllerEvents & BrokerEvents & LabEvents>
  | Union<ControllerPartitionEvents & BrokerPartitionEvents, TopicPartition>
>;

export type ClusterEvent = EventBody & {
  /** Milliseconds since 1970. */
  readonly time: number;
  readonly node: number | "controller" | "lab";
};

export type EventOf<K extends EventBody["kind"]> = Extract<ClusterEvent, { kind: K }>;
export type Emit = (event: EventBody) => void;
