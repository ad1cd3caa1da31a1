// Counts, causes and remedies of drills that are not built in. test/seeds/judge does the same for random ones.
import { expect, test } from "vitest";
import { describeSearch, findRemedies, runDrill, withSettings } from "@tidemark/drills";
import { loadDrill } from "@tidemark/drills/node";
import { replayer, simulate } from "@tidemark/simulator";

const UNCLEAN = "unclean.leader.election.enable";
const MIN_ISR = "min.insync.replicas";
const QUICK_TIMERS = { "log.retention.check.interval.ms": 200, "replica.lag.time.max.ms": 1000 };
const SMALL_LOG = { "retention.bytes": 600, "segment.bytes": 300 };

function oneTopicDrill(steps, { acks = "all", config = {}, replicas = [1, 2, 3], cluster, producer } = {}) {
  return { name: "test", cluster, topic: { replicas, config }, producer: { acks, ...producer }, steps };
}

const run = (drill, options) => simulate(1, (world) => runDrill(world.startCluster, drill, options));
const withRemedies = async (drill) => findRemedies(drill, await run(drill), { replay: replayer() });
const causes = ({ lostRuns }) => lostRuns.map(({ count, cause }) => [count, cause.kind, cause.ackedBy]);
const sets = ({ remedies }) => remedies.map(({ set }) => set);

const STALE_ELECTION = [
  { produce: 2 },
  { stop: 2 },
  { produce: 5 },
  { kill: 1 },
  { start: 2 },
  { until: { leader: 2 } },
];
const stalePair = { replicas: [1, 2], cluster: QUICK_TIMERS, config: { [UNCLEAN]: true, ...SMALL_LOG } };

test.for(["0", "all"])("retention does not hide a loss, with acks=%s", async (acks) => {
  const report = await run(oneTopicDrill([...STALE_ELECTION, { produce: 40 }, { wait: 2000 }], { ...stalePair, acks }));
  expect(causes(report)).toEqual([[5, "unclean-election", 1]]);
  expect(report.ledger.expired).toBe(report.logs[0].replicas[1].logStartOffset);
  expect(report.problems).toEqual([]);
});

test("records that retention deleted are not lost when a replica that never had them becomes the leader", async () => {
  const steps = [
    { stop: 2 },
    { produce: 30 },
    { wait: 1000 },
    { start: 2 },
    { until: { isr: "full" } },
    { "wipe-disk": 1 },
  ];
  const { ledger, problems } = await run(oneTopicDrill(steps, { ...stalePair, config: SMALL_LOG }));
  expect(problems).toEqual([]);
  expect(ledger).toMatchObject({ lost: 0, unjudged: 0 });
  expect(ledger.expired).toBeGreaterThan(15);
});

test("records that expire before the group reads them are skipped", async () => {
  const away = [
    { join: "a" },
    { produce: 3 },
    { until: { consumed: 3 } },
    { leave: "a" },
    { produce: 30 },
    { wait: 2000 },
  ];
  const { ledger, skippedRuns } = await run(oneTopicDrill(away, { cluster: QUICK_TIMERS, config: SMALL_LOG }));
  expect(ledger.skipped).toBe(ledger.expired - 3);
  expect(skippedRuns).toMatchObject([{ offset: 3, count: ledger.skipped, cause: { kind: "expired" } }]);
});

test("records that the group passes over after a truncation are skipped", async () => {
  // The commit names only the last epoch, so the next member cannot tell that the histories part before it.
  const steps = [
    { produce: 1 },
    { stop: 2 },
    { produce: 3 },
    { kill: 1 },
    { start: 2 },
    { until: { leader: 2 } },
    { produce: 4 },
    { join: "a" },
    { until: { consumed: 5 } },
    { leave: "a" },
    { kill: 2 },
    { start: 1 },
    { until: { leader: 1 } },
    { produce: 2 },
  ];
  const cluster = { "offsets.topic.replication.factor": 5 };
  const drill = { ...oneTopicDrill(steps, { replicas: [1, 2], config: { [UNCLEAN]: true }, cluster }), brokers: 5 };
  const { ledger, skippedRuns, problems } = await run(drill);
  expect(problems).toEqual([]);
  expect(ledger).toMatchObject({ lost: 4, skipped: 3 });
  expect(skippedRuns).toMatchObject([{ offset: 1, count: 3, cause: { kind: "passed-over" } }]);
});

test("a broker that was wiped before the write is not blamed", async () => {
  const steps = [
    { stop: 2 },
    { start: 2 },
    { until: { isr: "full" } },
    { "wipe-disk": 3 },
    { cut: [1, 2] },
    { produce: 2 },
  ];
  const report = await run(oneTopicDrill([...steps, { kill: 1 }, { until: { leader: 2 } }], { acks: "1" }));
  expect(causes(report)).toEqual([[2, "unreplicated", 1]]);
});

test("a stale leader's write is blamed on that leader, though a power cut has erased the write", async () => {
  const steps = [
    { produce: 1 },
    { isolate: 1 },
    { until: { leader: 2 } },
    { produce: 1 },
    { "power-off": 1 },
    { produce: 1 },
  ];
  const report = await run(oneTopicDrill(steps, { acks: "1", config: { [MIN_ISR]: 2 } }));
  expect(causes(report)).toEqual([[1, "unreplicated", 1]]);
  expect(report.lost[0].cause.successor).toMatchObject({ broker: 2, ledAlready: true });
});

test("writes that no broker appended are told apart from those that one did", async () => {
  const steps = [{ produce: 1 }, { cut: [1, 2] }, { produce: 2 }, { cut: [1, "clients"] }, { produce: 3 }, { kill: 1 }];
  const report = await run(
    oneTopicDrill(steps, { acks: "0", replicas: [1, 2], config: { "replica.lag.time.max.ms": 60_000 } }),
  );
  expect(causes(report)).toEqual([
    [2, "unreplicated", 1],
    [3, "never-arrived", null],
  ]);
});

const WRITE_TO_LONE_LEADER = [{ stop: 3 }, { stop: 2 }, { produce: 1 }];

test.for([
  ["isolated-leader", "unreplicated", [{ acks: "all" }]],
  ["lonely-leader", "unclean-election", [{ [MIN_ISR]: "2" }, { [UNCLEAN]: "false" }]],
  ["stale-high-watermark", "old-truncation", [{ "replica.truncation.policy": "leader-epoch" }]],
  ["last-replica-standing", "power-cut", [{ "eligible.leader.replicas.enable": "true" }, { "flush.messages": "1" }]],
  ["deleted-key-returns", undefined, [{ [MIN_ISR]: "3" }, { "delete.retention.ms": "86400000" }]],
  ["zombie-producer", undefined, [{ "isolation.level": "read_committed" }]],
  [
    "hanging-transaction",
    undefined,
    [{ "transaction.partition.verification.enable": "true" }, { "transaction.version": "2" }],
  ],
  ["late-end-txn", "aborted", [{ "transaction.version": "2" }]],
  ["half-a-commit", "unclean-election", [{ [MIN_ISR]: "2" }, { [UNCLEAN]: "false" }]],
  ["retry-duplicates", undefined, [{ "enable.idempotence": "true" }]],
])("%s has its cause, and the settings that prevent it", async ([name, kind, remedies]) => {
  const report = await withRemedies(loadDrill(name));
  expect(report.lost[0]?.cause.kind).toBe(kind);
  expect(sets(report)).toEqual(remedies);
});

test("advice that is already followed is not given, and a remedy's ledger is what --set then shows", async () => {
  const drill = oneTopicDrill([...WRITE_TO_LONE_LEADER, { "power-off": 1 }], { acks: "1", config: { [MIN_ISR]: 2 } });
  const report = await withRemedies(drill);
  expect(sets(report)).toEqual([{ acks: "all" }, { "flush.messages": "1" }]);
  expect(report.remedies[0].ledger).toMatchObject({ lost: 0, refused: 1 });
  for (const { set, ledger } of report.remedies)
    expect((await run(withSettings(drill, set), { overrides: set })).ledger).toEqual(ledger);
});

test("where one setting is not enough, a remedy has two, and lists the wait that no longer comes true", async () => {
  const steps = [{ cut: [1, 2] }, { produce: 1 }, { kill: 1 }, { until: { leader: 2 } }];
  const report = await withRemedies(oneTopicDrill(steps, { acks: "1", replicas: [1, 2], config: { [UNCLEAN]: true } }));
  expect(sets(report)).toEqual([
    { acks: "all", [MIN_ISR]: "2" },
    { acks: "all", [UNCLEAN]: "false" },
  ]);
  expect(report.remedies[1].passedOver).toMatchObject([{ step: 4, until: { leader: 2 } }]);
});

test("when the only copy is wiped, only a second copy helps", async () => {
  const report = await withRemedies(
    oneTopicDrill([...WRITE_TO_LONE_LEADER, { "wipe-disk": 1 }], { config: { [UNCLEAN]: true } }),
  );
  expect(sets(report)).toEqual([{ [MIN_ISR]: "2" }]);
});

test("when every replica loses power, only flushing helps", async () => {
  const report = await withRemedies(
    oneTopicDrill([{ produce: 10 }, { "power-off": [1, 2, 3] }], { config: { [MIN_ISR]: 2 } }),
  );
  expect(causes(report)).toEqual([[10, "power-cut", 1]]);
  expect(sets(report)).toEqual([{ "flush.messages": "1" }]);
});

test("flushing is the remedy where the topic has it already, and only a transaction's state was lost", async () => {
  const steps = ["begin", { produce: 2 }, { "power-off": [1, 2, 3] }];
  const flushed = oneTopicDrill(steps, {
    config: { [MIN_ISR]: 2, "flush.messages": 1 },
    producer: { "transactional.id": "a" },
  });
  const report = await withRemedies({ ...flushed, transactionCoordinators: [1, 2, 3] });
  expect(report.ledger.hanging).toBe(1);
  expect(sets(report)).toEqual([{ "flush.messages": "1" }]);
});

test("settings that refuse every write are no remedy, and the report says that nothing helps", async () => {
  const report = await withRemedies(
    oneTopicDrill([{ produce: 1 }, { "wipe-disk": 1 }], { acks: "1", replicas: [1], config: { [MIN_ISR]: 2 } }),
  );
  expect(causes(report)).toEqual([[1, "disk-wiped", 1]]);
  expect(report.remedies).toEqual([]);
  expect(describeSearch(report)).toMatch(/^No setting helps/);
});

test("a harm that no replay shows gets no remedy", async () => {
  const drill = oneTopicDrill([{ produce: 1 }]);
  const clean = await run(drill);
  const report = await findRemedies(drill, { ...clean, ledger: { ...clean.ledger, lost: 1 } }, { replay: replayer() });
  expect(report).toMatchObject({ remedies: [], remedySearch: { outcome: "not-reproduced" } });
});
