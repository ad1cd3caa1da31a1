/**
 * Readers that jump about must not make the list grow. Forgetting a range is safe: its bytes are only checked again.
 */
const MAX_STRETCHES = 16;

/** A set of positions in a file, kept as ranges `[from, to)` that do not touch each other. */
export class ByteRanges {
  private all: { from: number; to: number }[] = [];

  has(from: number, to: number): boolean {
    return this.all.some((stretch) => stretch.from <= from && to <= stretch.to);
  }

  add(from: number, to: number): void {
    const last = this.all.at(-1);
    if (last?.to === from && this.all.length === 1) return void (last.to = to);
    const touches = (stretch: { from: number; to: number }): boolean => stretch.from <= to && from <= stretch.to;
    const joined = { from, to };
    for (const stretch of this.all.filter(touches)) {
      joined.from = Math.min(joined.from, stretch.from);
      joined.to = Math.max(joined.to, stretch.to);
    }
    this.all = [...this.all.filter((stretch) => !touches(stretch)).slice(1 - MAX_STRETCHES), joined];
  }

  removeFrom(position: number): void {
    this.all = this.all.flatMap(({ from, to }) => (from < position ? { from, to: Math.min(to, position) } : []));
  }
}
