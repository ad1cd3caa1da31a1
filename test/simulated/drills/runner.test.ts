// What the runner promises to the author of a drill, shown in the simulator.
import { expect, test } from "vitest";
import { Consumer } from "@tidemark/client";
import { DrillStoppedError, runDrill, runTogether } from "@tidemark/drills";
import { loadDrill } from "@tidemark/drills/node";
import { simulate } from "@tidemark/simulator";

const run = (drill, options = {}, seed = 1) =>
  simulate(seed, (world) => runDrill(world.startCluster, { name: "test", ...drill }, options));
const told = (report) => report.timeline.map(({ text }) => text);
const actions = (report) => report.timeline.filter(({ kind }) => kind === "action").map(({ text }) => text);
const UNCLEAN = { config: { "unclean.leader.election.enable": true } };

test("a wrong expectation fails the drill, under other settings too, unless it is a demonstration", async () => {
  const drill = { steps: [{ produce: 2 }], expect: { acked: 2, lost: { min: 1 } } };
  expect(await run(drill)).toMatchObject({ passed: false, expectations: [{ met: true }, { met: false, actual: 0 }] });
  const overrides = { acks: "all" };
  expect(await run(drill, { overrides })).toMatchObject({ passed: false, enforced: true });
  expect(await run(drill, { overrides, isDemonstration: true })).toMatchObject({ passed: true, enforced: false });
  expect(await run(drill, { overrides, expect: { lost: 0 } })).toMatchObject({
    passed: true,
    expectations: [{ name: "acked" }, { name: "lost", expected: 0 }],
  });
  expect(await run({ steps: drill.steps }, { overrides })).toMatchObject({ passed: true, enforced: false });
});

test("more records than a producer can hold are sent as answers come, while the drill goes on", async () => {
  const topic = { value: `{id}${"x".repeat(100_000)}` };
  const steps = [{ produce: { count: 600, await: false } }, { say: "next" }, { produce: 1 }];
  const pending = [];
  const afterStep = ({ cluster }) => void pending.push(600 - cluster.broker(1).replicas.get("drill", 0).log.endOffset);
  const report = await run({ brokers: 1, topic, steps }, { afterStep });
  expect(report.ledger).toMatchObject({ acked: 601, refused: 0, reordered: 0 });
  expect(pending[1]).toBeGreaterThan(400);
  expect(told(report)).toContain("record 600 acknowledged (acks=all)");
});

test("a commit waits for the records of its transaction that have yet to be sent", async () => {
  const steps = ["begin", { produce: { count: 40_000, await: false } }, "commit"];
  const report = await run({ brokers: 1, producer: { "transactional.id": "a" }, steps });
  expect(report).toMatchObject({ passed: true, ledger: { acked: 40_000, refused: 0, torn: 0 } });
});

test("an until that never comes true ends the steps, says what it saw, and still gives a ledger", async () => {
  const report = await run({ steps: [{ produce: 1 }, { until: { leader: 3, timeoutMs: 500 } }, { produce: 1 }] });
  expect(report).toMatchObject({ passed: false, ledger: { sent: 1, acked: 1 } });
  expect(report.problems).toEqual([
    expect.stringMatching(/^Step 2 .* 0\.5 s until broker 3 leads.* has the leader 1, the ISR \[1, 2, 3\]/),
  ]);
});

test("roles name the broker that has them, and start brings back the one that was killed", async () => {
  const steps = [{ kill: "leader" }, { until: { leader: 2 } }, { start: "leader" }, { cut: ["leader", "follower"] }];
  expect(actions(await run({ steps })).slice(0, 3)).toEqual([
    "broker 1 is killed",
    "broker 1 is started",
    "the link between broker 2 and broker 3 is cut",
  ]);
});

test("after the last step the runner heals, and brings back the controller and then the brokers by id", async () => {
  const report = await run({
    steps: [{ produce: 1 }, { kill: [3, "controller", 1] }, { pause: 2 }, { "fill-disk": 1 }],
  });
  expect(report).toMatchObject({ passed: true, ledger: { lost: 0 } });
  expect(actions(report).slice(5)).toEqual([
    "every link and disk is healed",
    "the controller is started",
    "broker 1 is started",
    "broker 2 is resumed",
    "broker 3 is started",
  ]);
});

test("the runner also brings back a broker that halts as it is resumed", async () => {
  const steps = [{ produce: 1 }, { pause: 2 }, { "fill-disk": 2 }, { produce: 1 }, { wait: 6000 }];
  expect(await run({ steps })).toMatchObject({ problems: [], ledger: { lost: 0 } });
});

test("set changes the topic before the next step, and elect asks for an election", async () => {
  const steps = [
    { kill: 3 },
    { until: { isr: [1, 2] } },
    { set: { "min.insync.replicas": 3 } },
    { produce: 1 },
    { kill: [1, 2] },
    { until: { leader: "none" } },
    { start: 3 },
    { elect: "unclean" },
    { until: { leader: 3 } },
  ];
  expect(await run({ producer: { retries: 0 }, steps })).toMatchObject({ passed: true, ledger: { refused: 1 } });
});

test.for(["0", "1"])("with acks=%s an action does not race with replication", async (acks) => {
  for (let seed = 1; seed <= 5; seed++) {
    const { ledger } = await run({ producer: { acks }, steps: [{ produce: 3 }, { kill: 1 }] }, {}, seed);
    expect(ledger).toMatchObject({ acked: 3, lost: 0 });
  }
});

test("a group whose commit lies in a rewritten range goes back, and skips nothing", async () => {
  const topic = { ...UNCLEAN, replicas: [1, 2] };
  const steps = [
    { join: "a" },
    { until: { members: 1 } },
    { kill: 2 },
    { until: { isr: [1] } },
    { produce: 2 },
    { until: { consumed: 2 } },
    { leave: "a" },
    { kill: 1 },
    { start: 2 },
    { until: { leader: 2 } },
    { produce: 3 },
  ];
  const { ledger, problems } = await run({ topic, steps });
  expect(problems).toEqual([]);
  expect(ledger).toMatchObject({ lost: 2, readTwice: 0, skipped: 0 });
});

test("records below an offset that an outsider committed for the group are counted as skipped", async () => {
  async function afterStep({ cluster, topic, index }) {
    if (index > 0) return;
    const { env, bootstrapServers } = cluster;
    const meddler = new Consumer(env, { bootstrapServers, "group.id": "drill", partitions: [{ topic, partition: 0 }] });
    await meddler.commit([{ topic, partition: 0, offset: 2 }]);
    await meddler.close({ force: true });
  }
  const { ledger } = await run({ steps: [{ produce: 5 }, { join: "a" }] }, { afterStep });
  expect(ledger).toMatchObject({ skipped: 2, readTwice: 0 });
});

test("a lost record's cause names its acknowledgement, the election and the truncation", async () => {
  const { lost, rules } = await run(loadDrill("lonely-leader"));
  expect(rules).toBe("classic ISR (Kafka 3.5)");
  expect(lost.map(({ offset, value }) => [offset, value])).toEqual([
    [3, "3"],
    [4, "4"],
  ]);
  expect(lost[0].why).toMatch(
    /Broker 1 acknowledged .* epoch 0, with the ISR \[1\]\. Broker 2 .* unclean election\. Truncation to offset 3 removed it from broker 1\.$/,
  );
});

test("each duplicate names the error that led to its retry", async () => {
  const { duplicatedRuns } = await run(loadDrill("retry-duplicates"));
  expect(duplicatedRuns.map(({ why }) => why)).toEqual([
    expect.stringContaining("after REQUEST_TIMED_OUT, and broker 1 appended it again in epoch 0"),
    expect.stringContaining("after NETWORK_EXCEPTION, and broker 2 appended it again in epoch 1"),
  ]);
});

test("a cluster that has no events and no views gives the same ledger", async () => {
  const mute = (cluster) =>
    Object.assign(Object.create(cluster), {
      replicas: async () => undefined,
      onEvent: (listener) => cluster.onEvent((event) => event.node === "lab" && listener(event)),
    });
  for (const name of ["isolated-leader", "stale-high-watermark", "unclean-election", "min-isr"]) {
    const report = await simulate(1, (world) =>
      runDrill((spec) => world.startCluster(spec).then(mute), loadDrill(name)),
    );
    expect(report, name).toMatchObject({ problems: [], passed: true });
  }
});

test("drills that run together each show only their own producer on the timeline", async () => {
  const drills = ["0", "all"].map((acks) => ({
    name: "t",
    topic: { name: acks },
    producer: { acks },
    steps: [{ produce: 1 }],
  }));
  const reports = await simulate(1, (world) => runTogether(world.startCluster, drills));
  expect(reports.map((report) => told(report).filter((text) => text.includes("acks=")))).toEqual([
    ["record 0 acknowledged (acks=0)"],
    ["record 0 acknowledged (acks=all)"],
  ]);
});

test("a power cut says which offsets it erases, and an action carries its targets", async () => {
  const events = [];
  const onStart = ({ cluster }) => void cluster.onEvent((event) => events.push(event));
  const report = await run({ steps: [{ produce: 2 }, { "power-off": 3 }, { delay: [1, "clients", 5] }] }, { onStart });
  expect(told(report)).toContain("drill-0: broker 3 loses offsets 0–1, not yet flushed");
  expect(events.filter(({ kind }) => kind === "action").slice(0, 2)).toMatchObject([
    { action: "power-off", targets: [3] },
    { action: "delay", targets: [1, "clients"] },
  ]);
});

test("hooks surround each step, and an abort stops the run", async () => {
  const [calls, signal] = [[], { aborted: false }];
  const hooks = {
    signal,
    beforeStep: ({ index }) => void calls.push(`before ${index}`),
    afterStep({ index }) {
      calls.push(`after ${index}`);
      signal.aborted = true;
    },
  };
  await expect(run({ steps: [{ produce: 1 }, { produce: 1 }] }, hooks)).rejects.toThrow(DrillStoppedError);
  expect(calls).toEqual(["before 0", "after 0", "before 1"]);
});

test("groupCoordinators says which broker coordinates, and which takes over", async () => {
  const steps = [{ join: "a" }, { until: { members: 1 } }, { kill: "coordinator" }, { until: { fenced: 3 } }];
  const report = await run({ groupCoordinators: [3, 1], steps });
  expect(actions(report)[0]).toBe("broker 3 is killed");
  expect(told(report)).toContain("topic __consumer_offsets is created with replicas [3, 1]");
});

test("one seed gives one report", async () => {
  const drill = loadDrill("lonely-leader");
  const [first, second] = [await run(drill, {}, 7), await run(drill, {}, 7)];
  expect(told(first)).toContain("broker 1 is killed");
  expect(second).toEqual(first);
});
