import type { ClusterEvent } from "@tidemark/metadata";
import { isInternalTopic } from "@tidemark/protocol";
import { describeEvent, isRoutine } from "@tidemark/wording";

// An event that hits every partition at once is told for the first few.
const LINES_PER_BURST = 12;
const BURST_MS = 250;

/** Worth telling even from a start, during which brokers are fenced and leaders change as a matter of course. */
export function isHarm(event: ClusterEvent): boolean {
  if (event.kind === "leader-elected") return event.unclean;
  return ["log-truncated", "log-restarted", "log-recovered", "log-damaged", "elr-forfeited"].includes(event.kind);
}

/** The internal topics go through every failure too, and would drown the user's own topics. Their harm is still told. */
function isHousekeeping(event: ClusterEvent): boolean {
  if (!("topic" in event) || !isInternalTopic(event.topic ?? "")) return false;
  return event.kind === "leader-elected"
    ? !event.unclean
    : ["isr-shrunk", "isr-grown", "topic-created"].includes(event.kind);
}

/** Tells each event that a person would care about, in one plain line. */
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
    // A producer that retries would otherwise scroll the cause of its trouble off the screen.
    if (event.kind !== "write-refused") refusalsTold.clear();
    else if (refusalsTold.has(text)) return;
    else refusalsTold.add(text);
    const count = (bursts.get(event.kind) ?? 0) + 1;
    bursts.set(event.kind, count);
    if (count === 1) setTimeout(endBurst, BURST_MS, event.kind).unref();
    if (count <= LINES_PER_BURST) say(event.time, text);
  };
}
