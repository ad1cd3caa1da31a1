import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { DeposedError, Etcd, EtcdError, EtcdStore, operation, Term } from "@tidemark/controller/node";
import { CLUSTER, testStoreContract, topicRecords, use } from "../../../packages/controller/test/store-contract.ts";
import { awaitEtcd, etcdMember } from "./support/servers.ts";

const URL = "http://127.0.0.1:2379";
const WAIT_MS = 10_000;
const etcd = new Etcd([URL]);
let prefixes = 0;

beforeAll(async () => {
  etcdMember("127.0.0.1", ["127.0.0.1"]);
  await awaitEtcd(URL);
});

/** Each call of `open` revokes the previous store's lease, without that store knowing. */
function newCluster() {
  const prefix = `store-${prefixes++}`;
  let term: Term | undefined;
  const open = async (via = etcd) => {
    if (term) await etcd.revoke(term.lease, WAIT_MS);
    const won = (term = (await Term.campaign(etcd, prefix, "test", 600))!);
    onTestFinished(() => won.resign());
    return new EtcdStore(via, prefix, won);
  };
  const logKeys = async () => (await etcd.range(`/${prefix}/log/`, `/${prefix}/log0`, WAIT_MS)).map(({ key }) => key);
  return { prefix, open, logKeys };
}

describe("the contract", () => testStoreContract(() => newCluster().open));

test("of controllers that campaign at once, one wins", async () => {
  const terms = await Promise.all([1, 2, 3, 4].map(() => Term.campaign(etcd, "race", "test", 600)));
  expect(terms.filter(Boolean)).toHaveLength(1);
  await terms.find(Boolean)!.resign();
});

test("a controller that has lost its lease without knowing it changes nothing", async () => {
  const { open } = newCluster();
  const former = await use(await open());
  await former.write([CLUSTER]);
  const successor = await open();
  await expect(former.write(topicRecords("t", 1))).rejects.toThrow(DeposedError);
  expect(await successor.load()).toEqual({ version: 1, records: [CLUSTER] });
});

test("a change of which only some chunks arrived never counts, and does not mix with the next", async () => {
  const { open, logKeys } = newCluster();
  const flaky = new Etcd([URL]);
  const former = await use(await open(flaky));
  await former.write([CLUSTER]);
  let chunks = 0;
  vi.spyOn(flaky, "transact").mockImplementation((...call) =>
    ++chunks > 2 ? Promise.reject(new Error("killed")) : etcd.transact(...call),
  );
  await expect(former.write(topicRecords("large", 10_000))).rejects.toThrow("killed");
  expect(await logKeys()).toHaveLength(3);

  const successor = await use(await open());
  expect(successor.image.version).toBe(1);
  await successor.write(topicRecords("small", 1));
  expect([...(await use(await open())).image.topics.keys()]).toEqual(["small"]);
});

test("a transaction whose answer is lost takes effect once, even if a copy arrives much later", async () => {
  const { open } = newCluster();
  const flaky = new Etcd([URL]);
  const { write } = await use(await open(flaky));
  const transact = vi.spyOn(flaky, "transact").mockImplementationOnce(async (...call) => {
    await etcd.transact(...call);
    throw new EtcdError("timed out");
  });
  await write([CLUSTER]);
  await write(topicRecords("t", 1));
  expect(await etcd.transact(...transact.mock.calls[0]!)).toBe(false);
  expect((await use(await open())).image.version).toBe(2);
});

test("the log stays short, and compacting etcd's history takes nothing from it", async () => {
  const { open, logKeys } = newCluster();
  const { image, write } = await use(await open());
  for (let step = 0; step < 300; step++) await write(topicRecords("t", 1, step));
  expect((await logKeys()).length).toBeLessThan(50);

  const post = (path: string, body: object) =>
    fetch(`${URL}/v3/${path}`, { method: "POST", body: JSON.stringify(body) });
  const { header } = await (await post("kv/range", { key: "AA==" })).json();
  expect((await post("kv/compaction", { revision: header.revision, physical: true })).status).toBe(200);
  await write(topicRecords("u", 1));
  expect((await use(await open())).image.topics).toEqual(image.topics);
});

test("a log that lacks a change is refused, not half loaded", async () => {
  const { open, logKeys } = newCluster();
  const { write } = await use(await open());
  for (const name of "abc") await write(topicRecords(name, 1));
  const [, second, third] = await logKeys();
  await etcd.transact([], [operation.deleteRange(second!, third!)], WAIT_MS);
  await expect((await open()).load()).rejects.toThrow(/damaged/);
});

test("etcd has the limits that the store is built around", async () => {
  const puts = Array.from({ length: 129 }, (_, index) => operation.put(`key-${index}`, ""));
  await expect(etcd.transact([], puts, WAIT_MS)).rejects.toThrow(/too many operations/);
  await expect(etcd.transact([], [operation.put("key", Buffer.alloc(1.5 * 2 ** 20))], WAIT_MS)).rejects.toThrow(
    /too large/,
  );
  const { lease, seconds } = await etcd.grant(1, WAIT_MS);
  expect(seconds).toBe(2);
  await etcd.revoke(lease, WAIT_MS);
  expect(await etcd.keepAlive(lease, WAIT_MS)).toBe(false);
});
