import { join } from "node:path";
import { offsetFileName, offsetsOfFiles } from "@tidemark/protocol";
import type { Disk } from "@tidemark/runtime";
import { readChecked, writeChecked } from "./checked-file.ts";
import type { EpochEntry } from "./leader-epoch-cache.ts";
import type { ProducerEntry } from "./producer-state.ts";
import type { SegmentSummary } from "./segment.ts";

export const SNAPSHOT_SUFFIX = ".state";

/** The `LogState` that reading a log up to `segment.endOffset` would give. It spares a recovery that reading. */
export interface Snapshot<Transactions = unknown> {
  readonly segment: Readonly<SegmentSummary>;
  readonly epochs: readonly EpochEntry[];
  readonly producers: readonly ProducerEntry[];
  /** What the log's `TransactionTracker` stored. Data of format 1 lacks it. */
  readonly transactions?: Transactions;
}

/** A log's snapshots. A snapshot is stored only once its records are flushed, so the newest is the recovery point. */
export class Snapshots {
  /** The end offsets of the snapshots on disk, lowest first. */
  private stored: number[];
  /** These are kept in memory only, since their records may not be flushed. */
  private recent: Snapshot[] = [];

  constructor(
    private readonly disk: Disk,
    private readonly dir: string,
    fileNames: readonly string[],
  ) {
    this.stored = offsetsOfFiles(fileNames, SNAPSHOT_SUFFIX);
  }

  get recoveryPoint(): number {
    return this.stored.at(-1) ?? 0;
  }

  store(snapshot: Snapshot): void {
    const { baseOffset, endOffset } = snapshot.segment;
    writeChecked(this.disk, this.path(endOffset), snapshot);
    this.discard((offset) => offset > baseOffset && offset < endOffset);
    this.stored = [...new Set([...this.stored, endOffset])].sort((a, b) => a - b);
  }

  keepInMemory(snapshot: Snapshot): void {
    this.recent = [...this.recent.slice(-1), snapshot];
  }

  endingAt(offset: number): Snapshot | undefined {
    return this.newest(offset - 1, offset);
  }

  /** The newest intact snapshot that ends above `after` and not above `upTo`. Damaged ones are deleted on the way. */
  newest(after: number, upTo: number): Snapshot | undefined {
    const inRange = (offset: number): boolean => offset > after && offset <= upTo;
    const recent = this.recent.findLast(({ segment }) => inRange(segment.endOffset));
    const stored = this.stored.findLast(inRange);
    if (stored === undefined || (recent && recent.segment.endOffset > stored)) return recent;
    const snapshot = readChecked<Snapshot>(this.disk, this.path(stored));
    if (snapshot === undefined) this.discard((offset) => offset === stored);
    return snapshot ?? this.newest(after, upTo);
  }

  discard(test: (endOffset: number) => boolean): void {
    for (const offset of this.stored.filter(test)) this.disk.remove(this.path(offset));
    this.stored = this.stored.filter((offset) => !test(offset));
    this.recent = this.recent.filter(({ segment }) => !test(segment.endOffset));
  }

  private path(endOffset: number): string {
    return join(this.dir, offsetFileName(endOffset, SNAPSHOT_SUFFIX));
  }
}
