import { rackOf, spreadOverRacks, type Racks } from "@tidemark/cluster";
import { splitStep, type Step } from "@tidemark/drills";

/** The step that ends each fault. A broker whose disk was full has halted, so healing does not bring it back. */
const REPAIRS: Readonly<Record<string, string>> = {
  kill: "start",
  stop: "start",
  "power-off": "start",
  "wipe-disk": "start",
  "fill-disk": "start",
  pause: "resume",
  cut: "heal",
  isolate: "heal",
  "drop-acks": "heal",
  "slow-disk": "heal",
};

/**
 * The most brokers, or with racks the most racks, that these steps have down at once. A broker is down from any fault
 * on it until a wait has followed the repair, since it needs time to catch up. A cut is a fault on both its ends.
 */
export function mostDown(steps: readonly Step[], racks: Racks): number {
  let faults: { broker: number; repair: string; isMended: boolean }[] = [];
  let most = 0;
  for (const [name, value] of steps.map(splitStep)) {
    const targets = name === "cut" ? (value as unknown[]) : [value].flat().slice(0, 1);
    const brokers = spreadOverRacks(targets, racks)
      .flat()
      .filter((id) => typeof id === "number");
    if (name === "wait") faults = faults.filter(({ isMended }) => !isMended);
    else if (name in REPAIRS)
      faults.push(...brokers.map((broker) => ({ broker, repair: REPAIRS[name]!, isMended: false })));
    else
      for (const fault of faults)
        fault.isMended ||= fault.repair === name && (name === "heal" || brokers.includes(fault.broker));
    most = Math.max(most, new Set(faults.map(({ broker }) => rackOf(racks, broker) ?? broker)).size);
  }
  return most;
}
