import { BatchAttribute, decodeRecords, type ScannedBatch, type TopicPartition } from "@tidemark/protocol";
import type { Copy } from "../ledger/audit.ts";
import { Column } from "../ledger/column.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { ReplicaFiles } from "../replica-files/replica-files.ts";
import { partingOffset, type LogShape } from "./epochs.ts";

/** Other clients may write far more to the partition. Reading is spread over as many turns as that takes. */
const READ_BYTES_PER_TURN = 4 << 20;
const COMPRESSED_COST = 10;

/** Finds the running ledger's records in one partition's log, and follows that log from leader to leader. */
export class PartitionBook {
  /** Records that were acknowledged, and are not in the log as far as it has been read. */
  readonly missing = new Set<number>();
  readonly duplicates: Copy[] = [];
  /** Records in the log whose producer has been told no, or nothing yet. */
  readonly unacknowledged = new Set<number>();
  /** The log has been read as it was at this time. */
  checkedAt = 0;
  // The records found, as a stack in the order of their offsets.
  private readonly ids = new Column(Uint32Array);
  private readonly offsets = new Column(Uint32Array);
  private depth = 0;
  private shape: LogShape | undefined;

  constructor(
    readonly place: TopicPartition & { readonly topicId: string },
    private readonly shared: { readonly ledger: Ledger; readonly isPresent: Column; readonly headerKey: string },
    private readTo: number,
  ) {}

  acknowledged(id: number): void {
    if (!this.unacknowledged.delete(id)) this.missing.add(id);
  }

  /** Reads what is new in the leader's log. Where that has left the last leader's, it first takes back what it found. */
  follow(leader: LogShape, files: ReplicaFiles, time: number): void {
    this.rewind(this.shape ? partingOffset(this.shape, leader) : leader.leo);
    this.shape = leader;
    if (this.readTo < leader.logStartOffset) this.skipExpired(leader.logStartOffset);
    let budget = READ_BYTES_PER_TURN;
    for (const batch of this.readTo < leader.leo ? files.batches(this.readTo) : []) {
      if (batch.header.baseOffset >= leader.leo || budget <= 0) break;
      budget -= this.read(batch);
    }
    if (this.readTo >= leader.leo) this.checkedAt = time;
  }

  private read({ bytes, header }: ScannedBatch): number {
    const { headerKey } = this.shared;
    const isCompressed = (header.attributes & BatchAttribute.codec) !== 0;
    for (const record of isCompressed || bytes.includes(headerKey) ? decodeRecords(bytes, header) : []) {
      const id = Number(record.headers.find(({ key }) => key === headerKey)?.value?.toString());
      if (record.offset >= this.readTo && this.isOurs(id)) this.found(id, record.offset, record.leaderEpoch);
    }
    this.readTo = header.lastOffset + 1;
    return bytes.length * (isCompressed ? COMPRESSED_COST : 1);
  }

  private isOurs(id: number): boolean {
    return Number.isInteger(id) && id >= 0 && id < this.shared.ledger.size;
  }

  private found(id: number, offset: number, leaderEpoch: number): void {
    const { ledger, isPresent } = this.shared;
    const { partition } = this.place;
    if (isPresent.get(id) === 1) return void this.duplicates.push({ id, partition, offset, leaderEpoch });
    isPresent.set(id, 1);
    this.ids.set(this.depth, id);
    this.offsets.set(this.depth++, offset);
    ledger.locate(id, partition, offset);
    if (ledger.outcome(id) === "acked") this.missing.delete(id);
    else this.unacknowledged.add(id);
  }

  private rewind(offset: number): void {
    this.readTo = Math.min(this.readTo, offset);
    while ((this.duplicates.at(-1)?.offset ?? -1) >= offset) this.duplicates.pop();
    for (; this.depth > 0 && this.offsets.get(this.depth - 1) >= offset; this.depth--) {
      const id = this.ids.get(this.depth - 1);
      this.shared.isPresent.set(id, 0);
      if (!this.unacknowledged.delete(id)) this.missing.add(id);
    }
  }

  /** Retention got there first, so what may have lain there cannot be judged. */
  private skipExpired(logStartOffset: number): void {
    for (const id of this.missing) {
      const offset = this.shared.ledger.place(id).offset ?? this.readTo;
      if (offset >= this.readTo && offset < logStartOffset) this.missing.delete(id);
    }
    this.readTo = logStartOffset;
  }
}
