import { BatchAttribute, CODECS, decodeRecords, DescribeGroups, readBatchHeader } from "@tidemark/protocol";
import { ErrorCode, OffsetCommit } from "@tidemark/protocol";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { ALL_CODECS, CLIENT_NAMES, CLIENTS, java, printed, type ClientName } from "./support/clients.ts";
import { InteropCluster, numbered } from "./support/cluster.ts";
import { Program, run, type Command } from "../support/programs.ts";

let cluster: InteropCluster;
beforeAll(async () => void (cluster = await InteropCluster.start(1)));
afterAll(() => cluster?.close());

const ours = (command: string, ...args: string[]): Command => [
  process.execPath,
  "dist/cli.js",
  command,
  "--bootstrap-server",
  cluster.servers,
  ...args,
];

describe("compression", () => {
  // kafkajs has the other codecs only as plug-ins.
  const codecsOf = (name: ClientName) => (name === "kafkajs" ? ["gzip"] : ALL_CODECS);
  // The values are long and repetitive. Otherwise clients would see no gain, and send them uncompressed.
  const valuesOf = (name: string, codec: string) => numbered(`${name}-${codec}-${"z".repeat(500)}-`, 100);

  test.for(ALL_CODECS.map((codec) => [codec, codec === "zstd" ? "" : " (long)"]))(
    "%s batches are stored as they came, and every client reads every other's%s",
    async ([codec]) => {
      const names = CLIENT_NAMES.filter((name) => codecsOf(name).includes(codec));
      await cluster.createTopic(codec, [[1]]);
      await Promise.all(
        names.map((name) =>
          run([...CLIENTS[name], "produce", cluster.servers, codec, codec], {
            input: `${valuesOf(name, codec).join(" ")}\n`,
          }),
        ),
      );
      await run(ours("produce", "--topic", codec, "--set", `compression.type=${codec}`), {
        input: valuesOf("tidemark", codec).join("\n"),
      });
      const writers = [...names, "tidemark"];
      const batches = cluster.batches(1, `${codec}-0`);
      const valuesIn = (batch: Buffer) => decodeRecords(batch).map(({ value }) => String(value));
      const stored = batches.flatMap(valuesIn);
      expect(stored.toSorted()).toEqual(writers.flatMap((name) => valuesOf(name, codec)).sort());
      const compressed = batches.filter(
        (batch) => CODECS[readBatchHeader(batch).attributes & BatchAttribute.codec] === codec,
      );
      const compressors = new Set(compressed.map((batch) => valuesIn(batch)[0].split(`-${codec}-`)[0]));
      expect(compressors).toEqual(new Set(writers));

      await Promise.all(
        names.map(async (name) => {
          await using consumer = new Program([...CLIENTS[name], "consume", cluster.servers, codec, `${name}-${codec}`]);
          await expect.poll(() => printed(consumer.lines, "read").length, { message: name }).toBe(stored.length);
          expect(printed(consumer.lines, "read")).toEqual(stored);
        }),
      );
    },
  );
});

test("different clients share one group, each reading its own partition", async () => {
  // These clients have the range assignor in common by default.
  const names = ["java", "kcat", "confluent-kafka", "kafka-python", "sarama"] as const;
  const commands: Command[] = [
    ...names.map((name) => [...CLIENTS[name], "consume", cluster.servers, "shared", "mixed"] as const),
    ours("consume", "--topic", "shared", "--group", "mixed", "--from-beginning"),
  ];
  await cluster.createTopic(
    "shared",
    commands.map(() => [1]),
  );
  const members = commands.map((command) => new Program(command));
  const group = async () => (await cluster.ask(DescribeGroups, { groups: ["mixed"] })).groups[0];
  const described = members.map(() => ({ clientHost: "/127.0.0.1" }));
  await expect.poll(group).toMatchObject({ state: "Stable", protocolName: "range", members: described });
  for (const index of members.keys()) {
    await run(["kcat", "-P", "-b", cluster.servers, "-t", "shared", "-p", `${index}`], { input: `p${index}\n` });
  }
  const reads = () => members.map((member) => member.lines.join().replace("read ", "")).sort();
  await expect.poll(reads).toEqual(numbered("p", members.length));
});

test("a topic is created when a producer first names it", async () => {
  await run(["kcat", "-P", "-b", cluster.servers, "-t", "unheard-of"], { input: "a\n" });
  expect(await run(["kcat", "-C", "-b", cluster.servers, "-t", "unheard-of", "-e", "-q"])).toBe("a");
});

test("an idle consumer makes one fetch for each wait period", async () => {
  await cluster.createTopic("idle", [[1]]);
  await using consumer = new Program(["kcat", "-C", "-b", cluster.servers, "-t", "idle", "-d", "protocol"]);
  const waits = () =>
    [...consumer.stderr.matchAll(/Received FetchResponse .*rtt ([\d.]+)ms/g)].map(([, ms]) => Number(ms));
  await expect.poll(() => waits().length).toBeGreaterThanOrEqual(4);
  // librdkafka asks the broker to wait for 500 ms.
  expect(Math.min(...waits())).toBeGreaterThan(490);
});

test("kafka-go creates a topic", async () => {
  await run([...CLIENTS["kafka-go"], "create", cluster.servers, "made-in-go"]);
  expect(await cluster.partition("made-in-go", 1)).toMatchObject({ replicas: [1] });
});

test("sarama's admin calls work", async () => {
  await cluster.createTopic("managed", [[1]], { "retention.ms": "7000000" });
  await run(ours("produce", "--topic", "managed"), { input: "a\nb\n" });
  await cluster.coordinatorOf("managers");
  const topics = [{ name: "managed", partitions: [{ index: 0, offset: 2 }] }];
  await cluster.ask(OffsetCommit, { groupId: "managers", topics });
  expect(JSON.parse(await run([...CLIENTS.sarama, "admin", cluster.servers, "managed", "managers"]))).toEqual({
    retention: "7000000",
    election: ErrorCode.ELECTION_NOT_NEEDED,
    broker: cluster.servers,
    committed: 2,
    committedAfterDeletion: -1,
  });
  expect(await run(["kcat", "-C", "-b", cluster.servers, "-t", "managed", "-e", "-q"])).toBe("b");
});

test.for([
  [
    "Java",
    (topic: string) =>
      java(
        "org.apache.kafka.tools.consumer.ConsoleConsumer",
        ...`--bootstrap-server ${cluster.servers} --topic ${topic} --group ${topic} --from-beginning`.split(" "),
        "--command-property",
        "group.instance.id=one",
      ),
  ],
  [
    "librdkafka",
    (topic: string): Command => [
      "kcat",
      ...`-b ${cluster.servers} -u -X group.instance.id=one -X auto.offset.reset=earliest -G ${topic} ${topic}`.split(
        " ",
      ),
    ],
  ],
] as const)("a static member of %s takes over from its earlier run without a rebalance", async ([name, consume]) => {
  const topic = `static-${name}`;
  await cluster.createTopic(topic, [[1]]);
  await run(ours("produce", "--topic", topic), { input: "before\n" });
  await using earlier = new Program(consume(topic));
  await expect.poll(() => earlier.lines).toContain("before");
  await using later = new Program(consume(topic));
  await expect.poll(() => earlier.stderr).toMatch(/fenced/i);
  await run(ours("produce", "--topic", topic), { input: "after\n" });
  await expect.poll(() => later.lines).toContain("after");
  expect(cluster.events.filter((event) => event.kind === "group-rebalancing" && event.group === topic)).toHaveLength(1);
});
