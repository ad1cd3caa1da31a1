import type { Span } from "../../model.ts";

const MIN_SLOTS = 10;

export const isFold = ({ from, to }: Span): boolean => to - from > 1;

/** Where offsets lie across the picture. */
export class Scale {
  /** The columns, and room for the LEO's label. */
  readonly slots: number;

  constructor(readonly columns: readonly Span[]) {
    this.slots = Math.max(MIN_SLOTS, columns.length + ((columns.at(-1)?.to ?? 0) < 1000 ? 1 : 2));
  }

  column(offset: number): number {
    const index = this.columns.findIndex(({ to }) => offset < to);
    return index < 0 ? this.columns.length : index;
  }

  /** True if a label would not fit after `offset`. */
  isNearEnd(offset: number): boolean {
    return this.column(offset) > this.slots * 0.7;
  }

  /** The boundary just before `offset`. Inside a fold, it is the fold's middle. */
  edge(offset: number): string {
    const index = this.column(offset);
    const inside = offset > (this.columns[index]?.from ?? Infinity) ? 0.5 : 0;
    return `${((index + inside) / this.slots) * 100}%`;
  }
}
