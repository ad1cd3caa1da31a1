// What the page is sent. All judging is done before that, so the live view, a drill and a report draw alike.
import type { ArgumentKind, NodeState } from "@tidemark/cluster";
import type { LedgerCounts, LossCause } from "@tidemark/ledger";
import type { Acks, ClusterEvent } from "@tidemark/metadata";
import type { GroupProtocol, TopicPartition } from "@tidemark/protocol";
import type { Faults, LinkEnd, NodeId } from "@tidemark/runtime";

export type Language = "en" | "zh";
export type Translated<T = string> = Readonly<Record<Language, T>>;

/** The offsets in [`from`, `to`). */
export interface OffsetRange {
  readonly from: number;
  readonly to: number;
}

export type RecordMark =
  | "duplicated"
  | "reordered"
  | "read-twice"
  | "skipped"
  | "missed"
  | "handled-twice"
  | "marker"
  | "open"
  | "aborted"
  | "aborted-read";

/** One record in one replica, which the page draws as a box. */
export interface RecordCell {
  readonly offset: number;
  readonly epoch: number;
  /** "diverged": the leader's log does not have it. "truncated": this replica has deleted it. */
  readonly state: "committed" | "uncommitted" | "diverged" | "truncated";
  /** The key and the value are shortened. Both are left out if the record was deleted before it could be read. */
  readonly key?: string | null;
  readonly value?: string | null;
  /** The record's part in a transaction, and any harm that a drill found it to have met. */
  readonly marks?: readonly RecordMark[];
  /** Set if the record is in a transaction, and no marker has been found that says how the transaction ended. */
  readonly isFateUnknown?: true;
}

/** Records that a replica once held, and has truncated or lost with its disk. */
export interface Removal extends OffsetRange {
  readonly cause: "truncation" | "disk";
  readonly records: readonly RecordCell[];
}

export interface ReplicaRow {
  readonly broker: number;
  /** "silent" means that the broker runs, but did not answer the last sample. */
  readonly state: NodeState | "silent";
  /** A stale leader believes that it leads, and the controller knows better. */
  readonly role: "leader" | "stale-leader" | "follower";
  /** True if the broker runs and acts as the leader, whatever the controller says. */
  readonly serves: boolean;
  readonly set: "isr" | "elr" | "osr";
  /** The leader epoch that this broker believes in. */
  readonly leaderEpoch: number | null;
  readonly logStartOffset: number;
  readonly leo: number;
  /** The replica's own high watermark, as its broker last reported it. */
  readonly highWatermark: number | null;
  /** Set only while an open transaction keeps the last stable offset below the high watermark. */
  readonly lastStableOffset?: number;
  readonly msLeftInIsr: number | null;
  readonly holdsBackHighWatermark: boolean;
  readonly records: readonly RecordCell[];
  readonly removals: readonly Removal[];
}

/** The most important thing to know about a partition. `situationOf` says when each applies. */
export type Situation =
  | "unconfirmed"
  | "offline"
  | "leaderAway"
  | "unheard"
  | "twoLeaders"
  | "diverged"
  | "belowMinIsr"
  | "waiting"
  | "underReplicated"
  | "followerAway"
  | "reassigning"
  | "inSync";

export interface Headline {
  readonly situation: Situation;
  /** The brokers that the situation is about. */
  readonly brokers: readonly number[];
}

/** The drawing at the centre of every page: one partition's replicas, side by side and aligned by offset. */
export interface Picture extends TopicPartition {
  /** A topic that is deleted and created again has a new id. Its records reuse the old offsets and epochs. */
  readonly topicId: string;
  readonly headline: Headline;
  readonly leader: number | null;
  readonly leaderEpoch: number;
  readonly isr: readonly number[];
  readonly elrEnabled: boolean;
  readonly minIsr: number;
  readonly unclean: boolean;
  readonly truncationPolicy: string;
  /** In a compacted log, some offsets may hold no record. */
  readonly isCompacted: boolean;
  readonly lagLimitMs: number;
  /** The high watermark of the broker that acts as leader. While there is none, it is the last one known. */
  readonly highWatermark: number;
  /** A column is one offset, or a fold: a range of offsets that is drawn as one box. */
  readonly columns: readonly OffsetRange[];
  readonly rows: readonly ReplicaRow[];
}

export interface NodeView {
  readonly id: NodeId;
  readonly state: NodeState;
  readonly fenced: boolean;
  readonly rack?: string;
}

export interface GroupView {
  readonly id: string;
  readonly protocol: GroupProtocol;
  readonly topics: readonly string[];
  readonly coordinator: number | null;
  readonly members: readonly { readonly name: string; readonly partitions: readonly string[] }[];
  /** The committed offsets, by the partition's name. */
  readonly commits: Readonly<Record<string, number>>;
}

/** A request or an answer in a simulated cluster. */
export interface Message {
  readonly id: number;
  /** The request's name, such as "Fetch", or "alter-partition" for a call to the controller. */
  readonly name: string;
  readonly isAnswer: boolean;
  readonly from: LinkEnd;
  readonly to: LinkEnd;
  /** The client that sends or gets the message, if one end is "clients". */
  readonly client?: { readonly kind: "producer" | "member" | "admin"; readonly name: string };
  /** A few characters for the map, such as "Fetch 5". */
  readonly label: string;
  readonly fate: "travelling" | "arrived" | "dropped";
  /** When the message arrived or was dropped, in milliseconds since the drill's first step. */
  readonly endedAt?: number;
  /** The fields that matter to a learner, under their names in Kafka's protocol. */
  readonly fields: readonly (readonly [name: string, value: string])[];
  /** The events that the message caused as it arrived, each with the source file that decided it. */
  readonly effects: readonly { readonly text: Translated; readonly file: string }[];
  /** The source file that handles a request. An answer has none. */
  readonly file: string | undefined;
}

/** All that the page draws of the cluster at one moment. Times are milliseconds since 1970. */
export interface Frame {
  readonly time: number;
  readonly nodes: readonly NodeView[];
  readonly faults: Faults;
  readonly pictures: readonly Picture[];
  /** The groups that read the topic of one of the `pictures`. */
  readonly groups: readonly GroupView[];
  /** The messages that are on their way or have just arrived. Only the sandbox can see them. */
  readonly messages?: readonly Message[];
}

export interface TimelineLine {
  readonly id: number;
  readonly kind: ClusterEvent["kind"];
  readonly time: number;
  /** The time of the first frame that shows the event's effect. */
  readonly shownAt: number;
  readonly tone: "action" | "note" | "bad" | "warning" | "good" | "plain";
  readonly text: string;
  /** The `text` in Chinese. Only the sandbox has it. */
  readonly zh?: string;
  readonly repeats: number;
  /** These are set if the line is about one topic, or one partition. */
  readonly topic?: string;
  readonly partition?: string;
}

export interface PartitionTile extends TopicPartition {
  readonly leader: number | null;
  readonly situation: Situation;
  readonly isr: number;
  readonly replicas: number;
}

export interface Overview {
  readonly partitions: number;
  readonly troubled: number;
  readonly tiles: readonly PartitionTile[];
}

export interface GroupLag {
  readonly group: string;
  readonly protocol: GroupProtocol;
  readonly topic: string;
  /** Null while the leader of one of the topic's partitions does not answer. */
  readonly lag: number | null;
}

/** Records at consecutive offsets that share a fate, and its cause. */
export interface Explanation {
  readonly fate:
    | "lost"
    | "duplicated"
    | "reordered"
    | "skipped"
    | "read twice"
    | "resurrected"
    | "torn"
    | "read though aborted"
    | "hanging"
    | "missed"
    | "handled twice";
  readonly partition: string;
  readonly offset: number | null;
  readonly count: number;
  /** The shortened values of the first and the last record. After a truncation, their offsets name other records. */
  readonly values: readonly [first: string, last: string];
  readonly why: string;
  /** For a loss, the cause as data, so that the page can tell it in another language. */
  readonly cause?: LossCause;
  /** True if the topic was deleted later, so that these offsets now hold other records. */
  readonly isOfDeletedTopic?: boolean;
}

type Kept = "sent" | "acked" | "refused" | "unknown" | "lost" | "duplicated" | "writtenUnacked";

/** The live view has no consumer and no end, so it lacks some of the counts of a drill. */
export interface LedgerView extends Pick<LedgerCounts, Kept>, Partial<Omit<LedgerCounts, Kept>> {
  /** The records that have been sent and have no answer yet. Only a cluster that still runs has this count. */
  readonly waiting?: number;
  readonly explanations: readonly Explanation[];
}

/** What the page can show of any moment of a running cluster, past or present. */
export interface MomentView {
  readonly frame: Frame;
  readonly overview: Overview;
  /** The sum of the high watermarks. Inside the overview, it would have every tile sent again after each write. */
  readonly records: number;
  readonly groups: readonly GroupLag[];
}

/** The present state of a running cluster. `tidemark up` sends each field to the page only when it has changed. */
export interface LiveState extends MomentView {
  /** How far back the timeline can be dragged. */
  readonly historyFrom: number;
  readonly timeline: readonly TimelineLine[];
  readonly ledger: LedgerView;
  readonly traffic: boolean;
}

/** The part of a cluster that a page wants to see. */
export interface Focus {
  /** The partition to draw, such as "orders-0". The default is the first partition. */
  readonly partition?: string;
  /** The offset around which to draw the log. By default the picture shows where something is happening. */
  readonly around?: number;
}

export interface RecordToWrite extends TopicPartition {
  readonly acks: Acks;
  /** If the value is empty, the record gets a numbered one. */
  readonly value: string;
}

export interface ProduceAnswer {
  readonly outcome: "acked" | "refused" | "unknown" | "waiting";
  readonly text: string;
  readonly zh?: string;
}

/**
 * The answer to the latest write. The page shows it only under the partition that was written to, such as "orders-0".
 */
export interface LastWrite extends ProduceAnswer {
  readonly partition: string;
}

export interface LiveSetup {
  /** Tells one run of `up` from the next. */
  readonly runId: string;
  readonly bootstrapServers: string;
  readonly rules: string;
}

/** What the page offers wherever it can run a cluster. */
export interface Catalogue {
  readonly actions: readonly { name: string; takes: readonly ArgumentKind[]; about: string }[];
  /** The requests and the errors that the actions `hold` and `fail` may name. */
  readonly requests: readonly string[];
  readonly errors: readonly string[];
  /** `contrasts` are other settings that a drill is worth running with. */
  readonly drills: readonly { name: string; about: string; text: string; contrasts: readonly string[] }[];
  /** The names of the configs that have an effect. */
  readonly settings: readonly string[];
}
