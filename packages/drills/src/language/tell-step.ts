import { ACTIONS, isActionName, type ActionDefinition, type Bound, type OffsetBounds } from "@tidemark/cluster";
import type { SettingsInit } from "@tidemark/metadata";
import { counted } from "@tidemark/wording";
import { describeDependencyFault, isDependencyFault } from "./dependency-steps.ts";
import type { Condition, Drill, Step, StepValues } from "./schema.ts";
import {
  actionUses,
  configsIn,
  deleteArgs,
  describeBound,
  describeStep,
  endArgs,
  inlineYaml,
  isName,
  joinArgs,
  produceArgs,
} from "./step.ts";
import { splitStep, timeOf, topicIn, UNTIL_OPTIONS } from "./step.ts";
import { tellExpectations } from "./tell-expectations.ts";

const records = (count: number): string => `${count.toLocaleString("en-US")} record${count === 1 ? "" : "s"}`;

export const settingList = (settings: SettingsInit): string[] =>
  Object.entries(settings).map(([name, value]) => `${name}=${value}`);

function tellOffsets(what: string, wanted: OffsetBounds): string {
  const byBroker = typeof wanted === "number" ? [] : Object.entries(wanted).filter(([key]) => /^\d+$/.test(key));
  if (byBroker.length === 0) return `the leader's ${what} is ${describeBound(wanted as Bound)}`;
  return byBroker.map(([id, bound]) => `broker ${id}'s ${what} is ${describeBound(bound as Bound)}`).join(" and ");
}

type Tellers<Values> = { [Name in keyof Values]-?: (value: NonNullable<Values[Name]>) => string };

const CONDITIONS: Partial<Tellers<Condition>> = {
  leader: (id) => (id === "none" ? "there is no leader" : id === "any" ? "there is a leader" : `broker ${id} leads`),
  isr: (ids) => (ids === "full" ? "every replica is in the ISR" : `the ISR is ${inlineYaml(ids)}`),
  elr: (ids) => `the eligible leader replicas are ${inlineYaml(ids)}`,
  replicas: (ids) => `the replicas are ${inlineYaml(ids)}`,
  leo: (wanted) => tellOffsets("LEO", wanted),
  hw: (wanted) => tellOffsets("high watermark", wanted),
  logStart: (wanted) => tellOffsets("log start offset", wanted),
  uncopied: (count) => `the leaders have ${records(count)} that no follower has`,
  kept: (count) => `the leader's log holds at most ${records(count)}`,
  truncated: (id) => `broker ${id} has truncated its log`,
  fenced: (id) => `broker ${id} is fenced`,
  down: (id) => `broker ${id} has exited`,
  error: (name) => `the producer gets ${name}`,
  held: (count) => `${counted(count, "request")} ${count === 1 ? "is" : "are"} held`,
  touched: (count) => `the fault has touched ${counted(count, "request")}`,
  acked: (count) => `the producer has had ${records(count)} acknowledged`,
  newAcks: (count) => `the producer has had another ${records(count)} acknowledged`,
  pending: (bound) => (bound === 0 ? "every write has its answer" : `${describeBound(bound)} writes await an answer`),
  read: (count) => `a consumer has read ${records(count)}`,
  event: (kind) => `a broker reports ${kind}`,
  consumed: (count) => `the group has read ${records(count)}`,
  members: (count) => `the group is stable, with ${counted(count, "member")}`,
  handled: (count) => `${records(count)} ${count === 1 ? "is" : "are"} handled`,
  missed: (count) => `a commit has passed ${records(count)} without an output`,
  newOutputs: (count) => `another ${records(count)} ${count === 1 ? "is" : "are"} handled`,
  stable: () => "the group is stable, and its members are the instances that run",
  idle: () => "the app has handled or passed every record",
  caughtUp: () => "the app has no lag on any topic that it reads",
  lag: (bound) => `the lag is ${describeBound(bound)}`,
  committed: (count) => `${records(count)} ${count === 1 ? "is" : "are"} committed`,
};

export function tellCondition({ partition, ...condition }: Condition): string {
  const parts = Object.entries(condition)
    .filter(([name]) => !UNTIL_OPTIONS.includes(name))
    .map(([name, value]) => CONDITIONS[name as keyof Condition]?.(value as never) ?? `${name} is ${inlineYaml(value)}`);
  const where =
    partition === undefined ? "" : partition === "all" ? " in every partition" : ` in partition ${partition}`;
  return `until ${parts.join(", and ")}${where}${condition.optional ? ", if that comes" : ""}`;
}

function tellEnding(verb: string, args: StepValues["commit"]): string {
  const { producer, awaited } = endArgs(args);
  return `${producer === undefined ? "the producer" : `client ${producer}`} ${verb}${awaited ? "" : ", without waiting for the answer"}`;
}

const STEPS: Partial<Tellers<StepValues>> = {
  produce: (args) => {
    const { count, awaited, key, tombstone, producer } = produceArgs(args);
    const what = `${tombstone ? counted(count, "tombstone") : records(count)}${key === undefined ? "" : ` with the key ${key}`}`;
    return `produce ${what}${producer ? `, as producer ${producer}` : ""}${awaited ? "" : ", without waiting for the answers"}`;
  },
  traffic: (args) => `${args === "stop" ? "stop" : "start"} the background traffic`,
  until: (condition) => `wait ${tellCondition(condition)}`,
  set: (settings) => `set ${settingList(configsIn(settings)).join(", ")}`,
  "add-partitions": (args) => `add ${counted(typeof args === "number" ? args : args.count, "partition")}`,
  "delete-records": (args) => {
    const { before, partition } = deleteArgs(args);
    const where = partition === "all" ? "" : ` in partition ${partition}`;
    return `delete ${before === "all" ? "all records" : `the records before offset ${before}`}${where}`;
  },
  "delete-topic": () => "delete the topic, and make it again",
  expect: tellExpectations,
  reassign: (args) => `reassign to the replicas ${inlineYaml(Array.isArray(args) ? args : args.replicas)}`,
  elect: (args) => {
    const type = typeof args === "string" ? args : args.type;
    return `ask for ${type === "unclean" ? "an" : "a"} ${type} election`;
  },
  aim: () => "from now on, kill the app if it commits past an output that it owes, or if it stalls",
  wait: (ms) => `wait ${ms} ms`,
  say: (text) => text,
  join: (args) => `member ${joinArgs(args).member} joins the group`,
  begin: (args) => tellEnding("begins a transaction", args),
  commit: (args) => tellEnding("commits", args),
  abort: (args) => tellEnding("aborts its transaction", args),
  leave: (member) => `member ${member} commits and leaves`,
  crash: (member) => `member ${member} crashes`,
};

/** A drill's step as a sentence. */
export function tellStep(step: Step, drill: Pick<Drill, "racks">): string {
  const time = timeOf(step);
  if (time === undefined) return tellWithoutTime(step, drill);
  return splitStep(step)[0] === "at"
    ? `time passes until ${time} ms`
    : `at ${time} ms, ${tellWithoutTime(step, drill)}`;
}

function tellWithoutTime(step: Step, { racks = {} }: Pick<Drill, "racks">): string {
  const [name, value] = splitStep(step);
  const subject = (value as Condition | null)?.app ?? topicIn(step);
  const where = subject === undefined ? "" : ` (${subject})`;
  if (!isActionName(name)) return (STEPS[name as keyof StepValues]?.(value as never) ?? describeStep(step)) + where;
  const action: ActionDefinition = ACTIONS[name];
  // An action's `text` describes nodes and racks. An app or a group member gets a plainer sentence.
  const isClient = (target: unknown): target is string => isName(target) && !Object.hasOwn(racks, target);
  return actionUses(name, value)
    .map((args) => {
      if (isDependencyFault(args[0])) return describeDependencyFault(name, args[0]);
      return isClient(args[0]) ? `${name} ${args[0]}` : action.text(...(args as never[]));
    })
    .join("; ");
}
