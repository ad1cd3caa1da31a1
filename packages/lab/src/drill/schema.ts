// The drill format. The types, the checks of a file and the JSON Schema for editors all come from here.
import * as z from "zod";
import { nearest } from "@tidemark/protocol";
import { ACTION_NAMES, ACTIONS, type ActionName } from "../actions.ts";

const MAX_DRILL_BROKERS = 20;
const MAX_PARTITIONS = 1000;
const MAX_PRODUCE = 1_000_000;
const MAX_TRAFFIC = 100_000_000;
const MAX_WAIT_MS = 3_600_000;

export const unknownWord = (what: string, word: string, valid: readonly string[]): string =>
  `Unknown ${what} ${JSON.stringify(word.slice(0, 40))}. Did you mean "${nearest(word, valid)}"?`;

/** Each message finishes the sentence "... must be". */
const be = (error: string): { error: string } => ({ error });

function whole(min: number, max = Number.MAX_SAFE_INTEGER): z.ZodInt {
  const range = max === Number.MAX_SAFE_INTEGER ? `, at least ${min}` : ` from ${min} to ${max}`;
  return z
    .int(be(`a whole number${range}`))
    .min(min)
    .max(max);
}

function map<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const keys = Object.keys(shape);
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys" ? unknownWord("key", issue.keys[0]!, keys) : `a map of ${keys.join(", ")}`,
  });
}

const text = z.string(be("text"));
const flag = z.boolean(be("true or false"));
const id = z.int(be("a broker id"));
const ids = z.array(id, be("a list of broker ids, such as [1, 2]"));
const member = z.union([text, z.int()], be("a member's name"));
const range = map({ min: whole(0), max: whole(0) }).partial();
const bound = z.union([whole(0), range], be("a number, or { min, max }"));
const offsets = z.union(
  [whole(0), z.record(z.string().regex(/^\d+$/), bound), range],
  be("an offset, { min, max }, or a map from broker ids to those"),
);
const partition = z.union([whole(0), z.literal("all")], be("a partition's number, or all"));

export const settingsSchema = z.record(
  z.string(),
  z.union([z.string(), z.number(), z.boolean()], be("a number, a word, true or false")),
  be("a map from Kafka's config names to values"),
);

const AWAITED_EVENTS = [
  "write-refused",
  "duplicate-dropped",
  "follower-lagging",
  "segment-deleted",
  "log-restarted",
] as const;

const conditionSchema = map({
  partition: partition.describe("Which partition the other conditions concern. The default is 0."),
  leader: z.union([id, z.enum(["none", "any"])], be("a broker id, none or any")),
  isr: z.union([ids, z.literal("full")], be("a list of broker ids, or full")).describe("In any order."),
  elr: ids.describe("The eligible leader replicas, in any order."),
  replicas: ids.describe("The assigned replicas, in any order."),
  leo: offsets.describe("The leader's log end offset, or that of the brokers named."),
  hw: offsets.describe("The leader's high watermark, or that of the brokers named."),
  logStart: offsets.describe("The leader's log start offset, or that of the brokers named."),
  truncated: id.describe("This broker has cut its log, since the last step that waited for that."),
  fenced: id.describe("The controller has fenced this broker."),
  down: id.describe("This broker's process has exited."),
  error: text.describe("The producer has met this error, since the last step that waited for it."),
  acked: whole(0).describe("At least this many records have been acknowledged."),
  newAcks: whole(1).describe("At least this many records have been acknowledged since this step began."),
  pending: bound.describe("Records that are sent and have no answer yet."),
  read: whole(0).describe("A consumer can read at least this many different records."),
  event: z
    .enum(AWAITED_EVENTS, be(AWAITED_EVENTS.join(" or ")))
    .describe("It has happened, since the last step that waited for it."),
  consumed: whole(0).describe("The group has read at least this many records, repeats included."),
  members: whole(0).describe("The group is stable, with this many members."),
  timeoutMs: whole(1, MAX_WAIT_MS).describe("By default, long enough for the cluster's failure timers."),
}).partial();

const count = whole(1, MAX_PRODUCE);

/** The steps that are not actions. */
export const STEP_SCHEMAS = {
  produce: z
    .union([count, map({ count, await: flag.optional() })], be("a number of records, or { count, await }"))
    .describe("Write records one at a time, each awaited; or with await: false, all at once."),
  traffic: z
    .union(
      [z.enum(["start", "stop"]), map({ perSecond: whole(1, 10_000_000), count: whole(1, MAX_TRAFFIC) }).partial()],
      be("start, stop or { perSecond, count }"),
    )
    .describe("Start or stop background load."),
  until: conditionSchema.describe("Wait until every condition given holds."),
  set: settingsSchema.describe("Change the topic's config."),
  reassign: z
    .union([ids, map({ partition, replicas: ids })], be("a list of broker ids, or { partition, replicas }"))
    .describe("Move partition 0, or the one named, to these replicas."),
  elect: z
    .enum(["preferred", "unclean"], be("preferred or unclean"))
    .describe("Request an election in each partition."),
  wait: whole(0, MAX_WAIT_MS).describe("Wait this many milliseconds."),
  say: text.describe("Put a line on the timeline."),
  join: member.describe("Start a member of the consumer group."),
  commit: member.describe("Commit what this member has read."),
  leave: member.describe("Let this member commit and leave the group."),
  crash: member.describe("End this member without a commit or a goodbye."),
};

/** What an action may name in place of a broker's id. */
export const ROLES = ["leader", "follower", "coordinator"] as const;
export type Role = (typeof ROLES)[number];

const COUNTS = ["sent", "acked", "refused", "unknown", "lost", "duplicated", "reordered", "writtenUnacked"] as const;
const MORE_COUNTS = ["readThenLost", "diverged", "expired", "unavailableMs", "readTwice", "skipped"] as const;
export const COUNT_NAMES = [...COUNTS, ...MORE_COUNTS];
type CountName = (typeof COUNT_NAMES)[number];

const expectSchema = map({
  ...(Object.fromEntries(COUNT_NAMES.map((name) => [name, bound])) as Record<CountName, typeof bound>),
  errors: z.record(z.string(), bound, be("a map from error names to numbers")),
}).partial();

const topicSchema = map({
  name: text,
  replicas: z
    .union([ids, z.array(ids).max(MAX_PARTITIONS)], be("a list of broker ids, or one such list for each partition"))
    .describe("The first of each list leads."),
  partitions: whole(1, MAX_PARTITIONS),
  replicationFactor: whole(1, MAX_DRILL_BROKERS),
  config: settingsSchema,
}).partial();

/** Steps are checked one by one, by their names, so that a mistake is told in terms of the step that was meant. */
export const drillSchema = map({
  name: text.optional().describe("The default is the file's name."),
  about: text.optional().describe("One line, for the list of drills."),
  lesson: text.optional().describe("Printed after the ledger."),
  brokers: whole(1, MAX_DRILL_BROKERS).optional().describe("The default is 3."),
  cluster: settingsSchema.optional().describe("Controller and broker configs."),
  topic: topicSchema.optional(),
  producer: settingsSchema.optional().describe("Kafka's producer configs."),
  steps: z.array(z.unknown(), be("a list of steps")).min(1),
  expect: expectSchema.optional(),
  contrasts: z
    .array(map({ set: settingsSchema, about: text, expect: expectSchema }), be("a list of { set, about, expect }"))
    .optional()
    .describe("Other settings worth trying with --set, and what they change."),
});

export type Bound = z.infer<typeof bound>;
export type Offsets = z.infer<typeof offsets>;
export type Condition = z.infer<typeof conditionSchema>;
export type Expectations = z.infer<typeof expectSchema>;
export type Target = number | Role | "controller" | "clients";

export type StepValues = { [Name in keyof typeof STEP_SCHEMAS]: z.infer<(typeof STEP_SCHEMAS)[Name]> };
type ActionValues = Record<ActionName, Target | readonly Target[] | null>;
type OneOf<Values> = { [Name in keyof Values]: { readonly [Only in Name]: Values[Name] } }[keyof Values];

/** As in a file: `{ produce: 3 }`, `{ kill: 1 }`, `{ cut: [1, 2] }`, `"heal"`. */
export type Step = OneOf<StepValues> | OneOf<ActionValues> | "heal";

/** A drill file as plain data, so that writing one out as YAML gives a file that runs. */
export type Drill = Omit<z.infer<typeof drillSchema>, "name" | "steps"> & { name: string; steps: readonly Step[] };

export const STEP_NAMES = [...Object.keys(STEP_SCHEMAS), ...ACTION_NAMES];

function actionSchema(name: ActionName): z.ZodType {
  const [broker, role] = [whole(1, MAX_DRILL_BROKERS), [...ROLES]];
  const kinds = {
    broker: z.union([broker, z.enum(role)]),
    node: z.union([broker, z.enum([...role, "controller"])]),
    end: z.union([broker, z.enum([...role, "controller", "clients"])]),
    ms: whole(0, MAX_WAIT_MS),
  };
  const [first, ...rest] = ACTIONS[name].takes.map((kind) => kinds[kind]);
  if (first === undefined) return z.union([z.null(), z.literal(true)]);
  return rest.length === 0 ? z.union([first, z.array(first).min(1)]) : z.tuple([first, ...rest]);
}

export function drillJsonSchema(): object {
  const actions = ACTION_NAMES.map((name) => [name, actionSchema(name).describe(`${ACTIONS[name].about}.`)]);
  const oneStep = z.strictObject({ ...STEP_SCHEMAS, ...Object.fromEntries(actions) }).partial();
  const steps = z.array(z.union([z.literal("heal"), oneStep.meta({ minProperties: 1, maxProperties: 1 })])).min(1);
  return z.toJSONSchema(drillSchema.extend({ steps }).meta({ title: "A tidemark drill" }), { target: "draft-7" });
}
