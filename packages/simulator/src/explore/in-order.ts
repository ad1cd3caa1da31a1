/**
 * Maps `items` with up to `ahead` of them under way at once, and yields the results in the items' order. What the
 * caller sees therefore does not depend on how many threads do the work, or on which is faster.
 */
export async function* inOrder<Item, Result>(
  items: Iterable<Item>,
  ahead: number,
  work: (item: Item) => Promise<Result>,
): AsyncGenerator<[Item, Result]> {
  const started: Promise<[Item, Result]>[] = [];
  for (const item of items) {
    const done = work(item).then((result): [Item, Result] => [item, result]);
    // The caller may stop before it awaits this result, and a rejection must not go unhandled then.
    done.catch(() => {});
    if (started.push(done) >= ahead) yield started.shift()!;
  }
  yield* started;
}
