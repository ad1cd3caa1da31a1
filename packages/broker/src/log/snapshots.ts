import { join } from "node:path";
import { offsetFileName, offsetsOfFiles } from "@tidemark/protocol";
import type { Disk } from "@tidemark/runtime";
import { readChecked, writeChecked } from "./checked-file.ts";
import type { EpochEntry } from "./leader-epoch-cache.ts";
import type { ProducerEntry } from "./producer-state.ts";
import type { SegmentSummary } from "./segment.ts";
import type { StoredTransactions } from "./transaction-index.ts";

export const SNAPSHOT_SUFFIX = ".state";

/** All that reading a log up to `segment.endOffset` would tell. */
export interface Snapshot {
  readonly segment: Readonly<SegmentSummary>;
  readonly epochs: readonly EpochEntry[];
  readonly producers: readonly ProducerEntry[];
  /** Missing in data of format 1, which has none. */
  readonly transactions?: StoredTransactions;
}

/** A log's snapshots. One is stored only after its records are flushed, so the newest is the recovery point. */
export class Snapshots {
  private stored: number[];
  /** In memory only. They spare a truncation from reading a large segment again from its start. */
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

  /** The newest intact one that ends in (`after`, `upTo`]. */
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
