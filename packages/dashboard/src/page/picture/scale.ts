import type { OffsetRange } from "../../model.ts";

export const isFold = ({ from, to }: OffsetRange): boolean => to - from > 1;

const widthOf = (columns: number): string => `calc(${columns} * var(--column))`;

/** Where offsets lie across the picture. picture.css works out the width of a column. */
export class Scale {
  constructor(readonly columns: readonly OffsetRange[]) {}

  column(offset: number): number {
    const index = this.columns.findIndex(({ to }) => offset < to);
    return index < 0 ? this.columns.length : index;
  }

  /** The boundary just before `offset`. Inside a fold, it is the fold's middle. */
  edge(offset: number): string {
    const index = this.column(offset);
    const inside = offset > (this.columns[index]?.from ?? Infinity) ? 0.5 : 0;
    return widthOf(index + inside);
  }

  /** The end of the last box that holds an offset before `offset`. */
  pastBoxes(offset: number): string {
    return widthOf(this.columns.filter(({ from }) => from < offset).length);
  }
}
