import { Column } from "./column.ts";

/** What the producer was told about a record. An "unreported" record is in the log, but its writer never claimed it. */
const OUTCOMES = ["pending", "acked", "refused", "unknown", "unreported"] as const;
export type SendOutcome = (typeof OUTCOMES)[number];

const OUTCOME_BITS = 0b0111;
const READ_BIT = 0b1000;

export interface RecordPosition {
  readonly partition: number | null;
  readonly offset: number | null;
}

/**
 * What became of each record as far as the clients know, in 11 bytes a record. Records are numbered from 0 in the order
 * of sending. `compareWithLogs` checks this against what the replicas have stored.
 */
export class Ledger {
  size = 0;
  /** How many records a consumer has seen. */
  reads = 0;
  private readonly totals: Record<SendOutcome, number> = {
    pending: 0,
    acked: 0,
    refused: 0,
    unknown: 0,
    unreported: 0,
  };
  private readonly states = new Column(Uint8Array);
  // `partitions` and `offsets` hold one more than the real number, so that zero means "not known".
  private readonly partitions = new Column(Uint16Array);
  private readonly offsets = new Column(Uint32Array);
  private readonly answerTimes = new Column(Uint32Array);

  /** Times are milliseconds since 1970, as in events. */
  constructor(private readonly openedAt: number) {}

  /** Enters a record that is about to be sent, and returns its number. */
  add(): number {
    this.totals.pending++;
    return this.size++;
  }

  answer(id: number, outcome: Exclude<SendOutcome, "pending">, time: number): void {
    this.totals[this.outcome(id)]--;
    this.totals[outcome]++;
    this.states.set(id, (this.states.get(id) & READ_BIT) | OUTCOMES.indexOf(outcome));
    this.answerTimes.set(id, Math.max(0, time - this.openedAt));
  }

  /** Notes where a record was written. Pass the offset -1 if it is not known, as with acks=0. */
  locate(id: number, partition: number, offset: number): void {
    this.partitions.set(id, partition + 1);
    if (offset >= 0) this.offsets.set(id, offset + 1);
  }

  /** Notes that a consumer has read the record. */
  markRead(id: number, partition: number, offset: number): void {
    if (!this.wasRead(id)) this.reads++;
    this.states.set(id, this.states.get(id) | READ_BIT);
    if (this.offsets.get(id) === 0) this.locate(id, partition, offset);
  }

  count(outcome: SendOutcome): number {
    return this.totals[outcome];
  }

  outcome(id: number): SendOutcome {
    return OUTCOMES[this.states.get(id) & OUTCOME_BITS]!;
  }

  wasRead(id: number): boolean {
    return (this.states.get(id) & READ_BIT) !== 0;
  }

  answeredAt(id: number): number {
    return this.openedAt + this.answerTimes.get(id);
  }

  position(id: number): RecordPosition {
    const [partition, offset] = [this.partitions.get(id), this.offsets.get(id)];
    return { partition: partition === 0 ? null : partition - 1, offset: offset === 0 ? null : offset - 1 };
  }
}
