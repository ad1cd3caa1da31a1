import { decodeRecords, DeleteTopics } from "@tidemark/protocol";
import { afterAll, beforeAll, expect, test, type TestContext } from "vitest";
import { CLIENT_NAMES, CLIENTS, printed, type ClientName } from "./support/clients.ts";
import { InteropCluster, numbered } from "./support/cluster.ts";
import { Program, run } from "../support/programs.ts";

const LEADER = 1;
const NEXT_LEADER = 2;
const COORDINATOR = 3;

/** A producer and a group consumer of one client. They run from the first test to the last. */
class Application {
  readonly sent: string[] = [];
  readonly producer: Program;
  readonly consumer: Program;

  constructor(
    readonly name: ClientName,
    readonly group: string,
  ) {
    // Some clients give up before a failover ends. Like any careful application, this one then sends again.
    const onLine = (line: string) => {
      for (const value of printed([line], "failed")) this.producer.write(`${value}\n`);
    };
    this.producer = new Program([...CLIENTS[name], "produce", cluster.servers, name], { onLine });
    this.consumer = new Program([...CLIENTS[name], "consume", cluster.servers, name, group]);
  }

  stored(): string[] {
    const records = cluster.batches(NEXT_LEADER, `${this.name}-0`).flatMap((batch) => decodeRecords(batch));
    return records.map(({ value }) => String(value));
  }

  async writesReadsAndCommits(prefix: string, { expect }: TestContext): Promise<void> {
    const values = numbered(prefix, 20);
    this.sent.push(...values);
    this.producer.write(`${values.join(" ")}\n`);
    const missing = (seen: string[]) => this.sent.filter((value) => !seen.includes(value));
    try {
      await expect.poll(() => missing(printed(this.producer.lines, "acked"))).toEqual([]);
      await expect.poll(() => missing(printed(this.consumer.lines, "read"))).toEqual([]);
      expect(missing(this.stored())).toEqual([]);
      await expect.poll(async () => this.stored().length - (await cluster.committed(this.group, this.name))).toBe(0);
    } catch (cause) {
      const said = (program: Program) => `${program.stderr}${program.lines.slice(-5).join("\n")}`.slice(-1500);
      throw new Error(`The producer said:\n${said(this.producer)}\nThe consumer said:\n${said(this.consumer)}`, {
        cause,
      });
    }
  }
}

let cluster: InteropCluster;
const applications = new Map<ClientName, Application>();

beforeAll(async () => {
  cluster = await InteropCluster.start(3, { "auto.leader.rebalance.enable": "false" });
  for (const name of CLIENT_NAMES) await cluster.createTopic(name, [[LEADER, NEXT_LEADER, COORDINATOR]]);
  for (const name of CLIENT_NAMES)
    applications.set(name, new Application(name, await cluster.groupOn(COORDINATOR, name)));
});

afterAll(() => cluster?.close());

test.concurrent.for(CLIENT_NAMES)("%s produces, consumes in a group and commits", (name, context) =>
  applications.get(name)!.writesReadsAndCommits("healthy", context),
);

test("the leader is killed", async () => {
  await cluster.untilFullyReplicated();
  for (const name of CLIENT_NAMES) expect(await cluster.partition(name)).toMatchObject({ leader: LEADER });
  await cluster.nodes.kill(LEADER);
});

test.concurrent.for(CLIENT_NAMES)("%s carries on with the next leader", (name, context) =>
  applications.get(name)!.writesReadsAndCommits("no-leader", context),
);

test("the old leader returns, and the coordinator is killed", async () => {
  await cluster.nodes.start(LEADER);
  await cluster.untilFullyReplicated();
  for (const { group } of applications.values()) expect(await cluster.coordinatorOf(group)).toBe(COORDINATOR);
  await cluster.nodes.kill(COORDINATOR);
});

test.concurrent.for(CLIENT_NAMES)("%s carries on with the next coordinator", async (name, context) => {
  const application = applications.get(name)!;
  await application.writesReadsAndCommits("no-coordinator", context);
  const loaded = cluster.events.findLast((event) => event.kind === "group-loaded" && event.group === application.group);
  expect(loaded).toMatchObject({ commits: 1 });
  expect(printed(application.consumer.lines, "read").filter((value) => value === "healthy0")).toHaveLength(1);
});

test("Java's producer carries on in a topic that is deleted and made again", async () => {
  // The failover has raised the old topic's leader epoch, and the new one's starts at 0.
  expect((await cluster.partition("java"))!.leaderEpoch).toBeGreaterThan(0);
  const { producer, consumer } = applications.get("java")!;
  // End the consumer first, or its next request would create the topic automatically.
  await consumer[Symbol.asyncDispose]();
  await cluster.ask(DeleteTopics, { names: ["java"], timeoutMs: 20_000 });
  await cluster.createTopic("java", [[LEADER]]);
  producer.write("anew\n");
  await expect.poll(() => printed(producer.lines, "acked")).toContain("anew");
  expect(cluster.batches(LEADER, "java-0")).toHaveLength(1);
});

test("kcat reads back 100,000 records once and in order, though the leader was killed in the middle", async () => {
  await cluster.nodes.start(COORDINATOR);
  await cluster.createTopic("orders", [[1, 2, 3]], { "min.insync.replicas": "2" });
  expect(await run(["kcat", "-L", "-b", cluster.servers, "-t", "orders"])).toContain("leader 1, replicas: 1,2,3");

  const values = numbered("", 100_000);
  const settings = ["enable.idempotence=true", "acks=all", "batch.num.messages=50"].flatMap((each) => ["-X", each]);
  await using producer = new Program(["kcat", "-P", "-b", cluster.servers, "-t", "orders", ...settings]);
  const feed = (from: number, to: number) => producer.write(`${values.slice(from, to).join("\n")}\n`);
  const leo = async () => (await cluster.nodes.replicas(1))?.find(({ topic }) => topic === "orders")?.leo;
  feed(0, 40_000);
  await expect.poll(leo).toBeGreaterThan(39_000);
  // With a follower paused, the leader dies holding batches that one replica has and that nobody acknowledged.
  await cluster.nodes.pause(3);
  feed(40_000, 60_000);
  await expect.poll(leo, { interval: 10 }).toBeGreaterThan(40_000);
  await cluster.nodes.kill(1);
  await cluster.nodes.resume(3);
  feed(60_000, 100_000);
  await producer.finish();

  const read = await run(["kcat", "-C", "-b", cluster.servers, "-t", "orders", "-e", "-q"]);
  expect(read.split("\n")).toEqual(values);
});
