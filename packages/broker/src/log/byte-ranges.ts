/**
 * Readers that jump about must not make the list grow. Forgetting a range is safe: its bytes are only checked again.
 */
const MAX_RANGES = 16;

/** A set of positions in a file, kept as ranges `[from, to)` that do not touch each other. */
export class ByteRanges {
  private all: { from: number; to: number }[] = [];

  has(from: number, to: number): boolean {
    return this.all.some((range) => range.from <= from && to <= range.to);
  }

  add(from: number, to: number): void {
    const last = this.all.at(-1);
    if (last?.to === from && this.all.length === 1) return void (last.to = to);
    const touches = (range: { from: number; to: number }): boolean => range.from <= to && from <= range.to;
    const joined = { from, to };
    for (const range of this.all.filter(touches)) {
      joined.from = Math.min(joined.from, range.from);
      joined.to = Math.max(joined.to, range.to);
    }
    this.all = [...this.all.filter((range) => !touches(range)).slice(1 - MAX_RANGES), joined];
  }

  removeFrom(position: number): void {
    this.all = this.all.flatMap(({ from, to }) => (from < position ? { from, to: Math.min(to, position) } : []));
  }
}
