import type { Racks } from "@tidemark/cluster";
import { repairSteps, type Step } from "@tidemark/drills";
import { nearest } from "@tidemark/metadata";
import { BadInputError } from "@tidemark/runtime";
import type { Dice } from "../dice.ts";
import { mostDown } from "./down-count.ts";

export const FAULT_GROUPS = {
  process: ["kill", "stop", "pause"],
  link: ["cut", "isolate", "drop-acks"],
  disk: ["slow-disk", "fill-disk"],
  power: ["power-off"],
  wipe: ["wipe-disk"],
} as const;

export type Fault = (typeof FAULT_GROUPS)[keyof typeof FAULT_GROUPS][number];

const FAULTS: readonly Fault[] = Object.values(FAULT_GROUPS).flat();
const SLOW_DISK_MS = 5000;

/** Takes names of groups and of single faults. */
export function parseFaults(words: readonly string[]): Fault[] {
  const known = [...Object.keys(FAULT_GROUPS), ...FAULTS];
  const faults = words.flatMap((given): readonly Fault[] => {
    const word = given.trim().toLowerCase();
    if (Object.hasOwn(FAULT_GROUPS, word)) return FAULT_GROUPS[word as keyof typeof FAULT_GROUPS];
    if (known.includes(word)) return [word as Fault];
    const hint = `Did you mean "${nearest(word, known)}"? The groups are ${Object.keys(FAULT_GROUPS).join(", ")}.`;
    throw new BadInputError(`Unknown fault ${JSON.stringify(given.slice(0, 40))}. ${hint}`);
  });
  return [...new Set(faults)];
}

export interface ScheduleSpace {
  /** Those that hold a replica. */
  readonly brokers: readonly number[];
  readonly racks: Racks;
  readonly faults: readonly Fault[];
  /** Brokers, or with racks racks, that may be down at once. */
  readonly maxDown: number;
  /** Long enough for every failure timer to run out. */
  readonly settleMs: number;
}

/** A broker's id or a rack's name. */
type Victim = number | string;

const victimsIn = ({ brokers, racks }: ScheduleSpace): Victim[] => [...Object.keys(racks), ...brokers];

function faultStep(fault: Fault, victim: Victim, other: Victim): Step {
  return {
    [fault]: fault === "cut" ? [victim, other] : fault === "slow-disk" ? [victim, SLOW_DISK_MS] : victim,
  } as Step;
}

/** Every story of one fault. None can be shorter. */
export const singleFaults = (space: ScheduleSpace): Step[][] =>
  space.faults.flatMap((fault) => victimsIn(space).map((victim) => [faultStep(fault, victim, "controller")]));

/** A few rounds of: break or mend something, perhaps let the cluster notice, perhaps write. */
export function randomSchedule(dice: Dice, space: ScheduleSpace): Step[] {
  const { brokers, racks, faults, maxDown, settleMs } = space;
  const membersOf = (victim: Victim): readonly Victim[] => racks[victim] ?? [victim];
  const overlap = (a: Victim, b: Victim): boolean => membersOf(a).some((id) => membersOf(b).includes(id));
  // Most stories of loss repeat one or two kinds of fault, so each schedule keeps to a few.
  const kinds = dice.shuffled(faults).slice(0, dice.int(1, 3));
  // By the victim that may be dead or paused until then. Null stands for the faults that leave their victims running.
  const repairs = new Map<Victim | null, Step[]>();
  const steps: Step[] = [{ produce: 1 }];
  const mend = (): void => {
    const [broken, repair] = dice.pick([...repairs]);
    repairs.delete(broken);
    steps.push(...repair);
  };
  for (let rounds = dice.int(2, 7); rounds > 0; rounds--) {
    const running = victimsIn(space).filter(
      (one) => ![...repairs.keys()].some((broken) => broken !== null && overlap(one, broken)),
    );
    if (repairs.size > 0 && (running.length === 0 || dice.chance(0.2))) mend();
    else {
      const [fault, victim] = [dice.pick(kinds), dice.pick(running)];
      const step = faultStep(fault, victim, dice.pick([...brokers.filter((id) => !overlap(id, victim)), "controller"]));
      const fits = (): boolean => mostDown([...steps, step], racks) <= maxDown;
      if (mostDown([step], racks) > maxDown) continue;
      while (!fits() && repairs.size > 0) mend();
      if (!fits()) steps.push({ wait: settleMs });
      if (!fits()) continue;
      steps.push(step);
      const repair = repairSteps(fault, victim);
      repairs.set(repair.every((one) => one === "heal") ? null : victim, repair);
    }
    if (dice.chance(0.5)) steps.push({ wait: settleMs });
    if (dice.chance(0.6)) steps.push({ produce: 1 });
  }
  return steps;
}
