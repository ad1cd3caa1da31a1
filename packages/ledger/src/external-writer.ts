import type { StoredRecord } from "@tidemark/protocol";
import type { Clock } from "@tidemark/runtime";
import { Column } from "./column.ts";
import { Ledger } from "./ledger.ts";
import type { AuditedWriter, WriterStats } from "./audited-writer.ts";

/**
 * Another program as a writer. The program claims each value that it counts as delivered, by printing it. It may claim
 * the same value many times.
 */
export class ExternalWriter implements AuditedWriter {
  readonly ledger: Ledger;
  private readonly tokens = new Map<string, number>();
  // `values` and `ids` are indexed by token.
  private readonly values: string[] = [];
  private readonly ids: number[][] = [];
  private readonly tokensById = new Column(Uint32Array);
  // A consumer often sees a record before the program has claimed it. This keeps those reads, by token.
  private readonly readEarly = new Map<number, [partition: number, offset: number]>();
  private lastClaimAt: number | undefined;
  private longestSilenceMs = 0;

  constructor(private readonly clock: Clock) {
    this.ledger = new Ledger(clock.now());
  }

  claim(value: string): void {
    this.enter(this.tokenFor(value), "acked");
    this.endSilence();
  }

  /** Counts the time since the last claim as unavailable. */
  endSilence(): void {
    const now = this.clock.monotonic();
    this.longestSilenceMs = Math.max(this.longestSilenceMs, now - (this.lastClaimAt ?? now));
    this.lastClaimAt = now;
  }

  acksOf(): undefined {}

  valueOf(id: number): string {
    return this.values[this.tokenOf(id)]!;
  }

  tokenOf(id: number): number {
    return this.tokensById.get(id);
  }

  tokenIn({ value }: Pick<StoredRecord, "value">): number {
    return this.tokenFor(value?.toString() ?? "");
  }

  /** Copies of a value are matched to its claims in order, and any further copy is a duplicate of the last. */
  identifier(): (token: number) => number {
    const copies = new Column(Uint32Array);
    for (const token of this.readEarly.keys()) this.enter(token, "unreported");
    return (token) => {
      const [ids, copy] = [this.ids[token]!, copies.get(token)];
      copies.set(token, copy + 1);
      return ids[copy] ?? ids.at(-1) ?? this.enter(token, "unreported");
    };
  }

  noteRead(token: number, partition: number, offset: number): void {
    const id = this.ids[token]!.at(-1);
    if (id === undefined) this.readEarly.set(token, [partition, offset]);
    else this.ledger.markRead(id, partition, offset);
  }

  stats(): WriterStats {
    return { unavailableMs: Math.round(this.longestSilenceMs), errors: {}, latencyMs: null };
  }

  private tokenFor(value: string): number {
    if (!this.tokens.has(value)) {
      this.tokens.set(value, this.values.push(value) - 1);
      this.ids.push([]);
    }
    return this.tokens.get(value)!;
  }

  private enter(token: number, outcome: "acked" | "unreported"): number {
    const id = this.ledger.add();
    this.ledger.answer(id, outcome, this.clock.now());
    this.tokensById.set(id, token);
    this.ids[token]!.push(id);
    const readAt = this.readEarly.get(token);
    if (readAt) this.ledger.markRead(id, ...readAt);
    this.readEarly.delete(token);
    return id;
  }
}
