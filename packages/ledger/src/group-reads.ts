import { Column } from "./column.ts";

/** What a consumer group was handed, by the writer's tokens. */
export class GroupReads {
  /** Repeats included. */
  total = 0;
  readTwice = 0;
  /** With read_committed, what lies behind an open transaction is held back, and not skipped. */
  stopsAtOpen = false;
  private readonly times = new Column(Uint8Array);
  /** By partition and offset: one more than the epoch of the record last read there. */
  private readonly epochs: Column[] = [];

  note(token: number | undefined, partition: number, offset: number, leaderEpoch: number): void {
    this.total++;
    (this.epochs[partition] ??= new Column(Uint32Array)).set(offset, leaderEpoch + 1);
    if (token === undefined) return;
    const times = this.times.get(token);
    if (times === 1) this.readTwice++;
    this.times.set(token, Math.min(times + 1, 2));
  }

  has(token: number): boolean {
    return this.times.get(token) > 0;
  }

  /** The leader epoch of what the group last read at this place, if it read anything. */
  epochAt(partition: number, offset: number): number | undefined {
    const stored = this.epochs[partition]?.get(offset) ?? 0;
    return stored === 0 ? undefined : stored - 1;
  }
}
