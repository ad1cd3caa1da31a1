import { ACTIONS, namesRequests, type ActionName, type Racks } from "@tidemark/cluster";
import type { Step } from "@tidemark/drills";
import { nearest } from "@tidemark/metadata";
import { BadInputError } from "@tidemark/runtime";
import { Dice } from "../dice.ts";
import { FAULT_NAMES, RandomStory } from "../random-story.ts";
import { mostDown } from "./down-count.ts";

const FAULT_GROUPS: Record<string, readonly ActionName[]> = {
  process: ["kill", "stop", "pause"],
  link: ["cut", "isolate", "drop-acks"],
  disk: ["slow-disk", "fill-disk"],
  power: ["power-off"],
  wipe: ["wipe-disk"],
};

/** A request that is held or failed on purpose says nothing about a cluster's settings. */
const FAULTS = FAULT_NAMES.filter((name) => !namesRequests(ACTIONS[name].takes[0]));
const delaysMs = [5000];

/** Reads `--faults`, which names groups of faults and single faults. */
export function parseFaults(words: readonly string[]): ActionName[] {
  const known = [...Object.keys(FAULT_GROUPS), ...FAULTS];
  const faults = words.flatMap((given): readonly ActionName[] => {
    const word = given.trim().toLowerCase();
    if (Object.hasOwn(FAULT_GROUPS, word)) return FAULT_GROUPS[word]!;
    if (known.includes(word)) return [word as ActionName];
    const hint = `Did you mean "${nearest(word, known)}"? The groups are ${Object.keys(FAULT_GROUPS).join(", ")}.`;
    throw new BadInputError(`Unknown fault ${JSON.stringify(given.slice(0, 40))}. ${hint}`);
  });
  return [...new Set(faults)];
}

export interface ScheduleSpace {
  /** The brokers that hold a replica. */
  readonly brokers: readonly number[];
  readonly racks: Racks;
  readonly faults: readonly ActionName[];
  /** How many brokers may be down at once. If there are racks, it counts racks. */
  readonly maxDown: number;
  /** A wait that is long enough for every failure timer to run out. */
  readonly settleMs: number;
}

/** Every schedule that has only one fault. */
export function singleFaults({ brokers, racks, faults }: ScheduleSpace): Step[][] {
  const storyOf = (victim: number | string): RandomStory =>
    new RandomStory(new Dice(0), { victims: [victim], peers: ["controller"], delaysMs });
  return faults.flatMap((name) => [...Object.keys(racks), ...brokers].map((one) => [storyOf(one).drawFault(name)]));
}

/** A schedule has a few rounds. Each breaks or repairs something, may let the cluster notice, and may write. */
export function randomSchedule(dice: Dice, { brokers, racks, faults, maxDown, settleMs }: ScheduleSpace): Step[] {
  const victims = [...Object.keys(racks), ...brokers];
  const story = new RandomStory(dice, { victims, peers: [...brokers, "controller"], delaysMs, racks });
  // Most stories of loss repeat one or two kinds of fault, so each schedule keeps to a few.
  const kinds = dice.shuffled(faults).slice(0, dice.int(1, 3));
  const steps: Step[] = [{ produce: 1 }];
  for (let rounds = dice.int(2, 7); rounds > 0; rounds--) {
    if (story.needsRepair && (!victims.some(story.isRunning) || dice.chance(0.2))) steps.push(...story.repairOne());
    else {
      const fault = story.drawFault(dice.pick(kinds));
      const fits = (): boolean => mostDown([...steps, fault], racks) <= maxDown;
      if (mostDown([fault], racks) > maxDown) continue;
      while (!fits() && story.needsRepair) steps.push(...story.repairOne());
      if (!fits()) steps.push({ wait: settleMs });
      if (!fits()) continue;
      steps.push(story.inflict(fault));
    }
    if (dice.chance(0.5)) steps.push({ wait: settleMs });
    if (dice.chance(0.6)) steps.push({ produce: 1 });
  }
  return steps;
}
