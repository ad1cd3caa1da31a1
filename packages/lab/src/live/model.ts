// What the page is sent. The server does the judging, so that the page, a drill and a report show one picture.
import type { Acks, ClusterEvent, TopicPartition } from "@tidemark/protocol";
import type { Faults, NodeId } from "@tidemark/runtime";
import type { ArgumentKind } from "../action-arguments.ts";
import type { NodeState } from "../cluster.ts";
import type { LedgerCounts } from "../ledger/statement.ts";

/** The offsets in [`from`, `to`). */
export interface Span {
  readonly from: number;
  readonly to: number;
}

export interface RecordCell {
  readonly offset: number;
  readonly epoch: number;
  /** "diverged": the leader's log does not have it. "truncated": this replica has deleted it. */
  readonly state: "committed" | "uncommitted" | "diverged" | "truncated";
  /** Shortened. Left out if the record was gone before the view had read it. */
  readonly key?: string | null;
  readonly value?: string | null;
}

export interface Removal extends Span {
  readonly cause: "truncation" | "disk";
  readonly records: readonly RecordCell[];
}

export interface ReplicaRow {
  readonly broker: number;
  /** "silent": it runs, and does not answer. */
  readonly state: NodeState | "silent";
  /** A stale leader believes that it leads, and the controller knows better. */
  readonly role: "leader" | "stale-leader" | "follower";
  readonly set: "isr" | "elr" | "osr";
  /** The leader epoch that this broker believes in. */
  readonly leaderEpoch: number | null;
  readonly logStartOffset: number;
  readonly leo: number;
  /** Its own, as it last reported it. */
  readonly highWatermark: number | null;
  readonly msLeftInIsr: number | null;
  readonly holdsBackHighWatermark: boolean;
  readonly records: readonly RecordCell[];
  readonly removals: readonly Removal[];
}

/** One partition's replicas side by side. */
export interface Picture extends TopicPartition {
  readonly leader: number | null;
  readonly leaderEpoch: number;
  readonly isr: readonly number[];
  readonly elr: readonly number[];
  readonly elrEnabled: boolean;
  readonly minIsr: number;
  readonly unclean: boolean;
  readonly truncationPolicy: string;
  readonly lagLimitMs: number;
  /** The leader's or, while there is none, the last one known. */
  readonly highWatermark: number;
  /** Each is one offset, or a folded run of offsets. */
  readonly columns: readonly Span[];
  readonly rows: readonly ReplicaRow[];
}

export interface NodeView {
  readonly id: NodeId;
  readonly state: NodeState;
  readonly fenced: boolean;
}

/** The cluster at one moment. Times are milliseconds since 1970. */
export interface Frame {
  readonly time: number;
  readonly nodes: readonly NodeView[];
  readonly faults: Faults;
  readonly pictures: readonly Picture[];
}

export interface TimelineEntry {
  readonly id: number;
  readonly kind: ClusterEvent["kind"];
  readonly time: number;
  /** The time of the first frame that shows its effect. */
  readonly shownAt: number;
  readonly tone: "action" | "note" | "bad" | "warning" | "good" | "plain";
  readonly text: string;
  readonly repeats: number;
  /** Set if it concerns one partition. */
  readonly partition?: string;
}

export interface PartitionTile extends TopicPartition {
  readonly leader: number | null;
  readonly health: "offline" | "under-min-isr" | "under-replicated" | "healthy";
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
  readonly topic: string;
  readonly lag: number;
}

/** Records at consecutive offsets that share a fate, and its cause. */
export interface Explanation {
  readonly fate: "lost" | "duplicated";
  readonly partition: string;
  readonly offset: number | null;
  readonly count: number;
  readonly why: string;
}

type Kept = "sent" | "acked" | "refused" | "unknown" | "lost" | "duplicated" | "writtenUnacked";

/** A running ledger keeps some of the counts of a drill's. */
export interface LedgerView extends Pick<LedgerCounts, Kept>, Partial<Omit<LedgerCounts, Kept>> {
  /** Sent, with no answer yet. Only a running ledger has this. */
  readonly waiting?: number;
  readonly explanations: readonly Explanation[];
}

/** The stream sends each part when it has changed. */
export interface LiveState {
  readonly frame: Frame;
  /** How far back the timeline can be dragged. */
  readonly historyFrom: number;
  readonly timeline: readonly TimelineEntry[];
  readonly overview: Overview;
  /** Committed, in all partitions. Apart from the overview, which changes far less often. */
  readonly records: number;
  readonly groups: readonly GroupLag[];
  readonly ledger: LedgerView;
  readonly traffic: boolean;
}

export interface ProduceRequest extends TopicPartition {
  readonly acks: Acks;
  /** Empty for a numbered one. */
  readonly value: string;
}

export interface ProduceAnswer {
  readonly outcome: "acked" | "refused" | "unknown";
  readonly text: string;
}

export interface StoryStep {
  readonly text: string;
  /** A `say` step: words for the reader, and nothing done. */
  readonly isRemark: boolean;
}

export interface StoryOutline {
  readonly name: string;
  readonly about: string;
  readonly lesson: string;
  readonly ranOn: string;
  readonly settings: readonly string[];
  /** The first sets the scene, and the last is the cluster's recovery. */
  readonly steps: readonly StoryStep[];
}

export interface StoryEnding {
  readonly ledger: LedgerView;
  readonly rules: string;
  /** Steps that failed, and expectations that were not met. */
  readonly problems: readonly string[];
}

/** A recorded drill. `stepEnds` has the time of the frame at which each finished step ended. */
export interface Story extends StoryOutline {
  readonly frames: readonly Frame[];
  readonly stepEnds: readonly number[];
  readonly timeline: readonly TimelineEntry[];
  readonly ending?: StoryEnding;
}

export interface MatrixCellView {
  readonly scenario: string;
  readonly acks: Acks;
  readonly minInsyncReplicas: number;
  readonly unclean: boolean;
  readonly story: Story;
}

export interface MatrixView {
  readonly ranOn: string;
  readonly scenarios: readonly { readonly name: string; readonly about: string }[];
  readonly total: number;
  readonly cells: readonly MatrixCellView[];
}

export interface LiveSetup {
  readonly bootstrapServers: string;
  readonly rules: string;
  readonly actions: readonly { name: string; takes: readonly ArgumentKind[]; about: string }[];
  /** `contrasts` are other settings that a drill is worth running with. */
  readonly drills: readonly { readonly name: string; readonly about: string; readonly contrasts: readonly string[] }[];
}

/** What is written into the page. */
export type PageData =
  | { readonly kind: "live"; readonly setup: LiveSetup }
  | { readonly kind: "story"; readonly story: Story }
  | { readonly kind: "matrix"; readonly matrix: MatrixView };
