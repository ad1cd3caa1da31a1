import { ACTIONS, type ActionName } from "../actions.ts";
import type { Bound, Role, Step } from "./schema.ts";

export function splitStep(step: Step): [name: string, value: unknown] {
  return typeof step === "string" ? [step, null] : Object.entries(step)[0]!;
}

/** The arguments of each use of an action: `kill: [1, 2]` is two uses, and `cut: [1, 2]` is one. */
export function actionUses(name: ActionName, value: unknown): unknown[][] {
  const { length } = ACTIONS[name].takes;
  const given: unknown[] = value === null || (value === true && length === 0) ? [] : [value].flat();
  return length === 1 && given.length > 1 ? given.map((one) => [one]) : [given];
}

export const isRole = (word: unknown): word is Role =>
  word === "leader" || word === "follower" || word === "coordinator";

/** A value as a file would have it on one line. */
export function flow(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(flow).join(", ")}]`;
  if (typeof value !== "object" || value === null) return String(value);
  const entries = Object.entries(value).map(([key, inner]) => `${key}: ${flow(inner)}`);
  return `{ ${entries.join(", ")} }`;
}

export function describeStep(step: Step): string {
  const [name, value] = splitStep(step);
  return value === null ? name : `${name}: ${flow(value)}`;
}

export function within(bound: Bound, actual: number | null | undefined): boolean {
  if (actual === null || actual === undefined) return false;
  return typeof bound === "number" ? actual === bound : actual >= (bound.min ?? 0) && actual <= (bound.max ?? Infinity);
}

export function describeBound(bound: Bound): string {
  if (typeof bound === "number") return String(bound);
  if (bound.max === undefined) return `at least ${bound.min ?? 0}`;
  return bound.min === undefined ? `at most ${bound.max}` : `${bound.min} to ${bound.max}`;
}
