import { join } from "node:path";
import { decodeRecords, TRANSACTION_TOPIC } from "@tidemark/protocol";
import { expect, onTestFinished, test } from "vitest";
import { streamsClasspath } from "../../kafka/support/jars.ts";
import { scratchFolder } from "../../support/command.ts";
import { JVM_FLAGS } from "./support/clients.ts";
import { SOURCES } from "./support/install.ts";
import { InteropCluster } from "./support/cluster.ts";
import { Program, run } from "../support/programs.ts";

/** Starts a cluster whose `victim` coordinates the application and leads the given topics. */
async function setUp(topics: string[], guarantee: string) {
  const classpath = await streamsClasspath();
  const cluster = await InteropCluster.start(3, {
    "log.cleaner.backoff.ms": "200",
    "auto.leader.rebalance.enable": "false",
  });
  onTestFinished(() => cluster.close());
  const victim = await cluster.coordinatorOf("words");
  const replicas = [victim, ...[1, 2, 3].filter((id) => id !== victim)];
  for (const topic of topics) await cluster.createTopic(topic, [replicas]);
  const source = join(SOURCES, "streams", "WordCount.java");
  const start = (...flags: string[]) =>
    new Program([
      "java",
      ...JVM_FLAGS,
      ...flags,
      "-cp",
      classpath,
      source,
      cluster.servers,
      scratchFolder(),
      guarantee,
    ]);
  const kcat = (...args: string[]) => ["kcat", "-b", cluster.servers, ...args] as const;
  const write = (line: string) =>
    run(kcat("-P", "-t", "lines", "-X", "enable.idempotence=true"), { input: `${line}\n` });
  return { cluster, victim, replicas, start, kcat, write };
}

test("a Kafka Streams word count runs through a killed broker, and restores from its compacted changelog (long)", async () => {
  const { cluster, victim, replicas, start, write } = await setUp(["lines", "counts"], "at_least_once");
  const counts = () => {
    const records = cluster.batches(replicas[1], "counts-0").flatMap((batch) => decodeRecords(batch));
    return Object.fromEntries(records.map(({ key, value }) => [String(key), Number(String(value))]));
  };

  const first = start();
  await write("the tide is in");
  await expect.poll(counts).toEqual({ the: 1, tide: 1, is: 1, in: 1 });
  await cluster.nodes.kill(victim);
  await write("the tide is out");
  await expect.poll(counts).toEqual({ the: 2, tide: 2, is: 2, in: 1, out: 1 });
  await write("out is out");
  await expect.poll(counts).toEqual({ the: 2, tide: 2, is: 3, in: 1, out: 3 });
  await expect
    .poll(() => cluster.events.some((event) => event.kind === "log-compacted" && event.topic.endsWith("-changelog")))
    .toBe(true);
  await first.finish();

  // With an empty state folder, the counts can come only from the changelog.
  const second = start();
  await write("the mark");
  await expect.poll(counts).toEqual({ the: 3, tide: 2, is: 3, in: 1, out: 3, mark: 1 });
  await second.finish();
});

test("with exactly_once_v2 it counts exactly, through a killed broker and its own crash with no local state", async () => {
  const { cluster, victim, start, kcat, write } = await setUp(
    ["lines", "counts", TRANSACTION_TOPIC],
    "exactly_once_v2",
  );
  const counts = (isolation = "read_committed") =>
    run(kcat("-C", "-e", "-q", "-t", "counts", "-f", "%k=%s ", "-X", `isolation.level=${isolation}`));

  const first = start("-DhangAt=ebb");
  await write("the tide");
  await expect.poll(counts).toBe("the=1 tide=1 ");
  await write("the flood");
  await cluster.nodes.kill(victim);
  await expect.poll(counts).toBe("the=1 tide=1 the=2 flood=1 ");
  await write("the ebb");
  await expect.poll(() => counts("read_uncommitted")).toContain("ebb=1");
  await first[Symbol.asyncDispose]();
  expect(await counts()).not.toContain("ebb");

  // What the first run left open has to time out, and is then counted again from the changelog's committed state.
  const second = start();
  await expect.poll(counts).toBe("the=1 tide=1 the=2 flood=1 the=3 ebb=1 ");
  expect((await counts("read_uncommitted")).match(/ebb=1/g).length).toBeGreaterThan(1);
  await second.finish();
});
