import type { SettingsInit } from "@tidemark/protocol";
import { ACTIONS, isActionName, type ActionDefinition } from "../actions.ts";
import type { Bound, Condition, Offsets, Step, StepValues } from "../drill/schema.ts";
import { actionUses, describeBound, describeStep, flow, splitStep } from "../drill/step.ts";

const records = (count: number): string => `${count.toLocaleString("en-US")} record${count === 1 ? "" : "s"}`;

export const settingList = (settings: SettingsInit): string[] =>
  Object.entries(settings).map(([name, value]) => `${name}=${value}`);

function tellOffsets(what: string, wanted: Offsets): string {
  const byBroker = typeof wanted === "number" ? [] : Object.entries(wanted).filter(([key]) => /^\d+$/.test(key));
  if (byBroker.length === 0) return `the leader's ${what} is ${describeBound(wanted as Bound)}`;
  return byBroker.map(([id, bound]) => `broker ${id}'s ${what} is ${describeBound(bound as Bound)}`).join(" and ");
}

type Tellers<Values> = { [Name in keyof Values]-?: (value: NonNullable<Values[Name]>) => string };

const CONDITIONS: Partial<Tellers<Condition>> = {
  leader: (id) => (id === "none" ? "there is no leader" : id === "any" ? "there is a leader" : `broker ${id} leads`),
  isr: (ids) => (ids === "full" ? "every replica is in the ISR" : `the ISR is ${flow(ids)}`),
  elr: (ids) => `the eligible leader replicas are ${flow(ids)}`,
  replicas: (ids) => `the replicas are ${flow(ids)}`,
  leo: (wanted) => tellOffsets("LEO", wanted),
  hw: (wanted) => tellOffsets("high watermark", wanted),
  logStart: (wanted) => tellOffsets("log start offset", wanted),
  truncated: (id) => `broker ${id} has truncated its log`,
  fenced: (id) => `broker ${id} is fenced`,
  down: (id) => `broker ${id} has exited`,
  error: (name) => `the producer gets ${name}`,
  acked: (count) => `the producer has had ${records(count)} acknowledged`,
  newAcks: (count) => `the producer has had another ${records(count)} acknowledged`,
  pending: (bound) => (bound === 0 ? "every write has its answer" : `${describeBound(bound)} writes await an answer`),
  consumed: (count) => `the group has read ${records(count)}`,
  members: (count) => `the group is stable, with ${count} in it`,
};

function tellCondition({ partition, ...condition }: Condition): string {
  const parts = Object.entries(condition)
    .filter(([name]) => name !== "timeoutMs")
    .map(([name, value]) => CONDITIONS[name as keyof Condition]?.(value as never) ?? `${name} is ${flow(value)}`);
  const where =
    partition === undefined ? "" : partition === "all" ? " in every partition" : ` in partition ${partition}`;
  return `wait until ${parts.join(", and ")}${where}`;
}

const STEPS: Partial<Tellers<StepValues>> = {
  produce: (order) =>
    typeof order === "number"
      ? `produce ${records(order)}`
      : `produce ${records(order.count)}${order.await === false ? ", without waiting for the answers" : ""}`,
  traffic: (order) => `${order === "stop" ? "stop" : "start"} the background traffic`,
  until: tellCondition,
  set: (settings) => `set ${settingList(settings).join(", ")}`,
  reassign: (order) => `reassign to the replicas ${flow(Array.isArray(order) ? order : order.replicas)}`,
  elect: (type) => `ask for ${type === "unclean" ? "an" : "a"} ${type} election`,
  wait: (ms) => `wait ${ms} ms`,
  say: (text) => text,
  join: (member) => `member ${member} joins the group`,
  commit: (member) => `member ${member} commits what it has read`,
  leave: (member) => `member ${member} commits and leaves`,
  crash: (member) => `member ${member} crashes`,
};

/** A drill's step as a sentence. */
export function tellStep(step: Step): string {
  const [name, value] = splitStep(step);
  if (!isActionName(name)) return STEPS[name as keyof StepValues]?.(value as never) ?? describeStep(step);
  const action: ActionDefinition = ACTIONS[name];
  return actionUses(name, value)
    .map((args) => action.text(...(args as never[])))
    .join("; ");
}
