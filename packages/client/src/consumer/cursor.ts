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

/**
 * An offset, or an end of the log whose offset the leader must still be asked for. "none" means that nobody has given a
 * position.
 */
export type Position = number | "earliest" | "latest" | "none";

/** Where a consumer is in one partition, and the fetched records that it has yet to hand out. It does no I/O. */
export class Cursor {
  /** The next offset to hand out. */
  position: Position = "none";
  /** The leader epoch in which the position was last checked against the leader's log. */
  validatedIn = -1;
  /** This number rises with each request and each seek, so that the answer to an older request can be ignored. */
  version = 0;
  retryAt = 0;
  /**
   * This is set while `auto.offset.reset` decides the position. It holds the offset that was outside the log, or null
   * if there was no offset.
   */
  resetFrom: number | null | undefined;
  /** The leader epochs of the records before the position, each with the first offset that was seen in it. */
  private epochs: { epoch: number; startOffset: number }[] = [];
  /** The fetched batches that are not yet decoded. The oldest is last, so that `pop` takes it. */
  private batches: Buffer[] = [];
  private aborted = new Set<Buffer>();
  private records: StoredRecord[] = [];
  private index = 0;
  private batchEnd = 0;

  constructor(
    readonly topic: string,
    readonly partition: number,
  ) {}

  /** The leader epoch of the last record that was handed out or skipped, or -1. */
  get lastEpoch(): number {
    return this.epochs.at(-1)?.epoch ?? -1;
  }

  get hasRecords(): boolean {
    return this.index < this.records.length || this.batches.length > 0;
  }

  seek(position: Position, lastEpoch = -1): void {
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

  reset(policy: Exclude<Position, number>): void {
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
    // If a message in the old format follows, the batches before it are still handed out. The next fetch then starts
    // with that message, and fails above.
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
   * The leader says that `epoch` is its newest epoch up to `lastEpoch`, and ends at `endOffset`. If the consumer has
   * read past the point where its records and the leader's part, this moves back there and returns true. Comparing end
   * offsets is not enough: here the leader's log is longer than what was read, and still differs at offset 2.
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
    // The batch has nothing to hand out, but its epoch must be noted. To the next leader, a position past the end of
    // the last known epoch would look like a truncation.
    if (this.batchEnd > position) this.noteEpoch(header.leaderEpoch, Math.max(position, header.baseOffset));
    this.position = this.batchEnd;
    return true;
  }

  private noteEpoch(epoch: number, startOffset: number): void {
    if (epoch > this.lastEpoch) this.epochs.push({ epoch, startOffset });
  }
}
