import { formatDrill, parseDrill } from "@tidemark/drills";
import { replayDrill, replayer } from "@tidemark/simulator";
import { expect, test } from "vitest";
import { checkCluster } from "./check-cluster.ts";
import { drillForWorstRisk } from "./risk-drill.ts";

const TWO_ZONES = { 0: "1", 101: "1", 1002: "2" };
const THREE_ZONES = { 0: "eu a", 101: "leader", 1002: "EU-A", 7: "eu a" };
const NO_ZONES = { 0: undefined, 101: undefined, 1002: undefined };
const ALL = [101, 1002, 0];

async function drillFor(
  racks: object,
  lists: number[][],
  minIsr: number,
  { isr, ...config }: { isr?: number[]; [name: string]: unknown } = {},
) {
  const brokers = Object.entries(racks).map(([id, rack]) => ({ id: Number(id), rack, host: "", port: 0, up: true }));
  const partitions = lists.map((replicas, partition) => {
    return { partition, replicas, isr: isr ?? replicas, leader: replicas[0], leaderEpoch: 0, offlineReplicas: [] };
  });
  const topic = {
    name: "orders",
    internal: false,
    partitions,
    configs: [{ "min.insync.replicas": `${minIsr}`, ...config }],
  };
  const facts = { brokers, topics: [topic], moves: [], partialView: false };
  return drillForWorstRisk(facts, checkCluster(facts).topics[0]!, replayer());
}

test.for<[string | null, string | null, ...Parameters<typeof drillFor>]>([
  ["rack-stops-writes", "refused", TWO_ZONES, [ALL, [1002, 0, 101]], 2],
  ["single-rack", "lost", THREE_ZONES, [[0, 101], [7, 0]], 1], // prettier-ignore
  ["rack-acks-alone", "lost", { ...TWO_ZONES, 7: "2" }, [[...ALL, 7]], 2],
  ["single-replica", "lost", NO_ZONES, [[1002]], 1],
  ["min-isr-one", "lost", NO_ZONES, [ALL], 1],
  ["unclean-election", "lost", NO_ZONES, [ALL], 2, { "unclean.leader.election.enable": "true" }],
  ["no-spare-replica", "refused", NO_ZONES, [ALL], 3],
  ["under-replicated", "refused", THREE_ZONES, [ALL], 2, { isr: [101, 0] }],
  [null, null, THREE_ZONES, [ALL], 2],
])("the drill for %s shows records %s, under other timing too", async ([risk, count, ...topic]) => {
  const { drill, shows } = await drillFor(...topic);
  const report = await replayDrill(parseDrill(formatDrill(drill), "risk.yaml"), 7, { pauses: true });
  expect(shows).toBe(risk);
  expect(report.passed).toBe(true);
  if (count) expect(report.ledger[count]).toBeGreaterThan(0);
  else expect(report.ledger.acked).toBe(report.ledger.sent);
});

test("a topic too wide for a drill keeps its worst partition, and the drill says how it is renumbered", async () => {
  const racks = Object.fromEntries(Array.from({ length: 30 }, (_, at) => [100 + at, `zone-${at % 3}`]));
  const spread = Array.from({ length: 10 }, (_, at) => [100 + 3 * at, 101 + 3 * at, 102 + 3 * at]);
  const { drill, shows } = await drillFor(racks, [...spread, [123, 126, 128]], 2);
  expect(shows).toBe("rack-stops-writes");
  expect(drill.brokers).toBe(20);
  expect(drill.lesson).toContain("7 of the 11 partitions, and its partition 6 stands for 10");
});
