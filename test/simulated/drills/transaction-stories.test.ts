// Random drills with transactions. The ledger reads the replicas' files, and this test checks it against a real
// consumer.
import { expect, test } from "vitest";
import { Consumer } from "@tidemark/client";
import { checkDrill, runDrill } from "@tidemark/drills";
import { Dice, simulate } from "@tidemark/simulator";

const SEEDS = Number(process.env.TRANSACTION_SEEDS ?? 30);
const TOPICS = ["a", "b"];

function randomDrill(seed) {
  const dice = new Dice(seed);
  const pick = (items) => dice.pick(items);
  const outage = (first, second) => [{ kill: first }, { wait: 2000 }, { start: second }, { wait: 300 }];
  const fault = () =>
    pick([
      ...Array(4).fill([]),
      [{ hold: { request: pick(["EndTxn", "Produce"]), times: 1 } }],
      ["release", { wait: 100 }],
      ["release", { wait: 100 }],
      outage(1, 2),
      outage(2, 1),
    ]);
  const steps = Array.from({ length: 5 }, () => {
    const producer = pick(["one", "one", "one", "two"]);
    const write = () => [{ produce: { count: 1, producer, topic: pick(TOPICS) } }, ...fault()];
    return [
      { begin: producer },
      ...write(),
      ...write(),
      ...write(),
      { [pick(["commit", "abort"])]: producer },
      ...fault(),
    ];
  }).flat();
  // A drill refuses to kill a broker that is down or to start one that runs, so such steps are left out.
  const down = new Set();
  const isPossible = ({ kill, start }) => (kill ? !down.has(kill) && down.add(kill) : !start || down.delete(start));
  return checkDrill({
    brokers: 4,
    cluster: {
      "transaction.version": pick([1, 1, 2]),
      "transaction.partition.verification.enable": pick([true, false]),
    },
    topics: { a: { replicas: [1, 2], config: { "unclean.leader.election.enable": true } }, b: { replicas: [3, 4] } },
    transactionCoordinators: [3, 4],
    producer: { "request.timeout.ms": 1000 },
    producers: { one: { "transactional.id": "x" }, two: { "transactional.id": pick(["x", "y"]) } },
    steps: steps.filter(isPossible),
  });
}

async function readCommitted({ env, bootstrapServers }) {
  const settings = { "isolation.level": "read_committed", "auto.offset.reset": "earliest" };
  const consumer = new Consumer(env, { bootstrapServers, topics: TOPICS, ...settings });
  const shown = new Set();
  for (let round = 0; round < 4; round++) {
    for (const { topic, value } of await consumer.poll(500)) shown.add(`${topic} ${String(value)}`);
  }
  await consumer.close();
  return shown;
}

/** What the producers were told, as the timeline has it. */
function transactionsIn({ timeline }) {
  const all = [];
  for (const { text } of timeline.filter(({ kind }) => kind === "note")) {
    const [, topic, id, acked] = /^(\w): record (\d+)( acknowledged)?/.exec(text) ?? [];
    if (/ (begins|cannot begin)/.test(text)) all.push({ sent: [], acked: [] });
    else if (topic) for (const list of acked ? ["sent", "acked"] : ["sent"]) all.at(-1)[list].push(`${topic} ${id}`);
    else if (/transaction \d/.test(text)) all.at(-1).end = text;
  }
  return all;
}

test(
  "the counts of random transactions are what a read_committed consumer finds",
  { timeout: SEEDS * 4000 },
  async () => {
    const met = { lost: 0, torn: 0, abortedRead: 0, hanging: 0 };
    for (let seed = 1; seed <= SEEDS; seed++) {
      let shown, stuck;
      const onEnd = async ({ cluster }) => {
        shown = await readCommitted(cluster);
        const views = (await Promise.all(cluster.brokerIds.map((id) => cluster.replicas(id)))).flat();
        stuck = views.filter((view) => view.role === "leader" && view.lastStableOffset < view.leo).length;
      };
      const report = await simulate(seed, (world) => runDrill(world.startCluster, randomDrill(seed), { onEnd }));
      const { ledger } = report;
      for (const name of Object.keys(met)) met[name] += ledger[name];
      expect(report.problems, `seed ${seed}`).toEqual([]);
      expect(ledger.hanging, `seed ${seed}`).toBe(stuck);
      const all = transactionsIn(report);
      // The truth is unknown in two cases. A hanging transaction hides all later records from the consumer, and the
      // timeline does not show the retry of a commit that timed out.
      if (stuck > 0 || all.some(({ end }) => /commit .* fails with REQUEST_TIMED_OUT/.test(end))) continue;
      const seen = ({ sent }) => sent.filter((record) => shown.has(record));
      const missing = ({ acked }) => acked.filter((record) => !shown.has(record));
      const isCommitted = ({ end }) => end.endsWith("is committed");
      expect(ledger.lost, `seed ${seed}`).toBe(all.filter(isCommitted).flatMap(missing).length);
      expect(ledger.abortedRead, `seed ${seed}`).toBe(all.filter((one) => !isCommitted(one)).flatMap(seen).length);
      expect(ledger.torn, `seed ${seed}`).toBe(
        all.filter((one) => seen(one).length > 0 && missing(one).length > 0).length,
      );
    }
    for (const [name, count] of Object.entries(met)) expect(count, name).toBeGreaterThan(0);
  },
);
