import { ACTIONS, isActionName, rackOf, spreadOverRacks, type Racks } from "@tidemark/cluster";
import { splitStep, type Step } from "@tidemark/drills";

/**
 * The most brokers, or with racks the most racks, that these steps have down at once. A broker counts as down from a
 * fault until a wait has followed its repair, since it needs time to catch up. A cut is a fault on both its ends.
 */
export function mostDown(steps: readonly Step[], racks: Racks): number {
  let faults: { broker: number; repairsLeft: string[] }[] = [];
  let most = 0;
  for (const [name, value] of steps.map(splitStep)) {
    const targets = name === "cut" ? (value as unknown[]) : [value].flat().slice(0, 1);
    const brokers = spreadOverRacks(targets, racks)
      .flat()
      .filter((id) => typeof id === "number");
    const repairedBy = isActionName(name) ? ACTIONS[name].repairedBy : [];
    if (name === "wait") faults = faults.filter(({ repairsLeft }) => repairsLeft.length > 0);
    for (const { broker, repairsLeft } of faults) {
      if (repairsLeft[0] === name && (value === null || brokers.includes(broker))) repairsLeft.shift();
    }
    if (repairedBy.length > 0) faults.push(...brokers.map((broker) => ({ broker, repairsLeft: [...repairedBy] })));
    most = Math.max(most, new Set(faults.map(({ broker }) => rackOf(racks, broker) ?? broker)).size);
  }
  return most;
}
