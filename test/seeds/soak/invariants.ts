import type { Broker } from "@tidemark/broker";
import type { PartitionState } from "@tidemark/metadata";
import { decodeRecords, type ScannedBatch, type StoredRecord } from "@tidemark/protocol";
import { demand, InvariantError } from "./demand.ts";
import type { History } from "./history.ts";
import type { ReplicaMirror } from "./replica-mirror.ts";

export const isSameRecord = (
  a: Pick<StoredRecord, "key" | "value">,
  b?: Pick<StoredRecord, "key" | "value">,
): boolean => b !== undefined && isSameData(a.key, b.key) && isSameData(a.value, b.value);

const isSameData = (a: Buffer | null, b: Buffer | null): boolean => (a && b ? a.equals(b) : a === b);

/** What must be true of one partition after every single step, whatever fails. */
export class Invariants {
  /** The broker that has led in each epoch. */
  private readonly leaders: number[] = [];

  constructor(
    /** The partition's state, as the controller has stored it. */
    public state: PartitionState,
    readonly history: History,
    private readonly mirrors: readonly ReplicaMirror[],
    /** True of a broker that has lost data, until the controller can know it. */
    private readonly isExcused: (broker: number) => boolean,
  ) {}

  /** `running` holds the brokers in the order of their ids, from 1. A broker that is down is undefined. */
  check(running: readonly (Broker | undefined)[]): void {
    const { history, state } = this;
    for (const mirror of this.mirrors) {
      mirror.refresh(running[mirror.broker - 1]);
      const { broker, replica, justDied } = mirror;
      if (justDied) this.learnFrom(mirror, justDied.log);
      if (replica === undefined) continue;
      if (replica.role?.kind === "leader") this.oneLeaderPerEpoch(broker, replica.role.epoch);
      this.learnFrom(mirror, replica.log);
      const { highWatermark } = replica.log;
      // Each replica agrees with one growing history, so any two agree with each other, even at different times.
      if (mirror.verified.offset < highWatermark) this.holdsHistory(mirror, highWatermark, "has committed past it");
      if (mirror.startOffset > history.endOffset) this.fail(mirror, "has deleted the uncommitted", history.endOffset);
    }
    for (const mirror of this.mirrors) {
      if (mirror.verified.offset === history.endOffset) continue;
      const set = state.isr.includes(mirror.broker)
        ? "is in the ISR"
        : state.elr.includes(mirror.broker) && "is an eligible leader replica";
      if (set && !this.isExcused(mirror.broker)) this.holdsHistory(mirror, history.endOffset, set);
    }
  }

  private oneLeaderPerEpoch(broker: number, epoch: number): void {
    const first = (this.leaders[epoch] ??= broker);
    if (first !== broker)
      throw new InvariantError(`brokers ${first} and ${broker} have both led ${this.history.name} in epoch ${epoch}`);
  }

  private learnFrom(mirror: ReplicaMirror, log: { highWatermark: number; startOffset: number }): void {
    this.history.startOffset = Math.max(this.history.startOffset, log.startOffset);
    if (log.highWatermark > this.history.endOffset) this.extendHistory(mirror, log.highWatermark);
  }

  private extendHistory(mirror: ReplicaMirror, highWatermark: number): void {
    const { history } = this;
    const first = mirror.batches.findLastIndex(({ header }) => header.baseOffset === history.endOffset);
    for (let at = first, batch; (batch = mirror.batches[at]) && batch.header.lastOffset < highWatermark; at++) {
      const { baseOffset, lastOffset, recordCount } = batch.header;
      if (baseOffset !== history.endOffset || recordCount <= lastOffset - baseOffset) break;
      history.add(batch);
    }
    if (highWatermark > history.endOffset)
      this.fail(mirror, "has committed a gap, or another record than others, at", history.endOffset);
  }

  /** Below `end` the replica has the committed batches and no others, less what retention and compaction may take. */
  private holdsHistory(mirror: ReplicaMirror, end: number, why: string): void {
    const { history } = this;
    const { verified } = mirror;
    for (let wanted; (wanted = history.batches[verified.committed]) && wanted.header.lastOffset < end;) {
      const { baseOffset, lastOffset } = wanted.header;
      const isGivenUp = lastOffset < history.startOffset;
      const next = isGivenUp ? undefined : mirror.batches[verified.own];
      const held = next && next.header.baseOffset <= lastOffset ? next : undefined;
      const logStart = isGivenUp ? history.startOffset : mirror.startOffset;
      if (!held?.bytes.equals(wanted.bytes)) {
        const kept = held ? this.recordsKept(mirror, held, wanted) : [];
        for (let offset = baseOffset; offset <= lastOffset; offset++) {
          demand(
            kept.includes(offset) || (offset < mirror.endOffset && history.mayLack(offset, logStart)),
            () => `broker ${mirror.broker} lacks the committed record ${history.name}@${offset}, and ${why}`,
          );
        }
      }
      while ((mirror.batches[verified.own]?.header.lastOffset ?? Infinity) <= lastOffset) verified.own++;
      verified.committed++;
      verified.offset = lastOffset + 1;
    }
  }

  /** Cleaning takes records out of a batch, and leaves its place and epoch as they were. */
  private recordsKept(mirror: ReplicaMirror, { header, bytes }: ScannedBatch, wanted: ScannedBatch): number[] {
    const records = decodeRecords(bytes, header);
    const isCleanedCopy =
      (["baseOffset", "lastOffset", "leaderEpoch", "producerId", "baseSequence"] as const).every(
        (field) => header[field] === wanted.header[field],
      ) && records.every((record) => isSameRecord(record, this.history.records[record.offset]));
    if (!isCleanedCopy) this.fail(mirror, "holds another record than was committed, at", header.baseOffset);
    return records.map(({ offset }) => offset);
  }

  private fail({ broker }: ReplicaMirror, problem: string, offset: number): never {
    throw new InvariantError(`broker ${broker} ${problem} ${this.history.name}@${offset}`);
  }
}
