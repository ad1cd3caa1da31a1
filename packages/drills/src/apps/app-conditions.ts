// Tests what an `until` asks of an app. Each test returns undefined if its condition holds, and otherwise describes
// what it sees.
import { counted } from "@tidemark/wording";
import { destinationsOf, listed } from "../language/app-spec.ts";
import type { Condition } from "../language/schema.ts";
import { lagOf } from "../groups/committed-offsets.ts";
import { unhandled } from "./verdict/app-history.ts";
import { outputsIn } from "./app-records.ts";
import { describeSilence } from "./app-problems.ts";
import type { App } from "./app.ts";

/** How long an app that has nothing left to handle gets for its last commit. */
const LAST_COMMIT_MS = 12_000;

function ofOutputs(app: App, condition: Condition, lastActionAt: number): string | undefined {
  const { handled = 0, missed = 0, newOutputs, idle, partition } = condition;
  const { name, history, spec } = app;
  const silence = (): string => describeSilence(history, app.records.destinations);
  if (handled > 0 && app.handled < handled) return `${name} has handled ${counted(app.handled, "record")}${silence()}`;
  if (missed > 0 && unhandled(history).missed.length < missed) {
    return `${name} has committed past ${counted(unhandled(history).missed.length, "record")} without an output`;
  }
  const waiting = idle ? unhandled(history).ahead.length : 0;
  if (waiting > 0) return `${name} has yet to handle ${counted(waiting, "record")}${silence()}`;
  if (newOutputs === undefined) return undefined;
  const destinations = [...destinationsOf(spec), ...listed(spec.deadLetter)];
  const fresh = history.inputs.filter((input) =>
    destinations.some((destination) => outputsIn(input, destination).some(({ seenAt }) => seenAt > lastActionAt)),
  );
  for (const one of partition === "all" ? app.topic.partitions.map((state) => state.partition) : [partition]) {
    const { length } = fresh.filter((input) => input.partition === (one ?? input.partition));
    const where = one === undefined ? "" : ` of partition ${one}`;
    if (length < newOutputs) return `${name} has since handled ${counted(length, "record")}${where}${silence()}`;
  }
  return undefined;
}

function ofMembers({ name, group, instances }: App, { members, stable }: Condition): string | undefined {
  if (members !== undefined && !(group.isSettled && group.size === members)) {
    return `the group of ${name} has ${counted(group.size, "member")}${group.isSettled ? "" : ", and is not stable"}`;
  }
  if (!stable || !group.hasHadMembers) return undefined;
  const absent = instances.find(({ isWanted, run }) => isWanted && !group.hasMemberOf(run));
  if (absent) return `${absent.name} has not joined its group`;
  const isStable = group.isSettled && group.membersOf(["down", "paused"]).length === 0;
  return isStable ? undefined : `the group of ${name} is not stable`;
}

/** Says why the app is not at rest. Returns undefined once it has caught up with every topic that it reads. */
export async function restObstacle(app: App): Promise<string | undefined> {
  const { name, records, history, context } = app;
  if (!app.groups.every((group) => group.isSettled)) return `the group of ${name} is not stable`;
  if (!records.isReadToEnd) return `a topic of ${name} has an open transaction, or cannot be read`;
  const behind = history.sideInputs.find(({ topic, committed }) =>
    records.topics.get(topic)!.log.progress.some((reading, at) => !reading || lagOf(reading, committed.get(at)) > 0),
  );
  const lag =
    (await context.commits.obstacle(app.group.id, app.topic, { lag: 0 })) ??
    (behind && `${name} has not caught up with ${behind.topic}`);
  const movedAt = history.inputs.reduce(
    (latest, { seenAt }) => Math.max(latest, seenAt),
    history.commits.at(-1)?.time ?? 0,
  );
  if (!lag && app.readAt < movedAt) return `the store of ${name} has not been read since its last commit`;
  const activeAt = Math.max(app.lastOutputAt, movedAt, ...app.instances.map(({ run }) => run.startedAt));
  // Some apps commit only every so many records, or stop one short of the end. Their lag never reaches zero, so a long
  // quiet time counts as rest too.
  const isIdle = app.readAt - activeAt >= LAST_COMMIT_MS;
  return isIdle && unhandled(history).ahead.length === 0 ? undefined : lag;
}

/** The condition `newOutputs` counts the outputs that came after `lastActionAt`. */
export async function appObstacle(app: App, condition: Condition, lastActionAt: number): Promise<string | undefined> {
  return (
    ofOutputs(app, condition, lastActionAt) ??
    ofMembers(app, condition) ??
    (condition.caughtUp && (await restObstacle(app))) ??
    app.context.commits.obstacle(app.group.id, app.topic, condition)
  );
}
