// The lines that `tidemark up` prints as things happen to the cluster.
import type { ClusterEvent } from "@tidemark/metadata";
import { isInternalTopic } from "@tidemark/protocol";
import { describeEvent, isRoutine } from "@tidemark/wording";

// A failure can cause the same event on every partition at once. Only the first few of such a burst are printed.
const LINES_PER_BURST = 12;
const BURST_MS = 250;

/**
 * Whether an event may have cost records. Only these events are printed from the time in which the cluster starts,
 * since fencing and elections are normal then.
 */
export function isHarm(event: ClusterEvent): boolean {
  if (event.kind === "leader-elected") return event.unclean;
  return ["log-truncated", "log-restarted", "log-recovered", "log-damaged", "elr-forfeited"].includes(event.kind);
}

/**
 * The internal topics go through every failure too, and their elections and ISR changes would drown those of the user's
 * topics. Harm to an internal topic is still printed.
 */
function isHousekeeping(event: ClusterEvent): boolean {
  if (!("topic" in event) || !isInternalTopic(event.topic ?? "")) return false;
  return event.kind === "leader-elected"
    ? !event.unclean
    : ["isr-shrunk", "isr-grown", "topic-created"].includes(event.kind);
}

/** Returns a listener that prints one line for each event that a person would care about. */
export function narrator(print: (line: string) => void): (event: ClusterEvent) => void {
  const bursts = new Map<ClusterEvent["kind"], number>();
  const refusalsTold = new Set<string>();
  const say = (time: number, text: string): void => print(`${new Date(time).toTimeString().slice(0, 8)}  ${text}`);
  const endBurst = (kind: ClusterEvent["kind"]): void => {
    const untold = bursts.get(kind)! - LINES_PER_BURST;
    bursts.delete(kind);
    if (untold > 0) say(Date.now(), `… and ${untold} more of the kind ${kind}; events.jsonl has them all`);
  };
  return (event) => {
    if (isRoutine(event) || isHousekeeping(event)) return;
    const text = describeEvent(event);
    // A repeated refusal is printed once. A producer that retries would otherwise scroll the cause of its trouble off
    // the screen.
    if (event.kind !== "write-refused") refusalsTold.clear();
    else if (refusalsTold.has(text)) return;
    else refusalsTold.add(text);
    const count = (bursts.get(event.kind) ?? 0) + 1;
    bursts.set(event.kind, count);
    if (count === 1) setTimeout(endBurst, BURST_MS, event.kind).unref();
    if (count <= LINES_PER_BURST) say(event.time, text);
  };
}
