import type { TimelineEntry } from "@tidemark/drills";
import { printable } from "../output/text.ts";

const BURST_MS = 100;
const LINES_PER_KIND = 3;

const line = (atMs: number, mark: string, text: string): string =>
  `${(atMs / 1000).toFixed(2).padStart(7)} s  ${mark} ${printable(text)}`;

/** When the same thing happens to many partitions at once, the first gets a line and the others are counted. */
function formatBurst(burst: readonly TimelineEntry[]): string[] {
  const entries = burst.toSorted((a, b) => a.atMs - b.atMs);
  return entries.flatMap((entry) => {
    const { atMs, node, kind, text } = entry;
    const alike = node === "lab" ? [entry] : entries.filter((other) => other.kind === kind && other.node === node);
    if (alike.length <= LINES_PER_KIND) return line(atMs, node === "lab" ? ">" : " ", text);
    return entry === alike[0] ? line(atMs, " ", `${text} (and ${alike.length - 1} more like it)`) : [];
  });
}

/**
 * Prints a drill's timeline. It holds entries back for a moment to sort them, since those of different processes arrive
 * out of order.
 */
export class TimelinePrinter {
  private burst: TimelineEntry[] = [];
  private timer: NodeJS.Timeout | undefined;

  /**
   * Without `realTime` no timer is used and only the entries' own times end a burst, so one seed always prints the same
   * lines.
   */
  constructor(private readonly realTime: boolean) {}

  readonly add = (entry: TimelineEntry): void => {
    if (entry.atMs > (this.burst.at(-1)?.atMs ?? 0) + BURST_MS) this.flush();
    this.burst.push(entry);
    if (this.realTime) this.timer ??= setTimeout(() => this.flush(), BURST_MS * 3);
  };

  flush(): void {
    clearTimeout(this.timer);
    if (this.burst.length > 0) console.log(formatBurst(this.burst).join("\n"));
    [this.burst, this.timer] = [[], undefined];
  }
}
