// The drill format. The types, the checks of a file and the JSON Schema for editors all come from here.
import * as z from "zod";
import {
  ACTION_NAMES,
  ACTIONS,
  ERROR_NAMES,
  REQUEST_NAMES,
  type ActionName,
  type RequestChoice,
  type RequestFailure,
} from "@tidemark/cluster";
import { DEPENDENCY_FAULTS, type DependencyFaultArgs } from "./dependency-steps.ts";
import { appSchema } from "./app-spec.ts";
import { mustBe, command, flag, listOf, map, pairs, text, wholeNumber } from "./schema-parts.ts";

export const MAX_DRILL_BROKERS = 20;
export const MAX_PARTITIONS = 1000;
const MAX_PRODUCE = 1_000_000;
const MAX_TRAFFIC = 100_000_000;
export const MAX_STEPS = 10_000;
const MAX_WAIT_MS = 3_600_000;
export const MAX_AT_MS = 7_200_000;

const id = z.int(mustBe("a broker id"));
const ids = z.array(id, mustBe("a list of broker ids, such as [1, 2]"));
const member = z.union([text, z.int()], mustBe("a member's name"));
const range = map({ min: wholeNumber(0), max: wholeNumber(0) }).partial();
const bound = z.union([wholeNumber(0), range], mustBe("a number, or { min, max }"));
const offsets = z.union(
  [wholeNumber(0), z.record(z.string().regex(/^\d+$/), bound), range],
  mustBe("an offset, { min, max }, or a map from broker ids to those"),
);
const steps = z.array(z.unknown(), mustBe("a list of steps")).min(1);
const partition = z.union([wholeNumber(0), z.literal("all")], mustBe("a partition's number, or all"));

export const settingsSchema = z.record(
  z.string(),
  z.union([z.string(), z.number(), z.boolean()], mustBe("a number, a word, true or false")),
  mustBe("a map from Kafka's config names to values"),
);

const AWAITED_EVENTS = [
  "write-refused",
  "duplicate-dropped",
  "follower-lagging",
  "segment-deleted",
  "log-restarted",
  "offset-out-of-range",
  "commit-expired",
] as const;

const topic = text.describe("One of the drill's topics. The default is the first.");
const producer = text.describe("One of the drill's producers. The default is the first.");

const conditionSchema = map({
  topic,
  app: text.describe("The app that the conditions on outputs and on a group concern."),
  partition: partition.describe("Which partition the other conditions concern. The default is 0."),
  leader: z.union([id, z.enum(["none", "any"])], mustBe("a broker id, none or any")),
  isr: z
    .union([ids, z.literal("full")], mustBe("a list of broker ids, or full"))
    .describe("The in-sync replicas, in any order."),
  elr: ids.describe("The eligible leader replicas, in any order."),
  replicas: ids.describe("The assigned replicas, in any order."),
  leo: offsets.describe("The leader's log end offset, or that of the brokers named."),
  hw: offsets.describe("The leader's high watermark, or that of the brokers named."),
  logStart: offsets.describe("The leader's log start offset, or that of the brokers named."),
  uncopied: wholeNumber(1).describe(
    "At least this many of the topic's records are on their leader and on no follower.",
  ),
  kept: wholeNumber(0).describe(
    "The leader's log holds at most this many records, which compaction and retention make fewer.",
  ),
  truncated: id.describe("This broker has cut its log, since the last step that waited for that."),
  fenced: id.describe("The controller has fenced this broker."),
  down: id.describe("This broker's process has exited."),
  error: text.describe("The producer has met this error, since the last step that waited for it."),
  held: wholeNumber(1).describe("At least this many requests are held."),
  touched: wholeNumber(1).describe("At least this many requests have been held or failed since the last hold or fail."),
  acked: wholeNumber(0).describe("At least this many records have been acknowledged."),
  newAcks: wholeNumber(1).describe("At least this many records have been acknowledged since this step began."),
  pending: bound.describe("Records that are sent and have no answer yet."),
  read: wholeNumber(0).describe("A consumer can read at least this many different records."),
  event: z
    .enum(AWAITED_EVENTS, mustBe(AWAITED_EVENTS.join(" or ")))
    .describe("A broker has reported this event, since the last step that waited for it."),
  consumed: wholeNumber(0).describe("The group has read at least this many records, repeats included."),
  members: wholeNumber(0).describe("The group is stable, with this many members."),
  lag: bound.describe("Records past the group's commits: in the partition named, or else in all together."),
  committed: wholeNumber(0).describe(
    "The group has committed at least this many records: in the partition named, or else in all together.",
  ),
  handled: wholeNumber(0).describe("The app has handled at least this many different records."),
  missed: wholeNumber(1).describe("The app has committed past at least this many records that have no output yet."),
  newOutputs: wholeNumber(1).describe("At least this many records have got an output since the last action."),
  stable: z
    .literal(true, mustBe("true"))
    .describe("The app's group is stable, and its members are the instances that run."),
  idle: z.literal(true, mustBe("true")).describe("The app has handled every record, or has committed past it."),
  caughtUp: z.literal(true, mustBe("true")).describe("The app has no lag on any topic that it reads."),
  optional: flag.describe("If the condition does not come true, the drill goes on."),
  timeoutMs: wholeNumber(1, MAX_WAIT_MS).describe(
    "How long to wait. The default is long enough for the cluster's failure timers.",
  ),
}).partial();

const count = wholeNumber(1, MAX_PRODUCE);
const cut = z.union([wholeNumber(0), z.literal("all")], mustBe("an offset, or all"));
const election = z.enum(["preferred", "unclean"], mustBe("preferred or unclean"));

const COUNTS = ["sent", "acked", "refused", "unknown", "lost", "duplicated", "reordered", "writtenUnacked"] as const;
const MORE_COUNTS = ["readThenLost", "diverged", "expired", "unavailableMs"] as const;
const GROUP_COUNTS = ["readTwice", "skipped", "revoked", "stoppedMs"] as const;
const KEY_COUNTS = ["compacted", "resurrected"] as const;
const TRANSACTION_COUNTS = ["torn", "abortedRead", "hanging"] as const;
export const COUNT_NAMES = [...COUNTS, ...MORE_COUNTS, ...GROUP_COUNTS, ...KEY_COUNTS, ...TRANSACTION_COUNTS];
type CountName = (typeof COUNT_NAMES)[number];

export const APP_COUNTS = ["handled", "missed", "handledTwice", "deadLettered", "outOfOrder", "restarts"] as const;
const appCounts = map(
  Object.fromEntries(APP_COUNTS.map((name) => [name, bound])) as Record<(typeof APP_COUNTS)[number], typeof bound>,
).partial();

const expectSchema = map({
  ...(Object.fromEntries(COUNT_NAMES.map((name) => [name, bound])) as Record<CountName, typeof bound>),
  errors: z.record(z.string(), bound, mustBe("a map from error names to numbers")),
  apps: z.record(z.string(), appCounts, mustBe("a map from apps' names to their counts")),
}).partial();

const ending = map({ producer, await: flag }).partial();

/** The steps that are not actions. */
export const STEP_SCHEMAS = {
  produce: z
    .union(
      [
        count,
        map({
          count,
          await: flag.optional(),
          key: z.union([text, z.int()], mustBe("text")).optional(),
          value: text.optional().describe("The default is the record's number, or the topic's value."),
          tombstone: flag.optional(),
          partition: wholeNumber(0).optional().describe("By default a key decides, or the partitions take turns."),
          topic: topic.optional(),
          producer: producer.optional(),
        }),
      ],
      mustBe("a number of records, or { count, await }"),
    )
    .describe("Write records one at a time, each awaited; or with await: false, all at once."),
  traffic: z
    .union(
      [
        z.enum(["start", "stop"]),
        map({ perSecond: wholeNumber(1, 10_000_000), count: wholeNumber(1, MAX_TRAFFIC), topic, producer }).partial(),
      ],
      mustBe("start, stop or { perSecond, count }"),
    )
    .describe("Start or stop background load."),
  until: conditionSchema.describe("Wait until every condition given holds."),
  set: settingsSchema.describe("Change the config of the first topic, or of the one named by topic."),
  "add-partitions": z
    .union(
      [wholeNumber(1, MAX_PARTITIONS), map({ count: wholeNumber(1, MAX_PARTITIONS), topic: topic.optional() })],
      mustBe("a number of partitions, or { count, topic }"),
    )
    .describe("Give the topic this many more partitions."),
  "delete-records": z
    .union(
      [cut, map({ before: cut, partition: partition.optional(), topic: topic.optional() })],
      mustBe("an offset, all, or { before, partition, topic }"),
    )
    .describe("Delete the records before this offset, in every partition or in the one named."),
  "delete-topic": z
    .union([text, z.null()], mustBe("a topic's name, or nothing"))
    .describe("Delete the topic, and make it again, empty, with the same replicas and config."),
  reassign: z
    .union(
      [ids, map({ partition: partition.optional(), replicas: ids, topic: topic.optional() })],
      mustBe("a list of broker ids, or { partition, replicas }"),
    )
    .describe("Move partition 0, or the one named, to these replicas."),
  elect: z
    .union([election, map({ type: election, topic: topic.optional() })], mustBe("preferred or unclean"))
    .describe("Request an election in each partition."),
  aim: z
    .union(
      [text, map({ app: text, restartAfterMs: wholeNumber(1, MAX_WAIT_MS).optional() })],
      mustBe("an app's name, or { app, restartAfterMs }"),
    )
    .describe("From now on, kill the app once if it commits past an output that it owes, and once if it stalls."),
  wait: wholeNumber(0, MAX_WAIT_MS).describe("Wait this many milliseconds."),
  say: text.describe("Put a line on the timeline."),
  expect: expectSchema.describe("Check the counts as they stand now."),
  repeat: map({ times: wholeNumber(1, MAX_STEPS), steps }).describe("Do these steps several times."),
  join: z
    .union(
      [
        member,
        map({
          member,
          topic: topic.optional(),
          config: settingsSchema.optional().describe("Kafka's consumer configs."),
          msPerRecord: wholeNumber(0, MAX_WAIT_MS)
            .optional()
            .describe("How long the member takes to process each record."),
        }),
      ],
      mustBe("a member's name, or { member, topic, config, msPerRecord }"),
    )
    .describe("Start a member of the consumer group."),
  begin: z.union([text, z.null()], mustBe("a producer's name")).describe("Begin a transaction of this producer."),
  commit: z
    .union([member, z.null(), ending], mustBe("a member's or a producer's name, or { producer, await }"))
    .describe("Commit what this member has read, or this producer's transaction."),
  abort: z
    .union([text, z.null(), ending], mustBe("a producer's name, or { producer, await }"))
    .describe("Abort this producer's transaction."),
  leave: member.describe("Let this member commit and leave the group."),
  crash: member.describe("End this member at once. It neither commits nor leaves the group."),
};

/** The schema of a step's `at`. */
export const timeSchema = z
  .number(mustBe(`a number of milliseconds from 0 to ${MAX_AT_MS}`))
  .min(0)
  .max(MAX_AT_MS)
  .describe("Do the step this many milliseconds after the first could begin, whatever the other steps are doing.");

/** What an action may name in place of a broker's id. */
export const ROLES = ["leader", "follower", "coordinator", "transaction-coordinator"] as const;
/** The actions that may also name an app, and those that may name a member of the group. */
export const APP_ACTIONS: readonly ActionName[] = ["kill", "stop", "start", "pause", "resume"];
export const MEMBER_ACTIONS: readonly ActionName[] = ["pause", "resume"];
export type RoleName = (typeof ROLES)[number];

const topicSchema = map({
  replicas: z
    .union([ids, z.array(ids).max(MAX_PARTITIONS)], mustBe("a list of broker ids, or one such list for each partition"))
    .describe("Each partition's replicas. The first of each list leads."),
  partitions: wholeNumber(1, MAX_PARTITIONS),
  replicationFactor: wholeNumber(1, MAX_DRILL_BROKERS),
  config: settingsSchema,
  key: text.describe("Each record's key. {id} and {uuid} become its token, {n} its number and {now} the time."),
  value: listOf(text, "text").describe(
    "Each record's value, a template like key. Several values take turns, as kinds of input.",
  ),
  headers: pairs.describe("Each record's headers, which are templates like key."),
  inputs: command.describe(
    "A command that makes the records. It gets each value as a line, and prints a line of JSON.",
  ),
}).partial();

/**
 * The schema of a whole file. It leaves the steps unchecked: `StepChecker` checks each against the schema for its name,
 * so that a mistake is explained in terms of the step that was meant.
 */
export const drillSchema = map({
  name: text.optional().describe("The default is the file's name."),
  about: text.optional().describe("One line, for the list of drills."),
  lesson: text.optional().describe("What the drill teaches. The report prints it after the counts."),
  brokers: wholeNumber(1, MAX_DRILL_BROKERS).optional().describe("The default is 3, or as many as racks lists."),
  racks: z
    .record(z.string(), ids, mustBe("a map from names to broker ids, such as { east: [1, 2], west: [3] }"))
    .optional()
    .describe("Each rack's brokers. An action may name a rack."),
  cluster: settingsSchema.optional().describe("Controller and broker configs."),
  topic: map({ name: text.optional(), ...topicSchema.shape })
    .optional()
    .describe("The short form of one entry in topics."),
  topics: z.record(z.string(), topicSchema.nullable(), mustBe("a map from names to topics")).optional(),
  producer: settingsSchema.optional().describe("Kafka's producer configs."),
  producers: z
    .record(z.string(), settingsSchema.nullable(), mustBe("a map from names to producer configs"))
    .optional()
    .describe("Several producers by name. Each one's configs replace those under producer."),
  groupCoordinators: ids.optional().describe("The replicas of __consumer_offsets. The first coordinates."),
  transactionCoordinators: ids.optional().describe("The replicas of __transaction_state. The first coordinates."),
  apps: z.record(z.string(), appSchema, mustBe("a map from names to apps")).optional().describe("Your own programs."),
  consumer: settingsSchema.optional().describe("Kafka's consumer configs, for the members of the group."),
  steps,
  expect: expectSchema.optional(),
  contrasts: z
    .array(map({ set: settingsSchema, about: text, expect: expectSchema }), mustBe("a list of { set, about, expect }"))
    .optional()
    .describe("Other settings worth trying with --set, and what they change."),
});

export type TopicSpec = z.infer<typeof topicSchema> & { readonly name: string };
export type Condition = z.infer<typeof conditionSchema>;
export type Expectations = z.infer<typeof expectSchema>;
export type ActionTarget = number | RoleName | "controller" | "clients" | (string & {});
/** What `hold` and `fail` take. */
export type RequestFaultArgs = Omit<Partial<RequestFailure>, "broker"> &
  Pick<RequestChoice, "request"> & { readonly broker?: number | RoleName };

export type StepValues = { [Name in keyof typeof STEP_SCHEMAS]: z.infer<(typeof STEP_SCHEMAS)[Name]> };
type ActionValues = Record<
  ActionName,
  ActionTarget | readonly ActionTarget[] | RequestFaultArgs | DependencyFaultArgs | null
>;
type OneOf<Values> = { [Name in keyof Values]: { readonly [Only in Name]: Values[Name] } }[keyof Values];

const BARE_STEPS = ["heal", "release", "begin", "commit", "abort", "delete-topic"] as const;

/** A step as a file has it: `{ produce: 3 }`, `{ cut: [1, 2] }`, `"heal"`, `{ at: 500, kill: 1 }` or `{ at: 900 }`. */
export type Step =
  | ((OneOf<StepValues> | OneOf<ActionValues>) & { readonly at?: number })
  | { readonly at: number }
  | (typeof BARE_STEPS)[number];

/** A drill file as plain data, so that writing one out as YAML gives a file that runs. */
export type Drill = Omit<z.infer<typeof drillSchema>, "name" | "steps"> & { name: string; steps: readonly Step[] };

/** All of a drill but its name and steps: the cluster, topics, clients and expectations. */
export type DrillHeading = Omit<Drill, "name" | "steps">;

/** Whether a condition asks for something that only an app has. */
export const needsApp = ({ handled, missed, newOutputs, stable, idle, caughtUp }: Condition): boolean =>
  (handled ?? missed ?? newOutputs ?? stable ?? idle ?? caughtUp) !== undefined;

export const STEP_NAMES = [...Object.keys(STEP_SCHEMAS), ...ACTION_NAMES];

/** An action's schema, for editors only. `parseAction` does the checking when a file is read. */
function actionSchema(name: ActionName): z.ZodType {
  const [broker, role] = [wholeNumber(1, MAX_DRILL_BROKERS), [...ROLES]];
  const request = z.enum(REQUEST_NAMES);
  const choice = {
    request: z.union([request, z.array(request).min(1)]),
    ...z
      .object({
        topic: text,
        broker: z.union([broker, z.enum(role)]),
        times: wholeNumber(1),
        after: wholeNumber(1),
        containing: text,
        from: text,
      })
      .partial().shape,
  };
  const named = text.describe("A name that the drill gives, such as a rack's or an app's.");
  const kinds = {
    broker: z.union([broker, z.enum(role), named]),
    node: z.union([broker, z.enum([...role, "controller"]), named]),
    end: z.union([broker, z.enum([...role, "controller", "clients"]), named]),
    ms: wholeNumber(0, MAX_WAIT_MS),
    requests: z.union([request, z.strictObject(choice), DEPENDENCY_FAULTS.hold]),
    failure: z
      .strictObject({
        ...choice,
        error: z.enum(ERROR_NAMES),
        carriedOut: flag.optional(),
        onePartition: flag.optional(),
      })
      .or(DEPENDENCY_FAULTS.fail),
  };
  const [first, ...rest] = ACTIONS[name].takes.map((kind) => kinds[kind]);
  if (first === undefined) return z.union([z.null(), z.literal(true)]);
  return rest.length === 0 ? z.union([first, z.array(first).min(1)]) : z.tuple([first, ...rest]);
}

export function drillJsonSchema(): object {
  const actions = ACTION_NAMES.map((name) => [name, actionSchema(name).describe(`${ACTIONS[name].about}.`)]);
  const repeat = STEP_SCHEMAS.repeat.extend({ steps: z.lazy(() => list) });
  const oneStep = z.strictObject({ ...STEP_SCHEMAS, repeat, ...Object.fromEntries(actions) }).partial();
  const counts = [{ maxProperties: 1 }, { required: ["at"], maxProperties: 2 }];
  const step = oneStep.extend({ at: timeSchema.optional() }).meta({ minProperties: 1, anyOf: counts });
  const list: z.ZodType = z.array(z.union([z.enum(BARE_STEPS), step])).min(1);
  return z.toJSONSchema(drillSchema.extend({ steps: list }).meta({ title: "A tidemark drill" }), { target: "draft-7" });
}
