// What the page is sent. It does no judging of its own, so that the live view, a drill and a report show one picture.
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

export interface RecordCell {
  readonly offset: number;
  readonly epoch: number;
  /** "diverged": the leader's log does not have it. "truncated": this replica has deleted it. */
  readonly state: "committed" | "uncommitted" | "diverged" | "truncated";
  /** Shortened. Left out if the record was gone before the view had read it. */
  readonly key?: string | null;
  readonly value?: string | null;
  /** Its part in a transaction, and what a drill found. */
  readonly marks?: readonly RecordMark[];
  /** It is in a transaction, and the view has not seen what became of that. */
  readonly isFateUnknown?: true;
}

export interface Removal extends OffsetRange {
  readonly cause: "truncation" | "disk";
  readonly records: readonly RecordCell[];
}

export interface ReplicaRow {
  readonly broker: number;
  /** "silent": it runs, and does not answer. */
  readonly state: NodeState | "silent";
  /** A stale leader believes that it leads, and the controller knows better. */
  readonly role: "leader" | "stale-leader" | "follower";
  /** It runs and acts as a leader, whatever the controller says. */
  readonly serves: boolean;
  readonly set: "isr" | "elr" | "osr";
  /** The leader epoch that this broker believes in. */
  readonly leaderEpoch: number | null;
  readonly logStartOffset: number;
  readonly leo: number;
  /** Its own, as it last reported it. */
  readonly highWatermark: number | null;
  /** There while an open transaction holds it below the high watermark. */
  readonly lastStableOffset?: number;
  readonly msLeftInIsr: number | null;
  readonly holdsBackHighWatermark: boolean;
  readonly records: readonly RecordCell[];
  readonly removals: readonly Removal[];
}

/** The one thing to know about a partition. `situationOf` says when each applies. */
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
  /** Those that it concerns. */
  readonly brokers: readonly number[];
}

/** One partition's replicas side by side. */
export interface Picture extends TopicPartition {
  /** A topic that is made again has another id, and gives the same offsets and epochs to other records. */
  readonly topicId: string;
  readonly headline: Headline;
  readonly leader: number | null;
  readonly leaderEpoch: number;
  readonly isr: readonly number[];
  readonly elrEnabled: boolean;
  readonly minIsr: number;
  readonly unclean: boolean;
  readonly truncationPolicy: string;
  /** Some of its offsets may then hold no record. */
  readonly isCompacted: boolean;
  readonly lagLimitMs: number;
  /** That of the broker which serves or, while none does, the last one known. */
  readonly highWatermark: number;
  /** Each is one offset, or a folded run of offsets. */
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
  /** By the partition's name. */
  readonly commits: Readonly<Record<string, number>>;
}

/** A request or an answer in a simulated cluster. */
export interface Message {
  readonly id: number;
  /** Such as "Fetch", or "alter-partition" for a call to the controller. */
  readonly name: string;
  readonly isAnswer: boolean;
  readonly from: LinkEnd;
  readonly to: LinkEnd;
  /** Which of the clients sends or gets it. */
  readonly client?: { readonly kind: "producer" | "member" | "admin"; readonly name: string };
  /** A few characters for the map, such as "Fetch 5". */
  readonly label: string;
  readonly fate: "travelling" | "arrived" | "dropped";
  /** When it arrived or was dropped, in milliseconds since the drill's first step. */
  readonly endedAt?: number;
  /** Those of the fields that matter, under their names in Kafka's protocol. */
  readonly fields: readonly (readonly [name: string, value: string])[];
  /** The events that its arrival caused at once, each with the file that decided it. */
  readonly effects: readonly { readonly text: Translated; readonly file: string }[];
  /** The file that handles it. */
  readonly file: string | undefined;
}

/** The cluster at one moment. Times are milliseconds since 1970. */
export interface Frame {
  readonly time: number;
  readonly nodes: readonly NodeView[];
  readonly faults: Faults;
  readonly pictures: readonly Picture[];
  /** Those that read a pictured topic. */
  readonly groups: readonly GroupView[];
  /** Only a simulated cluster shows these: what is on its way, and what has just arrived. */
  readonly messages?: readonly Message[];
}

export interface TimelineLine {
  readonly id: number;
  readonly kind: ClusterEvent["kind"];
  readonly time: number;
  /** The time of the first frame that shows its effect. */
  readonly shownAt: number;
  readonly tone: "action" | "note" | "bad" | "warning" | "good" | "plain";
  readonly text: string;
  /** The same in Chinese, in the sandbox. */
  readonly zh?: string;
  readonly repeats: number;
  /** Set if it concerns one topic, or one partition. */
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
  /** Null while the leader of one of its partitions does not answer. */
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
  /** The shortened values of the first and the last. An offset alone soon names another record. */
  readonly values: readonly [first: string, last: string];
  readonly why: string;
  /** Of a loss, so that the page can tell it in another language. */
  readonly cause?: LossCause;
  /** Its topic was deleted later, and the offsets now hold other records. */
  readonly isOfDeletedTopic?: boolean;
}

type Kept = "sent" | "acked" | "refused" | "unknown" | "lost" | "duplicated" | "writtenUnacked";

/** The live view has no consumer and no end, so it lacks some of the counts of a drill. */
export interface LedgerView extends Pick<LedgerCounts, Kept>, Partial<Omit<LedgerCounts, Kept>> {
  /** Sent, with no answer yet. Only a cluster that still runs has this. */
  readonly waiting?: number;
  readonly explanations: readonly Explanation[];
}

/** All that is kept of each moment of a running cluster. */
export interface MomentView {
  readonly frame: Frame;
  readonly overview: Overview;
  /** The sum of the high watermarks. It is apart from the overview, which changes far less often. */
  readonly records: number;
  readonly groups: readonly GroupLag[];
}

/** The stream sends each part when it has changed. */
export interface LiveState extends MomentView {
  /** How far back the timeline can be dragged. */
  readonly historyFrom: number;
  readonly timeline: readonly TimelineLine[];
  readonly ledger: LedgerView;
  readonly traffic: boolean;
}

/** What of a cluster a page wants to see. */
export interface Focus {
  /** Such as "orders-0". The default is the first partition. */
  readonly partition?: string;
  readonly around?: number;
}

export interface RecordToWrite extends TopicPartition {
  readonly acks: Acks;
  /** Empty for a numbered one. */
  readonly value: string;
}

export interface ProduceAnswer {
  readonly outcome: "acked" | "refused" | "unknown" | "waiting";
  readonly text: string;
  readonly zh?: string;
}

/** An answer belongs under the partition that was written to, such as "orders-0", and under no other. */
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
  /** What `hold` and `fail` may name. */
  readonly requests: readonly string[];
  readonly errors: readonly string[];
  /** `contrasts` are other settings that a drill is worth running with. */
  readonly drills: readonly { name: string; about: string; text: string; contrasts: readonly string[] }[];
  /** The names of the configs that have an effect. */
  readonly settings: readonly string[];
}
