// The commands topics, produce, consume and check, against a cluster of real processes.
import { afterAll, beforeAll, expect, test } from "vitest";
import { startCluster } from "@tidemark/cli";
import type { Cluster } from "@tidemark/cluster";
import { inProcess, launch, PATIENTLY, scratchFolder, tidemark } from "../support/command.ts";

let cluster: Cluster;
beforeAll(async () => {
  const config = {
    "group.initial.rebalance.delay.ms": 0,
    "offsets.topic.num.partitions": 1,
    "broker.session.timeout.ms": 9000,
  };
  cluster = await startCluster({ config });
});
afterAll(() => cluster.close());

const start = (words: string, input = "") =>
  launch([...words.split(" "), "--bootstrap-server", cluster.bootstrapServers], input);
const run = (words: string, input = "") => start(words, input).ended;
const runHere = (words: string) => inProcess(...words.split(" "), "--bootstrap-server", cluster.bootstrapServers);
const json = async (words: string) => JSON.parse((await runHere(`${words} --json`)).stdout);
const lines = (first: number, end: number) =>
  Array.from({ length: end - first }, (_, index) => `${first + index}\n`).join("");
const oneLine = (text: string) => expect.stringMatching(new RegExp(`^[^\\n]*${text}[^\\n]*\\n$`));

test("a topic is created, altered, checked and deleted", async () => {
  expect(
    await runHere("topics --create --topic a --replica-assignment 1:2:3,2:3:1 --config retention.ms=5"),
  ).toMatchObject({
    code: 0,
    stdout: "Created topic a with 2 partitions and replication factor 3.\n",
  });
  expect(await run("check --topic a")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("tidemark drill lonely-leader"),
  });
  const { topics } = await json(
    "topics --alter --topic a --partitions 3 --config min.insync.replicas=2 --delete-config retention.ms",
  );
  expect(topics).toMatchObject([{ partitions: [{ replicas: [1, 2, 3] }, { leader: 2 }, {}] }]);
  expect(topics[0].config).toEqual({ "min.insync.replicas": "2" });
  expect(await json("check")).toMatchObject({
    passed: true,
    topics: [{ topic: "a", survives: { writes: 1, data: 1 } }],
  });
  expect((await runHere("topics --delete --topic a")).code).toBe(0);
  expect(await json("topics --list")).toEqual({ topics: [] });
});

test("what is produced is consumed, and a group goes on where it stopped", async () => {
  await cluster.createTopic("b", { replicas: [1, 2, 3] });
  expect(await run("produce --topic b --json", lines(0, 20_000))).toMatchObject({
    code: 0,
    stdout: '{"sent":20000,"acked":20000,"refused":0,"unknown":0}\n',
  });
  expect((await run("consume --topic b --from-beginning --group g --max-messages 3")).stdout).toBe(lines(0, 3));
  expect(await run("consume --topic b --group g --exit-at-end")).toMatchObject({ code: 0, stdout: lines(3, 20_000) });

  const follower = start("consume --topic b --group g --json");
  await run("produce --topic b --key-separator ::", "k::v::w\r\n");
  await expect.poll(() => follower.output.stdout, PATIENTLY).toContain("\n");
  follower.child.kill("SIGINT");
  expect(JSON.parse((await follower.ended).stdout)).toMatchObject({ offset: 20_000, key: "k", value: "v::w" });
  expect(await cluster.admin().groupOffsets("g")).toMatchObject([{ offset: 20_001 }]);
});

test("a refused write says that nothing was written, and exits 1", async () => {
  await cluster.createTopic("c", { replicas: [1], config: { "min.insync.replicas": 2 } });
  const { code, stderr } = await run("produce --topic c --set retries=0", "a\nb\n");
  expect(code).toBe(1);
  expect(stderr).toMatch(/^Line 1: .*NOT_ENOUGH_REPLICAS.* Nothing was written.\n0 records .* 2 certainly not written/);
  expect((await run("produce --topic c --acks 1", "a\n")).code).toBe(0);
});

test.for([
  ["topics --create --list", 2, "exactly one of"],
  ["topics --create --topic ../x", 2, "not a legal topic name"],
  ["topics --create --topic x --replica-assignment 1;2", 2, "as 1:2,2:3"],
  ["topics --create --topic x --replication-factor 4", 2, "INVALID_REPLICATION_FACTOR"],
  ["topics --create --topic x --config min.insync=2", 2, "min.insync.replicas"],
  ["produce --topic x --acks 2", 2, "all or 1 or 0"],
  ["consume --topic x", 1, "does not exist"],
] as const)("%s exits %i with one line", async ([words, code, text]) => {
  expect(await runHere(words)).toEqual({ code, stdout: "", stderr: oneLine(text) });
});

test("a node that others could not dial, or that lacks a token off loopback, does not start", async () => {
  const dir = scratchFolder();
  const broker = ["broker", "--id", 1, "--dir", dir, "--controller", cluster.status().controller.url];
  expect(await inProcess(...broker, "--listen", "0.0.0.0:0")).toMatchObject({
    code: 2,
    stderr: oneLine("Add --advertise"),
  });
  expect(await tidemark("controller", "--dir", dir, "--listen", "0.0.0.0:0")).toMatchObject({
    code: 2,
    stderr: oneLine("needs a token"),
  });
});

test("check reports that the groups' offsets have one replica, and does not count a moving partition's old and new replicas together", async () => {
  await using own = await startCluster({ brokers: 4, config: { "offsets.topic.replication.factor": 1 } });
  await own.createTopic("t", { replicas: [1, 2, 3], config: { "min.insync.replicas": 2 } });
  await own.admin().groupOffsets("g");
  await own.cut(1, 4);
  await own.admin().reassign([{ topic: "t", partition: 0, replicas: [1, 2, 4] }]);
  const { code, stdout } = await inProcess("check", "--json", "--bootstrap-server", own.bootstrapServers);
  expect(code).toBe(1);
  expect(JSON.parse(stdout).topics).toMatchObject([
    { topic: "__consumer_offsets", risks: [{ kind: "single-replica" }] },
    { topic: "t", replicationFactor: 3, reassigning: [0], risks: [] },
  ]);
});
