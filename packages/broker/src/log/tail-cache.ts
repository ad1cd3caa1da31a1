import type { RecordBatch } from "./record-batch.ts";

/** The memory that is left for tail caches. All the logs of a broker share one budget. */
export interface MemoryBudget {
  freeBytes: number;
}

/** A leader's newest batches, as they came off the socket, kept until every in-sync follower has them. */
export class TailCache {
  private readonly batches: RecordBatch[] = [];

  constructor(private readonly budget: MemoryBudget) {}

  add(batch: RecordBatch): void {
    this.batches.push(batch);
    this.budget.freeBytes -= costOf(batch);
    while (this.budget.freeBytes < 0 && this.batches.length > 0) this.dropOldest();
  }

  /** The batches from the one that holds `offset` to the log's end. Undefined unless all of them are in the cache. */
  from(offset: number): RecordBatch[] | undefined {
    const first = this.batches.findLastIndex(({ header }) => header.baseOffset <= offset);
    return first === -1 ? undefined : this.batches.slice(first);
  }

  dropBelow(offset: number): void {
    while (this.batches.length > 0 && this.batches[0]!.header.lastOffset < offset) this.dropOldest();
  }

  private dropOldest(): void {
    this.budget.freeBytes += costOf(this.batches.shift()!);
  }
}

// A cached batch also keeps its decoded header and the rest of its request in memory, which matters for small batches.
const costOf = ({ header }: RecordBatch): number => header.size + 1024;
