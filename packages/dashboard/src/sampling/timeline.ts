import type { ClusterEvent } from "@tidemark/metadata";
import { partitionName } from "@tidemark/protocol";
import { describeEvent, isRoutine } from "@tidemark/wording";
import type { TimelineLine } from "../model.ts";

const MAX_EVENTS = 20_000;

const TONES: Partial<Record<ClusterEvent["kind"], TimelineLine["tone"]>> = {
  action: "action",
  note: "note",
  "partition-offline": "bad",
  "log-truncated": "bad",
  "log-damaged": "bad",
  "records-dropped": "bad",
  "disk-failed": "bad",
  "broker-fenced": "warning",
  "isr-shrunk": "warning",
  "elr-forfeited": "warning",
  "follower-lagging": "warning",
  "request-held": "warning",
  "request-failed": "warning",
  "message-held": "warning",
  "message-failed": "warning",
  "write-refused": "warning",
  "leader-elected": "good",
  "isr-grown": "good",
};

type MutableLine = { -readonly [K in keyof TimelineLine]: TimelineLine[K] };

/** The latest events, as sentences. */
export class Timeline {
  private readonly entries: MutableLine[] = [];
  private readonly lastRefusals = new Map<string | undefined, MutableLine>();
  private unshown: MutableLine[] = [];
  private nextId = 0;

  constructor(private readonly inChinese?: (event: ClusterEvent) => string | undefined) {}

  add(event: ClusterEvent): void {
    const partition = "partition" in event ? partitionName(event) : undefined;
    const text = describeEvent(event).slice(partition === undefined ? 0 : `${partition}: `.length);
    // A producer that retries is refused again and again, which would push all else off the timeline.
    const refusal = this.lastRefusals.get(partition);
    if (refusal?.text === text) {
      refusal.repeats++;
      return;
    }
    this.lastRefusals.delete(partition);
    if (isRoutine(event)) return;
    const tone = event.kind === "leader-elected" && event.unclean ? "bad" : (TONES[event.kind] ?? "plain");
    const entry = {
      id: this.nextId++,
      kind: event.kind,
      time: event.time,
      shownAt: Infinity,
      tone,
      text,
      zh: this.inChinese?.(event),
      repeats: 1,
      partition,
      topic: event.kind === "note" ? event.topic : undefined,
    };
    if (["write-refused", "request-failed", "message-failed"].includes(event.kind))
      this.lastRefusals.set(partition, entry);
    if (this.entries.push(entry) > MAX_EVENTS) this.entries.splice(0, MAX_EVENTS / 10);
    this.unshown.push(entry);
  }

  /**
   * Ties each line to the first sample that shows its effect. Call this as a sample begins, and then call the result
   * with the sample's time. The result returns whether the sample shows any new line.
   */
  beginSample(): (time: number) => boolean {
    const firstUnheard = this.nextId;
    return (time) => {
      // A truncation is drawn from its event, so the sample shows it even if the event came during the sample.
      const shown = this.unshown.filter(({ id, kind }) => id < firstUnheard || kind === "log-truncated");
      for (const entry of shown) entry.shownAt = time;
      this.unshown = this.unshown.filter(({ shownAt }) => shownAt === Infinity);
      return shown.length > 0;
    };
  }

  /** The latest lines about the whole cluster or these partitions, oldest first. */
  about(partitions: readonly string[], limit: number): TimelineLine[] {
    return this.entries
      .filter(({ topic }) => !topic || partitions.some((name) => name.replace(/-\d+$/, "") === topic))
      .filter(({ partition, shownAt }) => shownAt < Infinity && (!partition || partitions.includes(partition)))
      .slice(-limit)
      .sort((a, b) => a.time - b.time);
  }
}
