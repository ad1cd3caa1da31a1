import {
  BATCH_MAGIC,
  BatchField,
  decodeRecords,
  hasValidCrc,
  isControl,
  MalformedError,
  partitionName,
} from "@tidemark/protocol";
import { readBatchHeader, splitBatches, type StoredRecord, type TopicPartition } from "@tidemark/protocol";
import { KafkaError } from "../errors.ts";
import { abortedBatches, type AbortedTransaction } from "./aborted-batches.ts";

export interface ConsumerRecord extends TopicPartition, StoredRecord {}

/** An offset, or the end of the log that the leader will be asked for. "none" is a place that nobody has given. */
export type Place = number | "earliest" | "latest" | "none";

/** Where a consumer is in one partition, and the fetched records that it has yet to hand out. It does no I/O. */
export class Cursor {
  /** The next offset to hand out. */
  position: Place = "none";
  /** The leader epoch under which the position was last found to be good. */
  validatedIn = -1;
  /** Rises with each request and seek, so that a late answer is known for one. */
  version = 0;
  retryAt = 0;
  /** Set while `auto.offset.reset` decides the position: to the position that was no good, or to null if it had none. */
  resetFrom: number | null | undefined;
  /** The leader epochs of the records behind the position, and the first offset seen of each. */
  private epochs: { epoch: number; startOffset: number }[] = [];
  /** Newest first, to be popped. They are decoded one at a time. */
  private batches: Buffer[] = [];
  private aborted = new Set<Buffer>();
  private records: StoredRecord[] = [];
  private index = 0;
  private batchEnd = 0;

  constructor(
    readonly topic: string,
    readonly partition: number,
  ) {}

  /** The leader epoch of the last record handed out or passed over, or -1. */
  get lastEpoch(): number {
    return this.epochs.at(-1)?.epoch ?? -1;
  }

  get hasRecords(): boolean {
    return this.index < this.records.length || this.batches.length > 0;
  }

  seek(position: Place, lastEpoch = -1): void {
    this.position = position;
    this.resetFrom = undefined;
    this.epochs =
      typeof position === "number" && position > 0 && lastEpoch >= 0
        ? [{ epoch: lastEpoch, startOffset: position - 1 }]
        : [];
    this.validatedIn = -1;
    this.version++;
    this.batches = [];
    this.records = [];
  }

  reset(policy: Exclude<Place, number>): void {
    const from = typeof this.position === "number" ? this.position : null;
    this.seek(policy);
    this.resetFrom = from;
  }

  receive(bytes: Buffer, aborted: readonly AbortedTransaction[] = []): void {
    const magic = bytes[BatchField.magic] ?? BATCH_MAGIC;
    if (magic < BATCH_MAGIC) {
      throw new KafkaError(
        "UNSUPPORTED_FOR_MESSAGE_FORMAT",
        `Offset ${this.position} of ${partitionName(this)} is in message format v${magic}, from before Kafka 0.11, and ` +
          "tidemark reads only v2. Read it with Kafka's own consumer, and see the topic's message.format.version.",
      );
    }
    const batches = splitBatches(bytes);
    // The records before an old message are handed out first. The next fetch then starts with it.
    const firstOld = batches.findIndex((batch) => batch[BatchField.magic]! < BATCH_MAGIC);
    this.batches = firstOld < 0 ? batches : batches.slice(0, firstOld);
    this.aborted = abortedBatches(this.batches, aborted);
    this.batches.reverse();
  }

  take(): ConsumerRecord | undefined {
    while (this.index >= this.records.length) if (!this.openBatch()) return undefined;
    const { offset, leaderEpoch, timestamp, key, value, headers } = this.records[this.index++]!;
    this.noteEpoch(leaderEpoch, offset);
    this.position = this.index < this.records.length ? offset + 1 : this.batchEnd;
    return { topic: this.topic, partition: this.partition, offset, leaderEpoch, timestamp, key, value, headers };
  }

  /**
   * Takes the leader's word that its newest epoch up to `lastEpoch` is `epoch`, ending at `endOffset`. Moves back and
   * returns true if we have read past the point where the two histories part. A long log proves nothing:
   *   read     0:a 1:b | epoch 1: 2:x
   *   leader   0:a 1:b 2:c 3:d | epoch 2: 4:e
   */
  rewindTo(epoch: number, endOffset: number): boolean {
    const unknownToLeader = this.epochs.find((entry) => entry.epoch > epoch);
    const divergedAt = Math.min(endOffset, unknownToLeader?.startOffset ?? Infinity);
    if (divergedAt >= (this.position as number)) return false;
    this.position = divergedAt;
    this.epochs = this.epochs.filter((entry) => entry.startOffset < divergedAt);
    return true;
  }

  private openBatch(): boolean {
    const batch = this.batches.pop();
    if (!batch) return false;
    const header = readBatchHeader(batch);
    const position = this.position as number;
    try {
      if (!hasValidCrc(batch)) throw new MalformedError("its checksum is wrong");
      const records = isControl(header) || this.aborted.has(batch) ? [] : decodeRecords(batch, header);
      // A fetch starts with the whole batch that holds the offset.
      this.records = header.baseOffset < position ? records.filter(({ offset }) => offset >= position) : records;
    } catch (error) {
      if (!(error instanceof MalformedError)) throw error;
      this.batches = [];
      const where = `offset ${header.baseOffset} of ${partitionName(this)}`;
      const message = `Cannot read the batch at ${where}: ${error.message}. Seek to ${header.lastOffset + 1} to pass it.`;
      throw new KafkaError("CORRUPT_MESSAGE", message);
    }
    this.index = 0;
    this.batchEnd = Math.max(position, header.lastOffset + 1);
    if (this.records.length > 0) return true;
    // A position past the end of its last known epoch would look like a truncation to the next leader.
    if (this.batchEnd > position) this.noteEpoch(header.leaderEpoch, Math.max(position, header.baseOffset));
    this.position = this.batchEnd;
    return true;
  }

  private noteEpoch(epoch: number, startOffset: number): void {
    if (epoch > this.lastEpoch) this.epochs.push({ epoch, startOffset });
  }
}
