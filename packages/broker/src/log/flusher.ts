import type { TopicConfig } from "@tidemark/metadata";
import { background, type Environment } from "@tidemark/runtime";
import type { Segment } from "./segment.ts";
import type { Snapshot, Snapshots } from "./snapshots.ts";

interface FlushedLog {
  readonly config: TopicConfig;
  readonly endOffset: number;
  readonly segments: readonly Segment[];
  readonly snapshots: Snapshots;
}

/**
 * Decides when a log reaches the disk. By default that happens only when a segment rolls, so an acknowledged record may
 * be in several brokers' page caches and on no disk at all.
 */
export class Flusher {
  /** Every record below this offset is on disk. */
  private flushedOffset: number;
  private queue: Promise<void> = Promise.resolve();
  private truncations = 0;
  private flushedAt: number;

  constructor(
    private readonly env: Environment,
    private readonly log: FlushedLog,
  ) {
    this.flushedOffset = log.snapshots.recoveryPoint;
    this.flushedAt = env.clock.monotonic();
  }

  /** Call this after an append. It returns the flush that `flush.messages` makes the write wait for, if one is due. */
  flushIfDue(): Promise<void> | undefined {
    const isDue = this.log.endOffset - this.flushedOffset >= this.log.config["flush.messages"];
    return isDue ? this.flush() : undefined;
  }

  /**
   * Flushes if `flush.ms` has passed. That config has no timer of its own: it is checked only here, every
   * `log.flush.scheduler.interval.ms`.
   */
  flushIfOld(): void {
    if (this.env.clock.monotonic() - this.flushedAt >= this.log.config["flush.ms"]) background(this.env, this.flush());
  }

  /** Flushes the records that a snapshot describes, and then stores the snapshot, which moves the recovery point. */
  async checkpoint(snapshot: Snapshot): Promise<void> {
    const { truncations } = this;
    await this.flush(snapshot.segment.endOffset);
    if (truncations === this.truncations) this.log.snapshots.store(snapshot);
  }

  /**
   * After a truncation the same offsets may hold other records, so a flush that began earlier must not count for them.
   */
  noteTruncation(): void {
    this.truncations++;
    this.flushedOffset = Math.min(this.flushedOffset, this.log.endOffset);
  }

  flush(upTo = this.log.endOffset): Promise<void> {
    return (this.queue = this.queue.then(async () => {
      const { truncations, flushedOffset } = this;
      // An earlier flush in the queue may have covered these records too. In that way many writes share one fsync.
      if (upTo <= flushedOffset) return;
      const dirty = this.log.segments.filter((s) => s.summary.endOffset > flushedOffset && s.baseOffset < upTo);
      const reached = dirty.at(-1)?.summary.endOffset ?? flushedOffset;
      await Promise.all(dirty.map((segment) => segment.flush()));
      if (truncations === this.truncations) this.flushedOffset = reached;
      this.flushedAt = this.env.clock.monotonic();
    }));
  }
}
