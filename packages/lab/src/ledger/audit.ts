import { Column } from "./column.ts";
import type { Ledger } from "./ledger.ts";

/** How much of one partition a read could see. */
export interface Visible {
  /** Retention has deleted what lies below. */
  readonly logStartOffset: number;
  /** The leader holds the offsets in [`highWatermark`, `leo`), and shows them to no consumer yet. */
  readonly highWatermark: number;
  readonly leo: number;
}

export interface Copy {
  readonly id: number;
  readonly partition: number;
  readonly offset: number;
  readonly leaderEpoch: number;
}

export interface Findings {
  /** The numbers of the records that were acknowledged and are absent. */
  readonly lost: readonly number[];
  /** Every copy of a record after its first. */
  readonly duplicates: readonly Copy[];
  readonly reordered: number;
  readonly writtenUnacked: number;
  readonly readThenLost: number;
  readonly expired: number;
}

/** Counts the records stored ahead of one that was sent earlier. */
class OrderCheck {
  overtakers = 0;
  // The records not yet found to have overtaken another. They ascend, so a late arrival pops all that passed it.
  private readonly inOrder = new Column(Uint32Array);
  private depth = 0;

  constructor(readonly firstId: number) {}

  next(id: number): void {
    for (; this.depth > 0 && this.inOrder.get(this.depth - 1) > id; this.depth--) this.overtakers++;
    this.inOrder.set(this.depth++, id);
  }
}

/** Holds one read of the log against the ledger. Writes may go on meanwhile: later answers are left to a later audit. */
export class Audit {
  private readonly present = new Column(Uint8Array);
  private readonly duplicates: Copy[] = [];
  private readonly orders = new Map<number, OrderCheck>();

  constructor(
    private readonly ledger: Ledger,
    private readonly answeredBy = Infinity,
  ) {}

  /** Takes each partition's records in the order of their offsets. */
  found(id: number, partition: number, offset: number, leaderEpoch: number): void {
    if (this.present.get(id) === 1) return void this.duplicates.push({ id, partition, offset, leaderEpoch });
    this.present.set(id, 1);
    if (this.ledger.outcome(id) === "unreported") return;
    if (!this.orders.has(partition)) this.orders.set(partition, new OrderCheck(id));
    this.orders.get(partition)!.next(id);
  }

  /** `visible` has an entry for each partition: undefined if it could not be read, and then it is not judged. */
  finish(visible: readonly (Visible | undefined)[]): Findings {
    const lost: number[] = [];
    let [writtenUnacked, readThenLost, expired] = [0, 0, 0];
    for (let id = 0; id < this.ledger.size; id++) {
      const outcome = this.ledger.outcome(id);
      if (outcome === "pending" || (outcome !== "unreported" && this.ledger.answeredAt(id) > this.answeredBy)) continue;
      if (this.present.get(id) === 1) {
        if (outcome !== "acked") writtenUnacked++;
        continue;
      }
      const absence = this.absence(id, visible);
      if (absence === "expired" && outcome === "acked") expired++;
      if (absence !== "gone") continue;
      if (outcome === "acked") lost.push(id);
      if (this.ledger.wasRead(id)) readThenLost++;
    }
    const reordered = [...this.orders.values()].reduce((sum, order) => sum + order.overtakers, 0);
    return { lost, duplicates: this.duplicates, reordered, writtenUnacked, readThenLost, expired };
  }

  private absence(id: number, visible: readonly (Visible | undefined)[]): "gone" | "expired" | "out-of-sight" {
    const { partition, offset } = this.ledger.place(id);
    // Without an offset (acks=0, or another program's record) it may lie in any part that the read could not see.
    for (const candidate of partition === null ? visible.keys() : [partition]) {
      const log = visible[candidate];
      if (log === undefined) return "out-of-sight";
      const { logStartOffset, highWatermark, leo } = log;
      if (offset === null ? highWatermark < leo : offset >= highWatermark && offset < leo) return "out-of-sight";
      const firstKept = this.orders.get(candidate)?.firstId ?? Infinity;
      if (offset === null ? logStartOffset > 0 && id < firstKept : offset < logStartOffset) return "expired";
    }
    return "gone";
  }
}
