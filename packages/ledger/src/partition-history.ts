import type { Discard } from "@tidemark/cluster";
import { decodeRecords, isControl, isTransactional, readMarker, type ScannedBatch } from "@tidemark/protocol";
import { ReplicaHistory, versionAt, type AuditedBatch, type LogVersion } from "./replica-history.ts";
import { clip, holds, joinSpans, spanAt, type EpochSpan } from "./spans.ts";
import type { AuditedWriter } from "./audited-writer.ts";

/** A log from offset 0 on, including the records that retention and compaction have removed from it. */
export interface Lineage {
  readonly log: readonly EpochSpan[];
  /** Below this offset the evidence fits more than one history. */
  readonly doubtBelow: number;
}

/** Every record of a writer that any replica of one partition has ever held, and which replica held what. */
export class PartitionHistory {
  readonly replicas = new Map<number, ReplicaHistory>();
  /**
   * The batches by epoch and base offset, and then by size. Compaction removes records from a batch, so replicas may
   * hold several forms of the same batch.
   */
  private readonly known = new Map<string, Map<number, AuditedBatch>>();
  /** Every range of offsets that retention or compaction has removed from some replica. */
  private readonly cleaned: EpochSpan[] = [];

  constructor(private readonly writer: Pick<AuditedWriter, "tokenIn" | "mayBeIn">) {}

  replica(broker: number, readTo = 0): ReplicaHistory {
    if (!this.replicas.has(broker)) this.replicas.set(broker, new ReplicaHistory(readTo));
    return this.replicas.get(broker)!;
  }

  /** Decodes a batch once, however many replicas hold it. */
  decode({ header, bytes }: Pick<ScannedBatch, "header" | "bytes">): AuditedBatch {
    const { leaderEpoch: epoch, baseOffset: from, lastOffset, size, producerId } = header;
    const forms = this.known.get(`${epoch}/${from}`) ?? new Map<number, AuditedBatch>();
    if (forms.has(size)) return forms.get(size)!;
    const [tokens, keys]: [AuditedBatch["tokens"][number][], AuditedBatch["keys"][number][]] = [[], []];
    const isOurs = this.writer.mayBeIn?.(bytes, header) ?? true;
    const marker = readMarker(bytes, header)?.type;
    for (const record of isOurs && !isControl(header) ? decodeRecords(bytes, header) : []) {
      const token = this.writer.tokenIn(record);
      if (token === undefined) continue;
      tokens[record.offset - from] = token;
      if (record.key) keys[record.offset - from] = { key: record.key.toString("latin1"), isTombstone: !record.value };
    }
    const transaction = isTransactional(header) ? { producerId, marker } : undefined;
    const batch = { epoch, from, to: lastOffset + 1, tokens, keys, transaction };
    if (tokens.length > 0 || marker) this.known.set(`${epoch}/${from}`, forms.set(size, batch));
    return batch;
  }

  /** Notes that these batches have left a broker's files, either by a cleaning or by a cut. */
  discard(broker: number, discard: Discard, batches: Iterable<Pick<ScannedBatch, "header" | "bytes">>): void {
    const gone = joinSpans(Array.from(batches, (batch) => this.decode(batch)));
    if (!("to" in discard)) return this.replica(broker).cut(discard, gone);
    this.replica(broker).clean(discard, gone);
    for (const span of gone) this.cleaned.push(span);
  }

  /** Each of the writer's batches as its leader appended it, in the order of their offsets. */
  batches(): AuditedBatch[] {
    const count = ({ tokens }: AuditedBatch): number => tokens.filter((token) => token !== undefined).length;
    const fullest = (forms: Map<number, AuditedBatch>): AuditedBatch =>
      [...forms.values()].reduce((a, b) => (count(b) > count(a) ? b : a));
    return Array.from(this.known.values(), fullest).sort((a, b) => a.from - b.from || a.epoch - b.epoch);
  }

  versions(): Map<number, LogVersion[]> {
    return new Map([...this.replicas].map(([broker, replica]) => [broker, replica.versions()]));
  }

  /**
   * The whole history of a log that ends at `end`. A replica that copied its leader after a cleaning has never held
   * the records that were cleaned away, so its gaps are filled from the logs of other replicas:
   *
   *   this log                  | epoch 2: 5 6        epoch 1 is its history, and the
   *   another   epoch 1: 0 … 4  | epoch 2: 5          records 0 to 4 have expired
   */
  lineage(own: LogVersion, end: number, versions = this.versions()): Lineage {
    const found: EpochSpan[] = [];
    let [source, doubtBelow] = [own, 0];
    for (let to = end; to > 0;) {
      const last = to - 1;
      if (!spanAt(own.log, last) && !spanAt(source.log, last)) {
        const origin = originHolding(last, source, versions);
        const sources = origin ? [origin] : this.sourcesOf(last, found.at(-1), [...versions.values()].flat());
        const agree = new Set(sources.map(({ log }) => spanAt(log, last)!.epoch)).size <= 1;
        if (!agree) doubtBelow = Math.max(doubtBelow, to);
        source = (agree && sources[0]) || own;
      }
      const span = spanAt(own.log, last) ?? spanAt(source.log, last);
      if (span) found.push({ ...span, to });
      to = span?.from ?? clip(own.log, 0, to).at(-1)?.to ?? 0;
    }
    return { log: joinSpans(found), doubtBelow };
  }

  /**
   * The logs that may hold the record at `offset`, which came just before the span `next`. Logs that also hold `next`
   * are preferred, since they are known to share that history.
   */
  private sourcesOf(offset: number, next: EpochSpan | undefined, versions: readonly LogVersion[]): LogVersion[] {
    const cleaned = this.cleaned.filter(({ from, to }) => from <= offset && offset < to);
    const sources = versions.filter(({ log }) => cleaned.some(({ epoch }) => holds(log, epoch, offset)));
    const witnesses = sources.filter(({ log }) => next && holds(log, next.epoch, next.from));
    return witnesses.length > 0 ? witnesses : sources;
  }
}

/**
 * A follower that has fallen behind its leader's log start starts over, and takes on that leader's past. This finds the
 * log that holds `offset` of that past. If the leader had started over too, the search goes on to its leader.
 */
function originHolding(
  offset: number,
  version: LogVersion,
  versions: Map<number, LogVersion[]>,
): LogVersion | undefined {
  const { origin } = version;
  if (origin === undefined || offset >= origin.offset) return undefined;
  const before = versionAt(versions.get(origin.leader), origin.time);
  if (before === undefined || spanAt(before.log, offset)) return before;
  return (before.origin?.time ?? Infinity) < origin.time ? originHolding(offset, before, versions) : undefined;
}
