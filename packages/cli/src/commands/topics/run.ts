import { KafkaError, type Admin, type TopicDescription } from "@tidemark/client";
import { adminConfigs, INT_MAX } from "@tidemark/metadata";
import { BadInputError } from "@tidemark/runtime";
import { counted } from "@tidemark/wording";
import { checkWholeNumber, parsePairs } from "../../arguments/values.ts";
import { checkTopic, withAdmin } from "../../clients/admin.ts";
import { findTarget } from "../../clients/target.ts";
import type { TopicsArguments } from "./command.ts";

/** Each verb, with the options that it takes besides --topic. */
const VERBS = {
  create: ["partitions", "replication-factor", "replica-assignment", "config"],
  list: [],
  describe: [],
  alter: ["partitions", "replica-assignment", "config", "delete-config"],
  delete: [],
} as const;
type Verb = keyof typeof VERBS;

interface VerbOutput {
  readonly json: object;
  readonly text: string;
}

type Described = TopicDescription & { replicationFactor: number; config: Record<string, string | null> };

function chooseVerb(argv: TopicsArguments): Verb {
  const [verb, another] = (Object.keys(VERBS) as Verb[]).filter((name) => argv[name]);
  if (!verb || another)
    throw new BadInputError("Give exactly one of --create, --list, --describe, --alter and --delete.");
  const taken: readonly string[] = VERBS[verb];
  const given = [...VERBS.create, ...VERBS.alter].filter((name) => argv[name] !== undefined);
  const stray = given.find((name) => !taken.includes(name));
  if (stray === "replication-factor" && verb === "alter") {
    throw new BadInputError('--alter cannot change the replication factor. Use "tidemark reassign".');
  }
  if (stray) throw new BadInputError(`--${verb} does not take --${stray}.`);
  if (verb === "alter" && given.length === 0)
    throw new BadInputError("--alter needs --config, --delete-config or --partitions.");
  if (argv.topic === undefined && verb !== "list" && verb !== "describe")
    throw new BadInputError(`--${verb} needs --topic.`);
  checkTopic(argv.topic);
  return verb;
}

function parseAssignment(text: string | undefined): number[][] | undefined {
  const assignment = text?.split(",").map((replicas) => replicas.split(":").map((id) => id.trim()));
  if (assignment?.flat().every((id) => /^\d+$/.test(id)) !== false) return assignment?.map((ids) => ids.map(Number));
  throw new BadInputError(
    '--replica-assignment must be broker ids with ":" between replicas and "," between partitions, such as 1:2,2:3.',
  );
}

/** Maps 20 items at a time. That overlaps the round trips, but sends too few requests for the last to time out. */
async function mapInGroups<T, R>(items: readonly T[], map: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  for (let at = 0; at < items.length; at += 20) results.push(...(await Promise.all(items.slice(at, at + 20).map(map))));
  return results;
}

function describe(admin: Admin, topics: TopicDescription[]): Promise<Described[]> {
  return mapInGroups(topics, async (topic) => {
    const own = Object.entries(await admin.describeConfig(topic.name)).filter(([, { source }]) => source === "topic");
    const config = Object.fromEntries(own.map(([name, { value }]) => [name, value]));
    return { ...topic, replicationFactor: topic.partitions[0]?.replicas.length ?? 0, config };
  });
}

/** Describes a topic in the layout of Kafka's own kafka-topics tool. */
function render({ name, partitions, replicationFactor, config }: Described): string {
  const configs = Object.entries(config).map((pair) => pair.join("="));
  return [
    `Topic: ${name}\tPartitionCount: ${partitions.length}\tReplicationFactor: ${replicationFactor}\tConfigs: ${configs.join()}`,
    ...partitions.map(({ partition, leader, replicas, isr }) =>
      [
        "",
        `Topic: ${name}`,
        `Partition: ${partition}`,
        `Leader: ${leader ?? "none"}`,
        `Replicas: ${replicas.join()}`,
        `Isr: ${isr.join()}`,
      ].join("\t"),
    ),
  ].join("\n");
}

/**
 * Checks the arguments, and returns the work to do on a cluster. A mistake is thus reported even when no cluster runs.
 */
function plan(verb: Verb, argv: TopicsArguments): (admin: Admin) => Promise<VerbOutput> {
  const { partitions, replicationFactor, deleteConfig = [] } = argv;
  const topic = argv.topic!;
  const assignment = parseAssignment(argv.replicaAssignment);
  const config = parsePairs(argv.config);
  if (partitions !== undefined) checkWholeNumber("partitions", partitions, [1, INT_MAX]);
  if (replicationFactor !== undefined) checkWholeNumber("replication-factor", replicationFactor, [1, 32_767]);
  const isAtOdds = (replicas: number[]): boolean => replicas.length !== (replicationFactor ?? replicas.length);
  if (assignment && (assignment.length !== (partitions ?? assignment.length) || assignment.some(isAtOdds))) {
    throw new BadInputError(
      "--replica-assignment must list every partition, and agree with --partitions and --replication-factor.",
    );
  }
  const show = (admin: Admin): Promise<Described[]> =>
    admin.describeTopics(argv.topic === undefined ? undefined : [topic]).then((topics) => describe(admin, topics));

  return {
    async create(admin: Admin) {
      await admin.createTopic(topic, assignment ? { assignment, config } : { partitions, replicationFactor, config });
      const topics = await show(admin);
      const made = topics[0]!;
      const shape = `${counted(made.partitions.length, "partition")} and replication factor ${made.replicationFactor}`;
      return { json: { topics }, text: `Created topic ${topic} with ${shape}.` };
    },
    async list(admin: Admin) {
      const topics = (await admin.listTopics()).filter((name) => name === (argv.topic ?? name));
      return { json: { topics }, text: topics.join("\n") };
    },
    async describe(admin: Admin) {
      const topics = await show(admin);
      return { json: { topics }, text: topics.map(render).join("\n") };
    },
    async alter(admin: Admin) {
      const before = (await admin.describeTopics([topic]))[0]!.partitions.length;
      const count = partitions ?? assignment?.length;
      // This is checked before the configs change, so that a refused command has changed nothing.
      if (count !== undefined && count <= before) {
        throw new BadInputError(`${topic} has ${counted(before, "partition")}, and their number can only grow.`);
      }
      const changes = { ...Object.fromEntries(deleteConfig.map((name) => [name, null])), ...config };
      if (Object.keys(changes).length > 0) await admin.alterConfig(topic, changes);
      if (count !== undefined) await admin.createPartitions(topic, count, assignment?.slice(before));
      return { json: { topics: await show(admin) }, text: `Altered topic ${topic}.` };
    },
    async delete(admin: Admin) {
      await admin.deleteTopic(topic);
      return { json: { deleted: topic }, text: `Deleted topic ${topic}.` };
    },
  }[verb];
}

export async function run(argv: TopicsArguments): Promise<void> {
  const action = plan(chooseVerb(argv), argv);
  try {
    const { json, text } = await withAdmin<VerbOutput>(await findTarget(argv, adminConfigs), action);
    if (argv.json || text !== "") console.log(argv.json ? JSON.stringify(json) : text);
  } catch (error) {
    // The broker checks configs and replicas, so that this command works on any Kafka. When the broker refuses them,
    // the exit status is still that of bad input.
    throw error instanceof KafkaError && error.code.startsWith("INVALID_") ? new BadInputError(error.message) : error;
  }
}
