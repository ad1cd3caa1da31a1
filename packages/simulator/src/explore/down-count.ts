import { ACTIONS, isActionName, rackOf, spreadOverRacks, type Racks } from "@tidemark/cluster";
import { splitStep, type Step } from "@tidemark/drills";

/**
 * The most brokers that these steps have down at once. If there are racks, it counts racks. A broker counts as down
 * from a fault until it has had time to catch up, which takes a wait after the repair. A link's fault counts for both
 * of its ends.
 */
export function mostDown(steps: readonly Step[], racks: Racks): number {
  let faults: { broker: number; repairsLeft: string[] }[] = [];
  let most = 0;
  for (const [name, value] of steps.map(splitStep)) {
    const targets = [value].flat().slice(0, isActionName(name) && ACTIONS[name].takes[1] === "end" ? 2 : 1);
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
