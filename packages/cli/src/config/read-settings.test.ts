import { generateKeyPairSync } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { allConfigs, serverConfigs } from "@tidemark/metadata";
import { scratchFolder } from "../../../../test/support/command.ts";
import { readClusterSettings, readSettings } from "./read-settings.ts";

/** Writes the files into a folder, and gives the first of them as `--config`. */
function readFiles(files: Record<string, string>, ...set: string[]) {
  const folder = scratchFolder();
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return readSettings({ config: join(folder, Object.keys(files)[0]!), set }, allConfigs);
}

const read = (text: string, ...set: string[]) => readFiles({ "server.properties": text }, ...set);
const readYaml = (text: string, ...set: string[]) => readFiles({ "cluster.YML": text }, ...set);

test.each([
  "num.partitions=3\nauto.create.topics.enable=false\n",
  "\uFEFFnum.partitions=3\r\n\r\nauto.create.topics.enable=FALSE",
  "! a comment\n  num.partitions : 3 \t\nauto.create.topics.enable false\n",
  "num.partitions=1\nnum.partitions=\\\n  3\nauto.create.topics.enable=false\n",
])("%j is read as Java reads it", async (text) => {
  expect((await read(text)).file).toEqual({ "num.partitions": "3", "auto.create.topics.enable": "false" });
});

test.each([
  ["# Kafka's\r\n\r\nlog.dirss=/var/kafka\r\n", ':3: Unknown config "log.dirss". Did you mean "log.dirs"?'],
  [
    "min.isr=1\nnum.partitions=1\ngroup.max.size=9\n",
    /:1: Unknown config "min.isr".*\n.*:3: group.max.size cannot be "9": /,
  ],
  ["MIN_INSYNC_REPLICAS=2", 'Did you mean "min.insync.replicas"?'],
  ["a\0=\u00001\0", "is not UTF-8 text"],
  ["num.partitions=3 # three\n", ':1: num.partitions cannot be "3 # three"'],
  ["#".repeat(2 ** 20 + 1), "is larger than 1 MiB"],
  [Array.from({ length: 20_000 }, (_, index) => `a.b${index}=1\n`).join(""), "has 20000 unknown configs"],
  ["bootstrap.servers=a:1\nlinger.ms=5\nacks=1", /:3: acks is a client's config.*--set/],
  ["bootstrap.servers=a:1\nsasl.jaas.config=b", /:1: bootstrap.servers is a client's config.*--set/],
  ["services:\n  kafka:\n    environment:\n      KAFKA_NODE_ID: 1", "needs a name that ends in .yml"],
  ["log.cleaner.min.compaction.lag.ms=2\nlog.cleaner.max.compaction.lag.ms=1", "=2 is above max.compaction.lag.ms=1"],
  ["replica.fetch.wait.max.ms=600\nreplica.lag.time.max.ms=500", "=600 is above replica.lag.time.max.ms=500"],
])("mistake %# is named", async (text, problem) => {
  await expect(read(text)).rejects.toThrow(problem);
});

test.each(["ssl.keystore.key=", "listener.name.a.ssl.keystore.key=\n", ""])(
  "a key that is pasted after %j without backslashes is not shown in the message",
  async (start) => {
    const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
    const pem = String(privateKey.export({ type: "pkcs8", format: "pem" }));
    const { message } = await read(`port=1\n${start}${pem}`).catch((error) => error);
    expect(message).toMatch(/^\S+server.properties:[23]: This line holds no config, nor do \d others\. [\w ,.]+$/);
  },
);

test("--set wins over the file under any synonym, and over a line that would be refused", async () => {
  const lines = "log.retention.ms=five\nauthorizer.class.name=Mine\nnum.partitions=2\ncompression.type=gzip";
  const { file, set } = await read(lines, "log.retention.hours=1", "authorizer.class.name=", "compression.type=none");
  // A topic has no codec "none", so that one is the producer's alone.
  expect(file).toEqual({ "num.partitions": "2", "compression.type": "gzip" });
  expect(set).toMatchObject({ "retention.ms": "3600000" });
});

test("a config without effect is listed once, without its value", async () => {
  const lines = "num.io.threads=1\nlog.dirs=/a\nssl.key.password=hush\nnum.io.threads=2\nlog.preallocate=true";
  expect((await read(lines, "num.io.threads=3")).notes).toEqual([
    "Not used, as tidemark takes ids, addresses and folders from its own options: log.dirs.",
    "Not used, as tidemark serves plaintext only, and asks for no login: ssl.key.password.",
    "No effect in tidemark: log.preallocate, num.io.threads.",
  ]);
});

test("vendors' names and retired ones are listed, and the rest of the file acts", async () => {
  const names =
    "port host.name advertised.port zookeeper.sync.time.ms replica.lag.max.messages confluent.min.isr".split(" ");
  expect(await read(`${names.map((name) => `${name}=1\n`).join("")}min.insync.replicas=2`)).toMatchObject({
    file: { "min.insync.replicas": "2" },
    notes: [`Not used, as Apache Kafka has no such configs: ${names.join(", ")}.`],
  });
});

test("in a file that Kafka starts from, a config under a topic's or a client's name is ignored, as on Kafka", async () => {
  const { file, notes } = await read("node.id=1\nflush.messages=1\nacks=all");
  expect(file).toEqual({});
  expect(notes.join()).toMatch(/--set.*: acks.*flush.messages \(write log.flush.interval.messages\)/);
  expect((await read("flush.messages=1")).file).toEqual({ "flush.messages": "1" });
});

test("a command that runs every broker says that it leaves out the file's rack", async () => {
  const config = join(scratchFolder(), "server.properties");
  writeFileSync(config, "broker.rack=east\nnum.partitions=2");
  const { file, notes } = await readClusterSettings({ config }, serverConfigs);
  expect(file).toEqual({ "num.partitions": "2" });
  expect(notes).toEqual(["Not used, as it would put every broker in one rack: broker.rack."]);
});

describe("a Compose file", () => {
  const MIN_2 = { "min.insync.replicas": "2" };
  const node = (name, variables, more = "image: apache/kafka") =>
    `  ${name}: { ${more}, environment: { KAFKA_NODE_ID: 1, ${variables} } }\n`;
  const compose = (...services) => `services:\n${services.join("")}`;
  const TWO = "KAFKA_MIN_INSYNC_REPLICAS: 2";

  test.each([
    [
      "a list",
      "\uFEFFservices:\r\n  k:\r\n    environment:\r\n      - KAFKA_MIN_INSYNC_REPLICAS=2\r\n      - KAFKA_OPTS=-Da=b\r\n",
    ],
    [
      "an anchor",
      `x-all: &all { ${TWO} }\n${compose(node("a", "<<: *all"), node("b", "<<: [*all], KAFKA_BROKER_RACK: ''"))}`,
    ],
    ["a default", compose(node("a", 'KAFKA_MIN_INSYNC_REPLICAS: "${TIDEMARK_TEST_UNSET:-2}"'))],
    ["Bitnami's prefix", compose(node("a", "KAFKA_CFG_MIN_INSYNC_REPLICAS: 2", "image: bitnami/kafka:3.7"))],
    [
      "Bitnami's prefix on another image, where it does nothing",
      compose(node("a", `${TWO}, KAFKA_CFG_NUM_PARTITIONS: 9`)),
    ],
    [
      "a controller of its own",
      compose(node("a", TWO), node("c", "KAFKA_PROCESS_ROLES: controller, KAFKA_NUM_PARTITIONS: 9")),
    ],
    [
      "tools beside the broker",
      compose(
        "  app: { env_file: gone.env, environment: { KAFKA_COMPRESSION_TYPE: zstd, KAFKA_ACKS: 1 } }\n",
        "  job: { image: confluentinc/cp-kafka, environment: { KAFKA_BROKER_ID: ignored } }\n",
        node("a", TWO),
      ),
    ],
  ])("is read with %s", async (_, text) => {
    expect((await readYaml(text)).file).toEqual(MIN_2);
  });

  test("is read with the files that Compose would read, and keeps every digit", async () => {
    const text = compose(
      node("a", 'KAFKA_NUM_PARTITIONS: "$PARTS", KAFKA_LOG_ROLL_MS: 9223372036854775807', "env_file: k.env"),
    );
    const { file } = await readFiles({ "c.yaml": text, ".env": "PARTS=4", "k.env": "KAFKA_MIN_INSYNC_REPLICAS=2" });
    expect(file).toEqual({ ...MIN_2, "num.partitions": "4", "segment.ms": "9223372036854775807" });
  });

  test("gives a dedicated controller's unclean election to the cluster", async () => {
    const controller = node("c", "KAFKA_PROCESS_ROLES: controller, KAFKA_UNCLEAN_LEADER_ELECTION_ENABLE: true");
    expect((await readYaml(compose(node("a", TWO), controller))).file).toEqual({
      ...MIN_2,
      "unclean.leader.election.enable": "true",
    });
  });

  test("whose brokers differ is refused until --set chooses", async () => {
    const text = compose(node("a", TWO), node("b", "KAFKA_NUM_PARTITIONS: 1"));
    await expect(readYaml(text)).rejects.toThrow(
      /^\S+ The services a and b differ on min.insync.replicas.*--set[^\n]*$/,
    );
    expect((await readYaml(text, "min.insync.replicas=1")).file).toEqual({ "num.partitions": "1" });
  });

  test.each([
    [
      compose(node("a", 'KAFKA_MIN_INSYNC_REPLICAS: "${TIDEMARK_TEST_UNSET}"')),
      'a: min.insync.replicas cannot be "${TIDEMARK',
    ],
    [compose(node("a", "KAFKA_MIN_INSYNC_REPLICA: 2")), 'Did you mean "min.insync.replicas"?'],
    [compose(node("a", TWO, "image: bitnami/kafka")), "may ignore KAFKA_MIN_INSYNC_REPLICAS"],
    [compose(node("a", TWO, "extends: base")), "docker compose config"],
    [compose(node("a", TWO, "env_file: gone.env")), "gone.env, which is missing"],
    [compose(node("a", TWO, "command: [start, --override, a=b]")), "through --override"],
    [compose(node("a", TWO, "volumes: [./x:/mnt/shared/config]")), "a mounted file"],
    [compose("  db: { image: postgres }\n"), "is a Kafka broker"],
    ['services:\n  a: "hush\n', /:\d: This is not valid YAML. Check its indentation and quotes.$/],
    ["steps: [produce: 1]", "has neither the services"],
    ["", "has neither the services"],
  ])("mistake %# is named", async (text, problem) => {
    await expect(readYaml(text)).rejects.toThrow(problem);
  });
});

describe("a Strimzi file", () => {
  const kafka = "kind: Kafka\nspec: { kafka: { config: { min.insync.replicas: 2, log.retention.hours: '1' } } }\n";

  test.each([
    kafka,
    `kind: KafkaNodePool\nspec: { replicas: 3 }\n---\n${kafka}---\n`,
    `items:\n- ${kafka.replace("\n", "\n  ")}`,
  ])("gives the config of its Kafka resource: %#", async (text) => {
    expect((await readYaml(text)).file).toEqual({ "min.insync.replicas": "2", "retention.ms": "3600000" });
  });

  test("is refused if it has two clusters", async () => {
    await expect(readYaml(`${kafka}---\n${kafka}`)).rejects.toThrow("describes 2 clusters");
  });
});
