// Other people's clients with group.protocol=consumer.
import { ConsumerGroupDescribe, LeaveGroup, offsetsPartitionOf } from "@tidemark/protocol";
import { afterAll, beforeAll, expect, test } from "vitest";
import { describeEvent } from "@tidemark/wording";
import { CLIENTS, java, printed, type ClientName } from "./support/clients.ts";
import { InteropCluster, numbered } from "./support/cluster.ts";
import { Program, run } from "../support/programs.ts";

const COORDINATOR = 3;
const NAMES = ["java", "confluent-kafka", "franz-go"] as const;

let cluster: InteropCluster;
beforeAll(async () => void (cluster = await InteropCluster.start(3, { "auto.leader.rebalance.enable": "false" })));
afterAll(() => cluster?.close());

const member = (name: ClientName, topic: string, group: string) =>
  new Program([...CLIENTS[name], "consume", cluster.servers, topic, group, "consumer"]);

const tool = (main: string, args: string) =>
  java(`org.apache.kafka.tools.${main}`, "--bootstrap-server", cluster.servers, ...args.split(" "));

const consoleConsumer = (args: string) =>
  new Program(tool("consumer.ConsoleConsumer", `${args} --from-beginning --command-property group.protocol=consumer`));

const write = (topic: string, partition: number, value: string) =>
  run(["kcat", "-P", "-b", cluster.servers, "-t", topic, "-p", `${partition}`], { input: `${value}\n` });

async function described(group: string) {
  return (await cluster.ask(ConsumerGroupDescribe, { groups: [group] }, await cluster.coordinatorOf(group))).groups[0];
}

async function shares(group: string) {
  const { state, members } = await described(group);
  return [state, ...members.map(({ assignment }) => assignment.topics.flatMap(({ partitions }) => partitions).length)];
}

test("Java, confluent-kafka and franz-go share a group through a killed coordinator, and Kafka's tools read it", async () => {
  const partitions = [0, 1, 2, 3, 4, 5];
  await cluster.createTopic(
    "shared",
    partitions.map(() => [1, 2]),
  );
  const group = await cluster.groupOn(COORDINATOR, "sharing");
  const members = NAMES.map((name) => member(name, "shared", group));
  const sent: string[] = [];
  const round = async (prefix: string) => {
    for (const [partition, value] of numbered(prefix, partitions.length).entries())
      await write("shared", partition, value);
    sent.push(...numbered(prefix, partitions.length));
    const read = () => members.flatMap(({ lines }) => printed(lines, "read")).sort();
    await expect.poll(read).toEqual(sent.toSorted());
    const commits = () => Promise.all(partitions.map((partition) => cluster.committed(group, "shared", partition)));
    await expect.poll(commits).toEqual(partitions.map(() => sent.length / partitions.length));
  };

  await expect.poll(() => shares(group)).toEqual(["Stable", 2, 2, 2]);
  await round("before");
  const before = await described(group);
  await cluster.untilFullyReplicated();
  await cluster.nodes.kill(COORDINATOR);
  await expect
    .poll(() => cluster.events.some((event) => event.kind === "group-loaded" && event.group === group))
    .toBe(true);
  await round("after");
  // Nobody has had to join again.
  expect(await described(group)).toEqual(before);
  expect(members.map(({ lines }) => lines.length)).toEqual([4, 4, 4]);

  const groups = (args: string) => run(tool("consumer.group.ConsumerGroupCommand", args));
  expect(await groups(`--describe --group ${group}`)).toMatch(/shared\s+5\s+2\s+2\s+0\s+\S+\s+\/127\.0\.0\.1/);
  expect(await groups(`--describe --group ${group} --state`)).toMatch(/uniform\s+Stable\s+3/);
  expect(await groups("--list --type consumer")).toMatch(new RegExp(`${group}\\s+Consumer`));
  const segment = cluster.firstSegment(1, `__consumer_offsets-${offsetsPartitionOf(group, 3)}`);
  const dump = await run(java("org.apache.kafka.tools.DumpLogSegments", "--files", segment, "--offsets-decoder"));
  expect(new Set(Array.from(dump.matchAll(/key: {"type":"(\d+)"/g), ([, type]) => type))).toEqual(new Set("135678"));
  expect(dump).toMatch(/"subscribedTopicNames":\["shared"\][^]*"assignedPartitions":\[{"topicId"/);
  expect(dump).not.toMatch(/error|unknown/i);

  // The next coordinator carries a handover out too.
  await members[0][Symbol.asyncDispose]();
  const { memberId } = before.members.find(({ clientId }) => clientId.startsWith("consumer-"));
  await cluster.ask(LeaveGroup, { groupId: group, memberId }, await cluster.coordinatorOf(group));
  await expect.poll(() => shares(group)).toEqual(["Stable", 3, 3]);
  await round("without");
  await cluster.nodes.start(COORDINATOR);
});

test("confluent-kafka subscribes by a pattern, and gets a topic that is made later (long)", async () => {
  for (const topic of ["eu-1", "us-1"]) await cluster.createTopic(topic, [[1]]);
  await using reader = member("confluent-kafka", "^eu-.*", "patterned");
  await Promise.all([write("eu-1", 0, "first"), write("us-1", 0, "other")]);
  await expect.poll(() => reader.lines).toEqual(["read first"]);
  await cluster.createTopic("eu-2", [[1]]);
  await write("eu-2", 0, "later");
  await expect.poll(() => reader.lines).toEqual(["read first", "read later"]);
});

test("a static member of Java comes back to its partitions, and its twin is refused meanwhile (long)", async () => {
  await cluster.createTopic("static", [[1]]);
  await write("static", 0, "one");
  const args = "--topic static --group static --command-property group.instance.id=a";
  await consoleConsumer(`${args} --max-messages 1`).finish();
  const { groupEpoch, members } = await described("static");
  expect(members).toMatchObject([{ instanceId: "a", memberEpoch: -2 }]);
  await write("static", 0, "two");
  await using later = consoleConsumer(args);
  await expect.poll(() => later.lines).toContain("two");
  await using twin = consoleConsumer(args);
  await expect.poll(() => twin.stderr).toContain("UnreleasedInstanceIdException");
  expect(await described("static")).toMatchObject({ groupEpoch });
});

test.for(NAMES)("%s is refused by a group of the classic protocol, and says so (long)", async (name) => {
  const topic = `mixed-${name}`;
  await cluster.createTopic(topic, [[1]]);
  await write(topic, 0, "a");
  await using classic = new Program([...CLIENTS.kcat, "consume", cluster.servers, topic, topic]);
  await expect.poll(() => classic.lines).toEqual(["read a"]);
  await using newer = member(name, topic, topic);
  // librdkafka drops the broker's message, so its users find the reason only in the broker's log.
  const words = name === "confluent-kafka" ? "The group id does not exist" : "change their group.protocol";
  await expect.poll(() => newer.stderr).toContain(words);
  await expect.poll(() => cluster.events.map(describeEvent).join("\n")).toContain("mix the classic and the consumer");
});
