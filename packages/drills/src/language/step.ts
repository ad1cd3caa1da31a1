// Reads steps. Most steps have a short and a long form, and the `...Args` functions turn both into one shape.
import { ACTIONS, namesRequests, type ActionName, type Bound } from "@tidemark/cluster";
import { ROLES, type Drill, type RoleName, type Step, type StepValues } from "./schema.ts";

/** Splits a step into its name and its value. A step that has only a time is named "at". */
export function splitStep(step: Step): [name: string, value: unknown] {
  if (typeof step === "string") return [step, null];
  const entries = Object.entries(step);
  return entries.find(([name]) => name !== "at") ?? entries[0]!;
}

/** When a step with `at` is due. */
export const timeOf = (step: Step): number | undefined => (typeof step === "string" ? undefined : step.at);

/** The arguments of each use of an action: `kill: [1, 2]` is two uses, and `cut: [1, 2]` is one. */
export function actionUses(name: ActionName, value: unknown): unknown[][] {
  const { length } = ACTIONS[name].takes;
  const given: unknown[] = value === null || (value === true && length === 0) ? [] : [value].flat();
  if (namesRequests(ACTIONS[name].takes[0])) {
    return given.map((one) => [typeof one === "string" ? { request: one } : one]);
  }
  return length === 1 && given.length > 1 ? given.map((one) => [one]) : [given];
}

export interface ProduceArgs {
  readonly count: number;
  readonly awaited: boolean;
  readonly key?: string | undefined;
  readonly value?: string | undefined;
  readonly tombstone?: boolean | undefined;
  readonly partition?: number | undefined;
  readonly topic?: string | undefined;
  readonly producer?: string | undefined;
}

export function produceArgs(written: StepValues["produce"]): ProduceArgs {
  if (typeof written === "number") return { count: written, awaited: true };
  const { count, await: awaited = true, key, ...rest } = written;
  return { ...rest, count, awaited, key: key?.toString() };
}

/** Reads a `begin`, `commit` or `abort`. Without a name, it is the first producer's. */
export function endArgs(written: StepValues["commit"]): { producer: string | undefined; awaited: boolean } {
  if (written instanceof Object) return { producer: written.producer, awaited: written.await ?? true };
  return { producer: written?.toString(), awaited: true };
}

export type JoinArgs = Omit<Extract<StepValues["join"], object>, "member"> & { readonly member: string };

export const joinArgs = (written: StepValues["join"]): JoinArgs =>
  typeof written === "object" ? { ...written, member: String(written.member) } : { member: String(written) };

export type DeleteArgs = { readonly before: number | "all"; readonly partition: number | "all" };

export const deleteArgs = (written: StepValues["delete-records"]): DeleteArgs =>
  typeof written === "object" ? { partition: "all", ...written } : { before: written, partition: "all" };

export type AimArgs = Exclude<StepValues["aim"], string>;

export const aimArgs = (written: StepValues["aim"]): AimArgs =>
  typeof written === "string" ? { app: written } : written;

/** The topic that a step names, if it names one. */
export function topicIn(step: Step): string | undefined {
  const [name, value] = splitStep(step);
  if (name === "delete-topic") return (value as string | null) ?? undefined;
  return value instanceof Object && "topic" in value ? value.topic?.toString() : undefined;
}

/**
 * The steps in the order in which they run, with each `repeat` written out. `number` is the step's place in the file,
 * from 1, and the steps inside a `repeat` share its number.
 */
export function unroll(steps: readonly Step[], outer?: number): { step: Step; number: number }[] {
  return steps.flatMap((step, index) => {
    const number = outer ?? index + 1;
    if (typeof step === "string" || !("repeat" in step)) return { step, number };
    const once = unroll(step.repeat.steps as Step[], number);
    return Array.from({ length: step.repeat.times }, () => once).flat();
  });
}

export const stepsOf = (drill: Pick<Drill, "steps">): Step[] => unroll(drill.steps).map(({ step }) => step);

export const hasStep = (drill: Drill, name: string): boolean =>
  stepsOf(drill).some((step) => splitStep(step)[0] === name);

export const isRole = (word: unknown): word is RoleName => ROLES.includes(word as RoleName);

/** A value as a file would have it on one line. */
export function inlineYaml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inlineYaml).join(", ")}]`;
  if (typeof value !== "object" || value === null) return String(value);
  const entries = Object.entries(value).map(([key, inner]) => `${key}: ${inlineYaml(inner)}`);
  return `{ ${entries.join(", ")} }`;
}

export function describeStep(step: Step): string {
  const [name, value] = splitStep(step);
  return value === null ? name : `${name}: ${inlineYaml(value)}`;
}

export function describeBound(bound: Bound): string {
  if (typeof bound === "number") return String(bound);
  if (bound.max === undefined) return `at least ${bound.min ?? 0}`;
  return bound.min === undefined ? `at most ${bound.max}` : `${bound.min} to ${bound.max}`;
}

/** The keys of an `until` that are options and not conditions. */
export const UNTIL_OPTIONS = ["topic", "app", "partition", "timeoutMs", "optional"];

/** Whether an action's argument is a name that the drill gave to a rack, an app or a member. */
export const isName = (word: unknown): word is string =>
  typeof word === "string" && !isRole(word) && !/^(\d+|controller|clients)$/.test(word);

/** The configs in a `set` step, which are all its keys but `topic`. */
export const configsIn = ({ topic: _topic, ...configs }: StepValues["set"]): StepValues["set"] => configs;

/** The group of the drill's own members on its first topic. The group on any other topic is "drill-TOPIC". */
export const GROUP_ID = "drill";

export const isOwnGroup = (id: string): boolean => id === GROUP_ID || id.startsWith(`${GROUP_ID}-`);
