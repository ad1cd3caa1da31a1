import { describeEvent, isRoutine, type ClusterEvent } from "@tidemark/protocol";

// An event that hits every partition at once is told for the first few.
const LINES_PER_BURST = 12;
const BURST_MS = 250;

/** Tells each event that a person would care about, in one plain line. */
export function narrator(print: (line: string) => void): (event: ClusterEvent) => void {
  const bursts = new Map<ClusterEvent["kind"], number>();
  const say = (time: number, text: string): void => print(`${new Date(time).toTimeString().slice(0, 8)}  ${text}`);
  const endBurst = (kind: ClusterEvent["kind"]): void => {
    const untold = bursts.get(kind)! - LINES_PER_BURST;
    bursts.delete(kind);
    if (untold > 0) say(Date.now(), `… and ${untold} more of the kind ${kind}; events.jsonl has them all`);
  };
  return (event) => {
    if (isRoutine(event)) return;
    const count = (bursts.get(event.kind) ?? 0) + 1;
    bursts.set(event.kind, count);
    if (count === 1) setTimeout(endBurst, BURST_MS, event.kind).unref();
    if (count <= LINES_PER_BURST) say(event.time, describeEvent(event));
  };
}
