import type { TopicPartition } from "@tidemark/protocol";

interface TraceEvents {
  /** The leader has stored a batch at the offsets [`from`, `to`). */
  "records-appended": { from: number; to: number; leaderEpoch: number };
  /** The answer to a write with acks=all waits until the high watermark has passed `lastOffset`. */
  "answer-deferred": { lastOffset: number; isr: readonly number[] };
  /** A follower asks for another offset than it last did, which tells the leader how much it holds. */
  "follower-fetched": { follower: number; offset: number; logStartOffset: number };
  /** The leader finds that a follower's log is not a prefix of its own. Their last common epoch ends at `endOffset`. */
  "follower-diverged": { follower: number; offset: number; epoch: number; endOffset: number };
  "high-watermark-moved": { from: number; to: number };
  /** A follower has stored the offsets [`from`, `to`). */
  "records-copied": { from: number; to: number };
  "high-watermark-learnt": { to: number };
}

/**
 * The steps of replication that every record takes. They are too many to log, so a broker reports them only if it is
 * given a `Trace`, as it is in the sandbox.
 */
export type TraceEvent = {
  [Kind in keyof TraceEvents]: Readonly<{ kind: Kind } & TopicPartition & TraceEvents[Kind]>;
}[keyof TraceEvents];

export type Trace = (event: TraceEvent) => void;
