// The generator of random drill steps that `tidemark explore`, the judges and the chaos run share. It takes each
// fault's arguments and repairs from the ACTIONS table, so a new action needs no code here.
import { ACTION_NAMES, ACTIONS, type ActionName, type Racks } from "@tidemark/cluster";
import { splitStep, type Step } from "@tidemark/drills";
import type { Dice } from "./dice.ts";

/** The actions that break something. */
export const FAULT_NAMES = ACTION_NAMES.filter((name) => ACTIONS[name].repairedBy.length > 0);

const PRODUCE_ERRORS = ["NOT_LEADER_OR_FOLLOWER", "REQUEST_TIMED_OUT", "INVALID_RECORD"];

/** A broker's id, a rack's name, "controller" or "clients". */
type Party = number | string;

export interface FaultChoices {
  /** What a fault may hit. An entry that is repeated is hit more often. */
  readonly victims: readonly Party[];
  /** What may be at the far end of a broken link. */
  readonly peers: readonly Party[];
  readonly delaysMs: readonly number[];
  readonly racks?: Racks;
}

/** Draws faults, and remembers their repairs, so that each step is legal after the steps before it. */
export class RandomStory {
  /** `stopped` is the victim that is dead or paused until the repair. A cut link, for one, stops nobody. */
  private readonly repairs = new Map<string, { stopped: Party | undefined; steps: Step[] }>();

  constructor(
    private readonly dice: Dice,
    private readonly choices: FaultChoices,
  ) {}

  get needsRepair(): boolean {
    return this.repairs.size > 0;
  }

  readonly isRunning = (victim: Party): boolean =>
    ![...this.repairs.values()].some(({ stopped }) => stopped !== undefined && this.overlap(victim, stopped));

  /** Aims a fault at a victim that is running. The fault is no part of the story until it is passed to `inflict`. */
  drawFault(name: ActionName): Step {
    const { dice, choices } = this;
    const canHit = (victim: Party): boolean => victim !== "controller" || ACTIONS[name].takes[0] === "node";
    const victim = dice.pick(choices.victims.filter(canHit).filter(this.isRunning));
    const peer = dice.pick(choices.peers.filter((other) => !this.overlap(other, victim)));
    const args = ACTIONS[name].takes.map((kind, index) => {
      if (kind === "ms") return dice.pick(choices.delaysMs);
      if (kind === "requests") return { request: "Produce", times: dice.int(1, 3) };
      if (kind === "failure") return { request: "Produce", times: dice.int(1, 3), error: dice.pick(PRODUCE_ERRORS) };
      return index === 0 ? victim : peer;
    });
    return { [name]: args.length === 1 ? args[0] : args } as Step;
  }

  /** Notes how to repair the fault, and returns the fault. */
  inflict(fault: Step): Step {
    const [name, value] = splitStep(fault);
    const victim = [value].flat()[0] as Party;
    const steps = ACTIONS[name as ActionName].repairedBy.map((repair) =>
      repair === "heal" || repair === "release" ? repair : ({ [repair]: victim } as Step),
    );
    // A repair such as `heal` names no victim, and ends every fault of its kind at once.
    const stopped = steps.every((step) => typeof step === "string") ? undefined : victim;
    this.repairs.set(JSON.stringify(stopped ?? steps), { stopped, steps });
    return fault;
  }

  repairOne(): Step[] {
    const [key, { steps }] = this.dice.pick([...this.repairs]);
    this.repairs.delete(key);
    return steps;
  }

  /** Links and the controller come first, since a broker cannot start without them. */
  repairAll(): Step[] {
    const turnOf = (stopped?: Party): number => (stopped === undefined ? 0 : stopped === "controller" ? 1 : 2);
    const repairs = this.dice.shuffled([...this.repairs.values()]);
    this.repairs.clear();
    return repairs.sort((a, b) => turnOf(a.stopped) - turnOf(b.stopped)).flatMap(({ steps }) => steps);
  }

  private overlap(a: Party, b: Party): boolean {
    const membersOf = (party: Party): readonly Party[] => this.choices.racks?.[party] ?? [party];
    return membersOf(a).some((member) => membersOf(b).includes(member));
  }
}
