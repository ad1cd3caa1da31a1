import type { Step } from "@tidemark/lab/drills";
import { nearest } from "@tidemark/protocol";
import { BadInputError } from "@tidemark/runtime";
import type { Dice } from "../dice.ts";

export const FAULT_GROUPS = {
  process: ["kill", "stop", "pause"],
  link: ["cut", "isolate", "drop-acks"],
  disk: ["slow-disk", "fill-disk"],
  power: ["power-off"],
  wipe: ["wipe-disk"],
} as const;

export type Fault = (typeof FAULT_GROUPS)[keyof typeof FAULT_GROUPS][number];

const FAULTS: readonly Fault[] = Object.values(FAULT_GROUPS).flat();
const FATAL: readonly Fault[] = ["kill", "stop", "power-off", "wipe-disk"];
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
  readonly brokers: readonly number[];
  readonly faults: readonly Fault[];
  /** Long enough for every failure timer to run out. */
  readonly settleMs: number;
}

/** A few rounds of: break or mend something, perhaps let the cluster notice, perhaps write. */
export function randomSchedule(dice: Dice, { brokers, faults, settleMs }: ScheduleSpace): Step[] {
  // Most stories of loss repeat one or two kinds of fault, so each schedule keeps to a few.
  const kinds = dice.shuffled(faults).slice(0, dice.int(1, 3));
  const repairs = new Map<number | "links", Step>();
  const steps: Step[] = [{ produce: 1 }];
  for (let rounds = dice.int(2, 7); rounds > 0; rounds--) {
    const running = brokers.filter((id) => !repairs.has(id));
    if (repairs.size > 0 && (running.length === 0 || dice.chance(0.2))) {
      const [broken, repair] = dice.pick([...repairs]);
      repairs.delete(broken);
      steps.push(repair);
    } else {
      const [fault, broker] = [dice.pick(kinds), dice.pick(running)];
      const other = dice.pick([...brokers.filter((id) => id !== broker), "controller" as const]);
      const value = fault === "cut" ? [broker, other] : fault === "slow-disk" ? [broker, SLOW_DISK_MS] : broker;
      steps.push({ [fault]: value } as Step);
      if (fault === "pause") repairs.set(broker, { resume: broker });
      else if (FATAL.includes(fault)) repairs.set(broker, { start: broker });
      else repairs.set("links", "heal");
    }
    if (dice.chance(0.5)) steps.push({ wait: settleMs });
    if (dice.chance(0.6)) steps.push({ produce: 1 });
  }
  return steps;
}
