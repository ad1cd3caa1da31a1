// Real controllers on one etcd. The test plays the brokers.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { MetadataImage } from "@tidemark/metadata";
import { awaitEtcd, etcdMember, scratch, Server, TIDEMARK } from "./support/servers.ts";

const ETCD = "http://127.0.0.1:2479";

beforeAll(async () => {
  etcdMember("127.0.0.1", ["127.0.0.1"], [], 2479);
  await awaitEtcd(ETCD);
});

const controller = (dir: string, ...args: (string | number)[]) =>
  new Server([...TIDEMARK, "controller", "--dir", dir, "--listen", "127.0.0.1:0", ...args]);
// The first URL is dead, and the lease is long enough that only a resignation can explain a takeover.
const inEtcd = (prefix: string) => ["--etcd", `127.0.0.1:2579,${ETCD}`, "--etcd-prefix", prefix, "--etcd-lease", 600];

async function connect(server: Server) {
  await expect.poll(() => server.stderr).toContain("listens on");
  const url = /http:\S+/.exec(server.stderr)![0];
  const headers = { "content-type": "application/json" };
  const call = async (name: string, body: object) =>
    (await fetch(`${url}/v1/${name}`, { method: "POST", headers, body: JSON.stringify(body) })).json();
  const image = async () => {
    await expect.poll(async () => (await fetch(`${url}/v1/metadata`)).status).toBe(200);
    return new MetadataImage().apply(await (await fetch(`${url}/v1/metadata`)).json());
  };
  const addBroker = async (brokerId: number) => {
    await image();
    const { brokerEpoch } = await call("register-broker", { brokerId, incarnationId: "x", host: "127.0.0.1", port: 1 });
    const heartbeat = () =>
      call("heartbeat", { brokerId, brokerEpoch, metadataVersion: brokerEpoch, wantShutDown: false });
    await heartbeat();
    return heartbeat;
  };
  return { url, call, image, addBroker };
}

async function expectRefusal(server: Server, message: RegExp) {
  expect(await server.exited).toBeGreaterThan(0);
  expect(server.stderr.trimEnd().split("\n").at(-1)).toMatch(message);
}

test("a broker that holds 1,000 partitions is fenced, and the standby finds it so", async () => {
  const first = controller("a", ...inEtcd("fence"), "--set", "broker.session.timeout.ms=4000");
  const active = await connect(first);
  await active.image();
  const second = controller("b", ...inEtcd("fence"));
  await second.awaitEvent("controller-standing-by");
  const standby = await connect(second);
  expect(await standby.call("delete-topic", { name: "t" })).toMatchObject({ errorCode: 41 });
  expect(await (await fetch(`${standby.url}/metrics`)).text()).toMatch(/activecontrollercount 0/);

  await active.addBroker(1);
  const heartbeat = await active.addBroker(2);
  expect(await active.call("create-topic", { name: "t", assignments: Array(1000).fill([1, 2]) })).toMatchObject({
    errorCode: 0,
  });
  await expect.poll(() => heartbeat().then(async () => (await active.image()).isActive(1))).toBe(false);
  expect(await first.end("SIGTERM")).toBe(0);

  const partitions = (await standby.image()).partitions();
  expect(partitions.filter(({ leader, isr }) => leader === 2 && isr.join() === "2")).toHaveLength(1000);
});

test("--migrate moves a cluster from the embedded store, which cannot be used again", async () => {
  const embedded = controller("old");
  const old = await connect(embedded);
  await old.addBroker(1);
  await old.call("create-topic", { name: "t", partitions: 300, settings: { "retention.ms": "5" } });
  const before = await old.image();
  await embedded.end();
  cpSync(join(scratch, "old"), join(scratch, "copy"), { recursive: true });

  const occupant = controller("occupant", ...inEtcd("taken"));
  await (await connect(occupant)).image();
  await expectRefusal(controller("old", ...inEtcd("moved")), /Add --migrate/);
  await expectRefusal(controller("old", ...inEtcd("taken"), "--migrate"), /in etcd holds cluster/);
  await expectRefusal(controller("empty", ...inEtcd("moved"), "--migrate"), /no metadata to move/);

  for (const version of [before.version + 1, before.version + 2]) {
    const moved = controller("old", ...inEtcd("moved"), "--migrate");
    const { cluster, brokers, topics } = before;
    expect(await (await connect(moved)).image()).toMatchObject({ version, cluster, brokers, topics });
    await moved.end("SIGTERM");
  }
  await expectRefusal(controller("old"), /Give --etcd/);

  // The copy goes on without etcd, and so gets ahead of it.
  const copy = controller("copy");
  const { call } = await connect(copy);
  for (const name of ["u", "v"]) await call("create-topic", { name });
  await copy.end();
  await expectRefusal(controller("copy", ...inEtcd("moved"), "--migrate"), /older copy/);
  await expectRefusal(controller("old", ...inEtcd("misspelt")), /etcd has nothing under/);
});
