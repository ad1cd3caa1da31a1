// Why a group skips records or reads them again, and which settings prevent that. test/seeds/judge does the same for
// random drills. The drills that search for remedies have one broker, since replication plays no part and makes the
// search slow.
import { expect, test } from "vitest";
import { findRemedies, parseDrill, runDrill, withSettings } from "@tidemark/drills";
import { replayer, simulate } from "@tidemark/simulator";

const run = (drill) => simulate(1, (world) => runDrill(world.startCluster, drill));
const causes = (runs) => runs.map(({ count, cause }) => [count, cause.reason ?? cause.kind]);
const linesOf = ({ timeline }, ...kinds) => timeline.filter(({ kind }) => kinds.includes(kind)).map(({ text }) => text);

test.for(["classic", "consumer"])(
  "under the %s protocol, latest skips the start of a new partition",
  async (protocol) => {
    const drill = parseDrill(
      `brokers: 1
consumer: { auto.offset.reset: latest, metadata.max.age.ms: 4000, group.protocol: ${protocol} }
steps: [join: a, wait: 1000, pause: a, produce: 1, wait: 100, add-partitions: 1, produce: 4, resume: a, wait: 5000]`,
      "test",
    );
    const report = await findRemedies(drill, await run(drill), { replay: replayer() });
    expect(report.skippedRuns).toMatchObject([
      { partition: 1, count: 2, cause: { kind: "reset", reason: "no-commit" } },
    ]);
    expect(report.remedies.map(({ set }) => set)).toEqual([{ "auto.offset.reset": "earliest" }]);
    expect((await run(withSettings(drill, report.remedies[0].set))).ledger.skipped).toBe(0);
  },
);

test("retention is blamed only for what was gone when the group came back, and the reset for the rest", async () => {
  const drill = parseDrill(
    `brokers: 1
cluster: { log.retention.check.interval.ms: 500 }
topic: { config: { retention.bytes: 1500, segment.bytes: 300 } }
consumer: { auto.offset.reset: latest }
steps: [join: a, wait: 500, produce: 2, until: { consumed: 2 }, leave: a, produce: 40, wait: 1000, join: a, wait: 1000,
  produce: 8, wait: 1000]`,
    "test",
  );
  const report = await findRemedies(drill, await run(drill), { replay: replayer() });
  expect(causes(report.skippedRuns)).toEqual([
    [18, "expired"],
    [22, "out-of-range"],
  ]);
  expect(linesOf(report, "offset-out-of-range", "offset-reset")).toMatchInlineSnapshot(`
    [
      "drill-0: offset 2 is out of range for "drill.member-a": the log of broker 1 starts at 20 and ends at 42",
      "drill-0: member a cannot go on at offset 2, and resets to offset 42 (auto.offset.reset=latest)",
    ]
  `);
  expect(report.remedies.map(({ set, ledger }) => [set, ledger.skipped])).toMatchInlineSnapshot(`
    [
      [
        {
          "retention.bytes": "-1",
        },
        0,
      ],
    ]
  `);
});

const AWAY_TOO_LONG = `brokers: 1
cluster: { offsets.retention.minutes: 1, offsets.retention.check.interval.ms: 5000 }
steps: [join: a, wait: 500, produce: 3, until: { consumed: 3 }, leave: a, produce: 2,
  until: { event: commit-expired, timeoutMs: 90000 }]`;

test("a commit that has expired sends the group back to the start", async () => {
  const report = await run(parseDrill(AWAY_TOO_LONG, "test"));
  expect(causes(report.readTwiceRuns)).toEqual([[3, "commit-expired"]]);
  expect(report.skippedRuns).toEqual([]);
  expect(linesOf(report, "commit-expired", "offset-reset")).toMatchInlineSnapshot(`
    [
      "drill-0: the commit of group "drill" at offset 3 expires (offsets.retention.minutes)",
      "drill-0: member last finds no commit, and starts at offset 0 (auto.offset.reset=earliest)",
    ]
  `);
});

test("with latest an expired commit sends the group to the end, and keeping commits longer is a remedy too", async () => {
  const text = AWAY_TOO_LONG.replace(/until: { event.*/, "wait: 70000]");
  const drill = withSettings(parseDrill(text, "test"), { "auto.offset.reset": "latest" });
  const report = await findRemedies(drill, await run(drill), { replay: replayer() });
  expect(causes(report.skippedRuns)).toEqual([[2, "commit-expired"]]);
  expect(report.remedies.map(({ set, ledger }) => [set, ledger.readTwice])).toMatchInlineSnapshot(`
    [
      [
        {
          "auto.offset.reset": "earliest",
        },
        3,
      ],
      [
        {
          "offsets.retention.minutes": "10080",
        },
        0,
      ],
    ]
  `);
});

test.for([
  ["delete-records: 4", [[4, "deleted"]], 4],
  ["delete-records: all", [[6, "deleted"]], 6],
  ["delete-topic", [[6, "topic-deleted"]], 6],
])("%s takes records from a group that comes later, and loses none", async ([step, skipped, expired]) => {
  const report = await run(parseDrill(`steps: [produce: 6, ${String(step)}, produce: 2, join: a]`, "test"));
  expect(report).toMatchObject({ problems: [], ledger: { acked: 8, lost: 0, expired, unjudged: 0 } });
  expect(causes(report.skippedRuns)).toEqual(skipped);
});

test("a group that joins after a topic was created again has its reset judged by the new topic alone", async () => {
  const text =
    "consumer: { auto.offset.reset: latest }\nsteps: [produce: 6, delete-topic, produce: 2, join: a, wait: 1000]";
  expect(causes((await run(parseDrill(text, "test"))).skippedRuns)).toEqual([
    [6, "topic-deleted"],
    [2, "no-commit"],
  ]);
});

test("a member that is stuck while its topic is made again keeps its position, and skips what lies before it", async () => {
  const steps =
    "join: a, produce: 2, until: { consumed: 2 }, pause: a, produce: 1, wait: 700, delete-topic, produce: 5";
  const report = await run(parseDrill(`steps: [${steps}, resume: a]`, "test"));
  expect(report.skippedRuns).toMatchObject([{ offset: 0, count: 3, cause: { kind: "earlier-topic", position: 3 } }]);
});

test("a topic is not deleted while a broker is down, nor in a drill with transactions", async () => {
  const { passed, problems } = await run(parseDrill("steps: [produce: 1, kill: 2, delete-topic]", "test"));
  expect(passed).toBe(false);
  expect(problems[0]).toContain("Put heal, start or resume before this step");
  const inTransaction = "producer: { transactional.id: t }\nsteps: [delete-topic]";
  expect(() => parseDrill(inTransaction, "test")).toThrow("Use delete-records.");
});

test("a slow member that leaves commits past the record that it was still processing", async () => {
  const report = await run(
    parseDrill("steps: [join: { member: a, msPerRecord: 900 }, wait: 500, produce: 1, leave: a]", "test"),
  );
  expect(causes(report.skippedRuns)).toEqual([[1, "committed-past"]]);
});

test("a record that a crashed member had polled is skipped because of its topic's deletion, and not because of the crash", async () => {
  const steps = "join: a, wait: 500, pause: a, produce: 1, wait: 100, crash: a, delete-topic";
  expect(causes((await run(parseDrill(`steps: [${steps}]`, "test"))).skippedRuns)).toEqual([[1, "topic-deleted"]]);
});

test.for([300, 3000])("with acks=0, writes that are %i ms late are judged once they have arrived", async (ms) => {
  const late = `delay: [1, clients, ${ms}], produce: { count: 3, await: false }, wait: 10`;
  const steps = `join: a, produce: 2, until: { consumed: 2 }, ${late}`;
  const { ledger } = await run(parseDrill(`brokers: 1\nproducer: { acks: 0 }\nsteps: [${steps}]`, "test"));
  expect(ledger).toMatchObject({ acked: 5, lost: 0, skipped: 0 });
});

test("a member first delivers what it had fetched from a deleted topic, and keeps that position in the new topic", async () => {
  const fetched = "produce: 4, join: { member: a, config: { max.poll.records: 1 } }, pause: a, wait: 1000";
  const report = await run(parseDrill(`steps: [${fetched}, delete-topic, produce: 6, resume: a]`, "test"));
  expect(report.skippedRuns).toMatchObject([{ offset: 0, count: 4, cause: { kind: "earlier-topic", position: 4 } }]);
});

test("a slow member is given the time to read a last transaction", async () => {
  const steps = "join: { member: a, msPerRecord: 500 }, begin, produce: 4, commit";
  const head = "producer: { transactional.id: t }\nconsumer: { isolation.level: read_committed }";
  expect((await run(parseDrill(`${head}\nsteps: [${steps}]`, "test"))).ledger).toMatchObject({ acked: 4, skipped: 0 });
});

test("a member that is thrown out after every poll, and never gets further, ends the drill as stuck", async () => {
  const config = "{ max.poll.interval.ms: 1000, max.poll.records: 4 }";
  const report = await run(
    parseDrill(`steps: [produce: 9, join: { member: a, msPerRecord: 400, config: ${config} }]`, "test"),
  );
  expect(report).toMatchObject({
    passed: false,
    problems: [expect.stringContaining("no member has read partition 0")],
  });
});

test("a classic group's leader notices a new partition although it reads none", async () => {
  const steps = "join: b, until: { members: 1 }, join: a, until: { members: 2 }, add-partitions: 1, produce: 4";
  const report = await run(parseDrill(`consumer: { metadata.max.age.ms: 2000 }\nsteps: [${steps}]`, "test"));
  expect(report).toMatchObject({ problems: [], ledger: { skipped: 0 } });
});
