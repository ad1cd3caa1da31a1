/** The brokers of `ids` that are not in `others`, in the same order. */
export const without = (ids: readonly number[], others: readonly number[]): number[] =>
  ids.filter((id) => !others.includes(id));
