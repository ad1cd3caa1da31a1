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
 * Decides when a log reaches the disk. By default that is only when a segment rolls: an acknowledged record is in
 * several brokers' page caches, and on no disk at all.
 */
export class Flusher {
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

  /** Call after an append. Returns what `flush.messages` makes the writer wait for, if anything. */
  flushIfDue(): Promise<void> | undefined {
    const isDue = this.log.endOffset - this.flushedOffset >= this.log.config["flush.messages"];
    return isDue ? this.flush() : undefined;
  }

  /** `flush.ms` has no timer of its own. It is read only here, every `log.flush.scheduler.interval.ms`. */
  flushIfOld(): void {
    if (this.env.clock.monotonic() - this.flushedAt >= this.log.config["flush.ms"]) background(this.env, this.flush());
  }

  /** Moves the recovery point to a snapshot, once the records that it describes are safe. */
  async checkpoint(snapshot: Snapshot): Promise<void> {
    const { truncations } = this;
    await this.flush(snapshot.segment.endOffset);
    if (truncations === this.truncations) this.log.snapshots.store(snapshot);
  }

  /** Keeps the flushes under way from marking offsets as flushed that now hold other records, or none. */
  noteTruncation(): void {
    this.truncations++;
    this.flushedOffset = Math.min(this.flushedOffset, this.log.endOffset);
  }

  flush(upTo = this.log.endOffset): Promise<void> {
    return (this.queue = this.queue.then(async () => {
      const { truncations, flushedOffset } = this;
      // Writers that queued behind one fsync share the next.
      if (upTo <= flushedOffset) return;
      const dirty = this.log.segments.filter((s) => s.summary.endOffset > flushedOffset && s.baseOffset < upTo);
      const reached = dirty.at(-1)?.summary.endOffset ?? flushedOffset;
      await Promise.all(dirty.map((segment) => segment.flush()));
      if (truncations === this.truncations) this.flushedOffset = reached;
      this.flushedAt = this.env.clock.monotonic();
    }));
  }
}
