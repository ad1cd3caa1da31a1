// A picture has room for only a few columns. This file chooses which offsets get one, and folds the rest together.
import type { OffsetRange } from "../model.ts";

export const MAX_COLUMNS = 16;

function fold(offsets: ReadonlySet<number>, log: OffsetRange): OffsetRange[] {
  const columns: OffsetRange[] = [];
  let next = log.from;
  for (const offset of [...offsets].sort((a, b) => a - b)) {
    if (offset > next) columns.push({ from: next, to: offset });
    columns.push({ from: offset, to: (next = offset + 1) });
  }
  return next < log.to ? [...columns, { from: next, to: log.to }] : columns;
}

/**
 * Picks the offsets to draw: those around each landmark, with the runs between them folded into one column each. A
 * landmark is a boundary, such as an LEO. Landmarks that come earlier in the list get room first.
 */
export function chooseColumns(log: OffsetRange, landmarks: readonly number[]): OffsetRange[] {
  const shown = new Set<number>();
  const show = (offset: number): void => {
    if (offset < log.from || offset >= log.to || shown.has(offset)) return;
    shown.add(offset);
    if (fold(shown, log).length > MAX_COLUMNS) shown.delete(offset);
  };
  const distinct = [...new Set(landmarks)];
  for (let distance = 0; distance < MAX_COLUMNS; distance++) {
    for (const landmark of distinct) {
      show(landmark - 1 - distance);
      show(landmark + distance);
    }
  }
  return fold(shown, log);
}
