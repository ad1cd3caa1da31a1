/** Removes neighbouring steps, four at a time and then fewer, for as long as the rest still shows the same harm. */
export async function shrink<T>(
  steps: readonly T[],
  stillShows: (steps: readonly T[]) => Promise<boolean>,
): Promise<readonly T[]> {
  let best = steps;
  for (let before = Infinity; best.length < before;) {
    before = best.length;
    for (let size = Math.min(4, best.length - 1); size >= 1; size = Math.floor(size / 2)) {
      for (let at = best.length - size; at >= 0 && best.length > size; at -= size) {
        const shorter = best.toSpliced(at, size);
        if (await stillShows(shorter)) best = shorter;
      }
    }
  }
  return best;
}
