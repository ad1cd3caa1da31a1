import type { LogCleaning, LogCut } from "@tidemark/cluster";
import { clip, joinSpans, type EpochSpan } from "./spans.ts";

/** A batch, as far as a ledger cares. Batches that hold only other people's records are joined into one. */
export interface AuditedBatch extends EpochSpan {
  /** The writer's token for the record at each offset from `from` on. A hole is somebody else's record, or a gap. */
  readonly tokens: readonly (number | undefined)[];
  /** Likewise, for records that have a key. */
  readonly keys: readonly ({ readonly key: string; readonly isTombstone: boolean } | undefined)[];
  /** For the records of a transaction, and for a marker, which has no tokens. */
  readonly transaction?: { readonly producerId: number; readonly marker?: "commit" | "abort" | undefined } | undefined;
}

export type TimedCut = LogCut & { readonly time: number };

/** What a replica held between two cuts, as if retention and compaction had never run. */
export interface LogVersion {
  readonly log: readonly EpochSpan[];
  /** If it had started over: the leader whose past it took on, up to which offset, and when. */
  readonly origin?: { readonly leader: number; readonly offset: number; readonly time: number } | undefined;
  /** The cut that ended it. The last version has none. */
  readonly until?: TimedCut;
}

/** All that one replica has ever held. */
export class ReplicaHistory {
  /** What its files hold now, as far as they have been read. */
  held: AuditedBatch[] = [];
  /** Retention has deleted what lies below. */
  startOffset = 0;
  /** Cleaned away, and not cut off since. */
  private cleaned: EpochSpan[] = [];
  private origin: LogVersion["origin"];
  private readonly cuts: (LogVersion & { readonly until: TimedCut })[] = [];

  /** Offsets before `readTo` are older than the ledger. */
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

  /** Oldest first. Each is the one after it up to the cut between them, and then what that cut removed. */
  versions(): LogVersion[] {
    const versions: LogVersion[] = [{ log: joinSpans([...this.cleaned, ...this.held]), origin: this.origin }];
    for (const { until, log, origin } of this.cuts.toReversed()) {
      versions.push({ until, origin, log: joinSpans([...clip(versions.at(-1)!.log, 0, until.from), ...log]) });
    }
    return versions.reverse();
  }
}

/** A cut at this very time counts as still to come. */
export const versionAt = (versions: readonly LogVersion[] = [], time: number): LogVersion | undefined =>
  versions.find(({ until }) => until === undefined || until.time >= time);
