/**
 * Keeps a limited number of past moments. When it is full it thins out the older half, and drops the moments that show
 * an event last. The oldest and the newest always stay.
 */
export class BoundedHistory<T extends { readonly time: number }> {
  private entries: { readonly item: T; readonly isEventful: boolean }[] = [];

  add(item: T, isEventful: boolean, limit: number): void {
    this.entries.push({ item, isEventful });
    if (this.entries.length <= limit) return;
    const older = this.entries.slice(1, Math.ceil(this.entries.length / 2));
    const quiet = older.filter((entry) => !entry.isEventful);
    const dropped = new Set((quiet.length > limit / 10 ? quiet : older).filter((_, index) => index % 2 === 0));
    this.entries = this.entries.filter((entry) => !dropped.has(entry));
  }

  all(): T[] {
    return this.entries.map(({ item }) => item);
  }

  /** The latest item at or before `time`, or else the oldest. */
  at(time: number): T | undefined {
    return (this.entries.findLast(({ item }) => item.time <= time) ?? this.entries[0])?.item;
  }
}
