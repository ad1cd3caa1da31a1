import type { LogCleaning, LogCut } from "@tidemark/cluster";
import { clip, joinSpans, type EpochSpan } from "./spans.ts";

/**
 * What the ledger keeps of a batch. A replica joins neighbouring batches that hold no record of the writer into one.
 */
export interface AuditedBatch extends EpochSpan {
  /** The token of the record at each offset from `from` on. The array has holes for others' records and for gaps. */
  readonly tokens: readonly (number | undefined)[];
  /** The key of the record at each offset, indexed like `tokens`. A record without a key leaves a hole. */
  readonly keys: readonly ({ readonly key: string; readonly isTombstone: boolean } | undefined)[];
  /** This is set for a batch in a transaction, and for a marker. A marker has no tokens. */
  readonly transaction?: { readonly producerId: number; readonly marker?: "commit" | "abort" | undefined } | undefined;
}

export type TimedCut = LogCut & { readonly time: number };

/** What a replica held between two cuts, as if retention and compaction had never run. */
export interface LogVersion {
  readonly log: readonly EpochSpan[];
  /** If the replica had started over, this says which leader's past it took on, up to which offset, and when. */
  readonly origin?: { readonly leader: number; readonly offset: number; readonly time: number } | undefined;
  /** The cut that ended this version. The current version has none. */
  readonly until?: TimedCut;
}

/** Every record that one replica has ever held, as a series of versions of its log. */
export class ReplicaHistory {
  /** The batches that the replica's files hold now, as far as they have been read. */
  held: AuditedBatch[] = [];
  /** Retention has deleted the records below this offset. */
  startOffset = 0;
  /** The offsets that retention or compaction has removed, and that still belong to this replica's history. */
  private cleaned: EpochSpan[] = [];
  private origin: LogVersion["origin"];
  private readonly cuts: (LogVersion & { readonly until: TimedCut })[] = [];

  /** `readTo` is how far the files have been read. Its first value skips the records that are older than the ledger. */
  constructor(public readTo = 0) {}

  append(batch: AuditedBatch): void {
    const last = this.held.at(-1);
    const extendsLast = last?.epoch === batch.epoch && last.tokens.length + batch.tokens.length === 0;
    if (extendsLast) this.held[this.held.length - 1] = { ...last, to: batch.to };
    else this.held.push(batch);
    this.readTo = batch.to;
  }

  /** The files have changed from `offset` on, and must be read again. */
  rewind(offset: number): void {
    this.readTo = Math.min(this.readTo, offset);
    while ((this.held.at(-1)?.to ?? 0) > this.readTo) this.readTo = Math.min(this.readTo, this.held.pop()!.from);
  }

  clean({ how, from, to }: LogCleaning, gone: readonly EpochSpan[]): void {
    this.cleaned = joinSpans([...this.cleaned, ...gone]);
    if (how === "compaction") return this.rewind(from);
    this.held = this.held.filter((batch) => batch.to > to);
    this.startOffset = to;
  }

  cut(until: TimedCut, gone: readonly EpochSpan[]): void {
    const log = clip(joinSpans([...this.cleaned, ...gone]), until.from, Infinity);
    this.cuts.push({ until, log, origin: this.origin });
    if (until.origin) this.origin = { ...until.origin, time: until.time };
    else if (until.from < (this.origin?.offset ?? 0)) this.origin = undefined;
    this.cleaned = clip(this.cleaned, 0, until.from);
    this.startOffset = Math.min(this.startOffset, until.from);
    this.rewind(until.from);
  }

  /** Every version of the log, the oldest first. Earlier versions are rebuilt by undoing the cuts, newest first. */
  versions(): LogVersion[] {
    const versions: LogVersion[] = [{ log: joinSpans([...this.cleaned, ...this.held]), origin: this.origin }];
    for (const { until, log, origin } of this.cuts.toReversed()) {
      versions.push({ until, origin, log: joinSpans([...clip(versions.at(-1)!.log, 0, until.from), ...log]) });
    }
    return versions.reverse();
  }
}

/** The version of a log at `time`. A cut at exactly that time counts as still to come. */
export const versionAt = (versions: readonly LogVersion[] = [], time: number): LogVersion | undefined =>
  versions.find(({ until }) => until === undefined || until.time >= time);
