// Drills with transactions that are not built in. Each has a count and a cause that can be worked out by hand.
import { expect, test } from "vitest";
import { checkDrill, runDrill, withSettings } from "@tidemark/drills";
import { simulate } from "@tidemark/simulator";

const UNCLEAN = { "unclean.leader.election.enable": true };
const BASE = {
  brokers: 4,
  topics: { a: { replicas: [1, 2], config: UNCLEAN }, b: { replicas: [3, 4] } },
  transactionCoordinators: [3, 4],
  producers: { t: { "transactional.id": "t" }, plain: {} },
};
const run = (steps, more = {}) =>
  simulate(3, (world) => runDrill(world.startCluster, checkDrill({ ...BASE, steps, ...more })));
const found = ({ transactionRuns }) =>
  transactionRuns.map(({ harm, topic, count, cause }) => [harm, topic, count, cause.kind]);

const WRITE_BOTH = ["begin", { produce: 2 }, { produce: { count: 1, topic: "b" } }];
/** Broker 2 copies the transaction's records, misses its marker, and then wins an unclean election. */
const losingTheMarker = (end) => [
  ...WRITE_BOTH,
  { kill: 2 },
  { until: { isr: [1] } },
  end,
  { until: { hw: 3 } },
  { kill: 1 },
  { start: 2 },
  { until: { leader: 2 } },
];

test("a commit whose marker is lost hangs, and holds a read_committed group back without a skip", async () => {
  const steps = [...losingTheMarker("commit"), { produce: { count: 2, producer: "plain" } }, { join: "reader" }];
  const report = await run(steps, { consumer: { "isolation.level": "read_committed" } });
  expect(report.problems).toEqual([]);
  expect(report.ledger).toMatchObject({ lost: 0, torn: 1, hanging: 1, abortedRead: 0, skipped: 0 });
  expect(found(report)).toEqual([
    ["torn", "a", 2, "marker-lost"],
    ["hanging", "a", 2, "marker-lost"],
  ]);
});

test("where an abort marker is lost, the producer's next commit also commits the aborted records", async () => {
  const report = await run([...losingTheMarker("abort"), "begin", { produce: 1 }, "commit"]);
  expect(report.ledger).toMatchObject({ lost: 0, torn: 1, hanging: 0, abortedRead: 2 });
  expect(found(report)).toContainEqual(["abortedRead", "a", 2, "marker-lost"]);
});

test("a late commit lets a part of an aborted transaction be read", async () => {
  const late = [{ hold: { request: "EndTxn", times: 1 } }, "commit"];
  const second = ["begin", { produce: 2 }, "release", { until: { hw: 5 } }, { produce: { count: 1, topic: "b" } }];
  const report = await run(["begin", { produce: 1 }, ...late, ...second, "abort"]);
  expect(report.ledger).toMatchObject({ lost: 0, torn: 1, abortedRead: 2 });
  expect(found(report)).toContainEqual(["abortedRead", "a", 2, "contrary-marker"]);
});

test.for([
  { how: "aborted", end: ["abort"] },
  { how: "never ended", end: [] },
])("the records of a transaction that was $how are not lost with their broker", async ({ end }) => {
  const steps = [{ stop: 2 }, ...WRITE_BOTH, ...end, { "wipe-disk": 1 }, { start: 2 }, { until: { leader: 2 } }];
  expect((await run(steps)).ledger).toMatchObject({ acked: 3, lost: 0, torn: 0, hanging: 0, abortedRead: 0 });
});

test("a commit that is in doubt when its coordinator dies is all or nothing", async () => {
  const steps = [...WRITE_BOTH, { commit: { await: false } }, { kill: "transaction-coordinator" }];
  const report = await run(steps, { transactionCoordinators: [3, 4, 1] });
  expect(report.problems).toEqual([]);
  expect(report.ledger).toMatchObject({ lost: 0, torn: 0, hanging: 0, abortedRead: 0 });
});

test.for([
  [[{ produce: 1 }], 'Put "- begin: t" first'],
  [["begin", "begin"], "Commit or abort it first"],
  [["abort"], "has no transaction open"],
  [[{ begin: "plain" }], "needs a transactional.id"],
  [[{ begin: "tt" }], 'Did you mean "t"'],
  [[{ join: "t" }], "is a producer's name"],
])("%j is refused before anything runs", ([steps, message]) => {
  expect(() => checkDrill({ ...BASE, steps })).toThrow(message);
});

const blackout = (config) => ({
  topic: { replicas: [1, 2, 3], config: { "min.insync.replicas": 2, ...config } },
  transactionCoordinators: [1, 2, 3],
  producer: { "transactional.id": "bank" },
  steps: ["begin", { produce: 2 }, { "power-off": [1, 2, 3] }],
});

test("a transaction hangs if a power cut spares its records but erases its coordinator's log", async () => {
  const drill = checkDrill(blackout({ "flush.messages": 1 }));
  const report = await simulate(3, (world) => runDrill(world.startCluster, drill));
  expect(report.transactionRuns).toMatchObject([
    { harm: "hanging", count: 2, cause: { kind: "coordinator-lost", state: "Ongoing", how: "power-cut" } },
  ]);
});

test("flush.messages by --set reaches the coordinator's log too, so nothing hangs", async () => {
  const drill = withSettings(checkDrill(blackout()), { "flush.messages": "1" });
  const { ledger } = await simulate(3, (world) => runDrill(world.startCluster, drill));
  expect(ledger).toMatchObject({ acked: 2, hanging: 0, torn: 0 });
});
