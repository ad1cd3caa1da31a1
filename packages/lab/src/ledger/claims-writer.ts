import type { Clock } from "@tidemark/runtime";
import { Ledger } from "./ledger.ts";
import type { Writer, WriterStats } from "./writer.ts";

/** The ledger of another program, which names each value that it counts as delivered. A value may come many times. */
export class ClaimsWriter implements Writer {
  readonly ledger: Ledger;
  readonly config = undefined;
  private readonly values: string[] = [];
  private readonly ids = new Map<string, number[]>();
  // A consumer often sees a record before the program has named it.
  private readonly readEarly = new Map<string, [partition: number, offset: number]>();
  private lastClaimAt: number | undefined;
  private longestSilenceMs = 0;

  constructor(private readonly clock: Clock) {
    this.ledger = new Ledger(clock.now());
  }

  claim(value: string): void {
    this.enter(value, "acked");
    this.endSilence();
  }

  /** Counts the time since the last claim as unavailable. */
  endSilence(): void {
    const now = this.clock.monotonic();
    this.longestSilenceMs = Math.max(this.longestSilenceMs, now - (this.lastClaimAt ?? now));
    this.lastClaimAt = now;
  }

  valueOf(id: number): string {
    return this.values[id]!;
  }

  /** Copies of a value are matched to its claims in order, and any further copy is a duplicate of the last. */
  identifier(): (value: Buffer | null) => number {
    const copies = new Map<string, number>();
    for (const value of this.readEarly.keys()) this.enter(value, "unreported");
    return (bytes) => {
      const value = bytes?.toString() ?? "";
      const ids = this.ids.get(value) ?? [this.enter(value, "unreported")];
      if (ids.length === 1) return ids[0]!;
      const copy = copies.get(value) ?? 0;
      copies.set(value, copy + 1);
      return ids[copy] ?? ids.at(-1)!;
    };
  }

  noteRead(bytes: Buffer | null, partition: number, offset: number): void {
    const value = bytes?.toString() ?? "";
    const id = this.ids.get(value)?.at(-1);
    if (id === undefined) this.readEarly.set(value, [partition, offset]);
    else this.ledger.markRead(id, partition, offset);
  }

  stats(): WriterStats {
    return { unavailableMs: Math.round(this.longestSilenceMs), errors: {}, latencyMs: null };
  }

  async close(): Promise<void> {}

  private enter(value: string, outcome: "acked" | "unreported"): number {
    const id = this.ledger.add();
    this.ledger.answer(id, outcome, this.clock.now());
    this.values.push(value);
    const earlier = this.ids.get(value);
    if (earlier) earlier.push(id);
    else this.ids.set(value, [id]);
    const readAt = this.readEarly.get(value);
    if (readAt) this.ledger.markRead(id, ...readAt);
    this.readEarly.delete(value);
    return id;
  }
}
