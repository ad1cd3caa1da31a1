import { LONG_MAX, type TopicConfig } from "@tidemark/metadata";
import { background, type Environment, type Timer } from "@tidemark/runtime";
import type { Segment } from "./segment.ts";
import type { Snapshot, Snapshots } from "./snapshots.ts";

interface FlushedLog {
  readonly config: TopicConfig;
  readonly endOffset: number;
}

/**
 * Decides when a log reaches the disk. By default that is only when a segment rolls: an acknowledged record is in
 * several brokers' page caches, and on no disk at all.
 */
export class Flusher {
  private flushedOffset: number;
  private queue: Promise<void> = Promise.resolve();
  private truncations = 0;
  private timer: Timer | undefined;

  constructor(
    private readonly env: Environment,
    private readonly log: FlushedLog,
    private readonly segments: () => readonly Segment[],
    private readonly snapshots: Snapshots,
  ) {
    this.flushedOffset = snapshots.recoveryPoint;
  }

  /** Call after an append. Returns what `flush.messages` makes the writer wait for, if anything. */
  flushIfDue(): Promise<void> | undefined {
    const { "flush.messages": messages, "flush.ms": ms } = this.log.config;
    if (this.log.endOffset - this.flushedOffset >= messages) return this.flush();
    if (ms === LONG_MAX) return undefined;
    this.timer ??= this.env.clock.setTimer(ms, () => {
      this.timer = undefined;
      background(this.env, this.flush());
    });
    return undefined;
  }

  /** Moves the recovery point to a snapshot, once the records that it describes are safe. */
  async checkpoint(snapshot: Snapshot): Promise<void> {
    const { truncations } = this;
    await this.flush(snapshot.segment.endOffset);
    if (truncations === this.truncations) this.snapshots.store(snapshot);
  }

  /** Keeps the flushes under way from marking offsets as flushed that now hold other records, or none. */
  noteTruncation(): void {
    this.truncations++;
    this.flushedOffset = Math.min(this.flushedOffset, this.log.endOffset);
  }

  close(): void {
    this.timer?.cancel();
  }

  flush(upTo = this.log.endOffset): Promise<void> {
    return (this.queue = this.queue.then(async () => {
      const { truncations, flushedOffset } = this;
      // Writers that queued behind one fsync share the next.
      if (upTo <= flushedOffset) return;
      const dirty = this.segments().filter((s) => s.summary.endOffset > flushedOffset && s.baseOffset < upTo);
      const reached = dirty.at(-1)?.summary.endOffset ?? flushedOffset;
      await Promise.all(dirty.map((segment) => segment.flush()));
      if (truncations === this.truncations) this.flushedOffset = reached;
    }));
  }
}
