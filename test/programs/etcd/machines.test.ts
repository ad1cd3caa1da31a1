// Three machines, each with an etcd member, a controller and a broker, set up as docs/deployment.md describes.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, beforeEach, expect, test, vi } from "vitest";
import { Admin, Consumer, Producer } from "@tidemark/client";
import { nodeEnvironment } from "@tidemark/runtime/node";
import { addMachine, type Machine } from "./support/network.ts";
import { awaitEtcd, etcdMember, PATIENTLY, scratch, Server, TIDEMARK } from "./support/servers.ts";

const TOKEN = "a-token-that-no-log-may-hold";
const IDS = [1, 2, 3];
const TIMERS = ["broker.session.timeout.ms=3000", "broker.heartbeat.interval.ms=500", "replica.lag.time.max.ms=4000"];
const env = nodeEnvironment();

type Host = Machine & { id: number; etcd: Server; controller: Server; broker: Server };
const hosts: Host[] = [];
let bootstrapServers: string;
let admin: Admin;
let producer: Producer;
let traffic: NodeJS.Timeout;
const sends: Promise<unknown>[] = [];
let acknowledged = 0;

function get(host: Host, path: string, token = TOKEN) {
  const options = { headers: { authorization: `Bearer ${token}` }, signal: AbortSignal.timeout(2000) };
  return fetch(`http://${host.address}:9091${path}`, options);
}

async function activeAmong(candidates: Host[]): Promise<Host> {
  const ask = async (host: Host) =>
    (await get(host, "/v1/metadata")).ok ? host : Promise.reject(new Error("standby"));
  let active: Host | undefined;
  await expect.poll(async () => (active = await Promise.any(candidates.map(ask)))).toBeDefined();
  return active!;
}

const except = (host: Host) => hosts.filter((other) => other !== host);
const partition = async () => (await admin.describeTopics(["t"]))[0]!.partitions[0]!;

async function writesGoOn() {
  const sentSoFar = sends.length;
  await vi.waitFor(() => expect(acknowledged).toBeGreaterThan(sentSoFar + 20), PATIENTLY);
}

/** Takes the active controller away, and reports how soon a change can be made through a broker again. */
async function failOver(how: NodeJS.Signals) {
  const former = await activeAmong(hosts);
  const start = Date.now();
  former.controller.signal(how);
  const successor = await activeAmong(except(former));
  const activeMs = Date.now() - start;
  await admin.alterConfig("t", { "retention.ms": start });
  console.log(`Controller failover after ${how}: active in ${activeMs} ms, a change made in ${Date.now() - start} ms`);
  return { former, successor };
}

beforeAll(async () => {
  const machines = await Promise.all(IDS.map(addMachine));
  const addresses = machines.map(({ address }) => address);
  const urls = (port: number) => addresses.map((address) => `http://${address}:${port}`);
  const etcds = machines.map(({ address, enter }) => etcdMember(address, addresses, enter));
  await Promise.all(urls(2379).map(awaitEtcd));
  writeFileSync(join(scratch, "token"), `${TOKEN}\n`);
  for (const [index, machine] of machines.entries()) {
    const id = index + 1;
    const node = (command: string, ...args: (string | number)[]) => [
      ...machine.enter,
      ...TIDEMARK,
      command,
      "--dir",
      `${command}-${id}`,
      ...args,
      ...TIMERS.flatMap((setting) => ["--set", setting]),
    ];
    const controller = new Server(
      node("controller", "--listen", "0.0.0.0:9091", "--etcd", urls(2379).join(), "--token-file", "token"),
    );
    const listen = ["--listen", "0.0.0.0:9092", "--advertise", `${machine.address}:9092`];
    const broker = new Server(node("broker", "--id", id, ...listen, "--controller", urls(9091).join()), {
      TIDEMARK_TOKEN: TOKEN,
    });
    hosts.push({ ...machine, id, etcd: etcds[index]!, controller, broker });
  }
  await Promise.all(hosts.map(({ broker }) => broker.awaitEvent("broker-serving")));

  // One address is enough: the others are known only through --advertise.
  bootstrapServers = `${addresses[0]}:9092`;
  admin = new Admin(env, { bootstrapServers, "request.timeout.ms": 5000 });
  await admin.createTopic("t", { assignment: [IDS], config: { "min.insync.replicas": 2 } });
  producer = new Producer(env, { bootstrapServers, "request.timeout.ms": 2000 });
  traffic = setInterval(
    () => sends.push(producer.send({ topic: "t", value: `${sends.length}` }).then(() => acknowledged++)),
    20,
  );
});

beforeEach(async () => {
  await vi.waitFor(async () => expect((await partition()).isr).toHaveLength(3), PATIENTLY);
  await writesGoOn();
});

afterAll(async () => {
  clearInterval(traffic);
  await Promise.all([admin?.close(), producer?.close({ force: true })]);
});

test("the active controller is killed, and then a leader", async () => {
  const { former } = await failOver("SIGKILL");
  const leader = hosts[(await partition()).leader! - 1]!;
  await leader.broker.end();
  await writesGoOn();
  expect((await partition()).leader).not.toBe(leader.id);

  const seen = former.controller.events().length;
  former.controller.start();
  leader.broker.start();
  await former.controller.awaitEvent("controller-standing-by", seen);
});

test("the active controller is paused past its lease, and changes nothing when it wakes", async () => {
  const { former, successor } = await failOver("SIGSTOP");
  const seen = former.controller.events().length;
  // This request waits in the paused controller's socket.
  const late = fetch(`http://${former.address}:9091/v1/delete-topic`, {
    method: "POST",
    headers: { authorization: `Bearer ${TOKEN}`, "content-type": "application/json" },
    body: JSON.stringify({ name: "t" }),
  });
  await writesGoOn();
  former.controller.signal("SIGCONT");
  expect(await (await late).json()).toMatchObject({ errorCode: 41 });
  await former.controller.awaitEvent("controller-standing-by", seen);
  const decisions = former.controller.events(seen).filter(({ kind }) => !kind.startsWith("etcd-"));
  expect(decisions).toMatchObject([{ kind: "controller-deposed" }, { kind: "controller-standing-by" }]);
  expect(await activeAmong(hosts)).toBe(successor);
});

// A measurement, not a check: FAILOVERS=10 npm run suite -- etcd machines -t repeated
test.runIf(process.env.FAILOVERS)("repeated failovers", async () => {
  for (let round = 0; round < Number(process.env.FAILOVERS); round++) {
    const { former } = await failOver("SIGSTOP");
    const seen = former.controller.events().length;
    former.controller.signal("SIGCONT");
    await former.controller.awaitEvent("controller-standing-by", seen);
    // Spreads the pauses over the time between two renewals.
    await sleep((round * 370) % 1000);
  }
});

test("the machine with both the leader and the active controller is cut off", async () => {
  const victim = await activeAmong(hosts);
  await admin.reassign([{ topic: "t", partition: 0, replicas: [victim, ...except(victim)].map(({ id }) => id) }]);
  await admin.electLeaders("preferred");
  await expect.poll(async () => (await partition()).leader).toBe(victim.id);
  const [controllerSeen, brokerSeen] = [victim.controller, victim.broker].map((server) => server.events().length);

  victim.cutOff();
  await writesGoOn();
  await victim.controller.awaitEvent("controller-deposed", controllerSeen);
  victim.reconnect();
  // Clients could still reach the broker, and what it appended for them was never acknowledged.
  await victim.broker.awaitEvent("log-truncated", brokerSeen);
});

test("while etcd is away, leaders serve and changes wait", async () => {
  const before = await partition();
  await Promise.all(hosts.map(({ etcd }) => etcd.end()));
  for (const host of hosts) {
    for (const path of ["/health", "/v1/metadata"]) {
      await expect.poll(async () => (await get(host, path)).status, { message: path }).toBe(503);
    }
  }
  const created = admin.createTopic("late");
  await writesGoOn();
  expect(await Promise.race([created, sleep(0, "waiting")])).toBe("waiting");
  for (const { etcd } of hosts) etcd.start();
  await created;
  expect(await partition()).toEqual(before);
});

test("the routes demand the token, which is in no log", async () => {
  const [host] = hosts as [Host];
  for (const path of ["/v1/metadata", "/metrics", "/health"]) expect((await get(host, path, "wrong")).status).toBe(401);
  const controllers = hosts.map(({ address }) => `${address}:9091`).join();
  const args = ["broker", "--id", 9, "--dir", "stranger", "--listen", "127.0.0.1:0", "--controller", controllers];
  const stranger = new Server([...TIDEMARK, ...args], { TIDEMARK_TOKEN: "wrong" });
  expect(await stranger.exited).toBe(2);
  expect(stranger.stderr).toContain("refuses this broker's token");
  for (const { stdout, stderr } of hosts.flatMap(({ controller, broker }) => [controller, broker])) {
    expect(stdout + stderr).not.toContain(TOKEN);
  }
});

test("after all that, every record is there once and in order", async () => {
  clearInterval(traffic);
  await Promise.all(sends);
  const [{ offset: end }] = await admin.listOffsets("t");
  const consumer = new Consumer(env, { bootstrapServers, topics: ["t"], "auto.offset.reset": "earliest" });
  const values: number[] = [];
  for await (const { value } of consumer) if (values.push(Number(value)) === end) break;
  await consumer.close();
  expect(values).toEqual(sends.map((_, index) => index));
});
