import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { auditDurability } from "./topic-audit.ts";

function audit(replicas: number[], config: Record<string, string | number>, state = {}, move?: object) {
  const partition = { partition: 0, leader: 1, leaderEpoch: 0, replicas, isr: replicas, offlineReplicas: [], ...state };
  const settings = Object.entries({ "min.insync.replicas": 2, "replica.lag.time.max.ms": 30_000, ...config });
  const result = auditDurability(
    { name: "t", internal: false, partitions: [partition] },
    Object.fromEntries(settings.map(([name, value]) => [name, `${value}`])),
    move && [{ topic: "t", partition: 0, replicas, adding: [], removing: [], ...move }],
  );
  expect(result.risks.filter(({ drill }) => !existsSync(`drills/${drill}.yaml`))).toEqual([]);
  return { ...result.survives, risks: result.risks.map(({ kind }) => kind) };
}

const THREE = [1, 2, 3];

test.each([
  [THREE, {}, 1, 1, []],
  [[1, 2, 3, 4, 5], { "min.insync.replicas": 3 }, 2, 2, []],
  [THREE, { "min.insync.replicas": 1 }, 2, 0, ["min-isr-one"]],
  [[1, 2], {}, 0, 1, ["no-spare-replica"]],
  [[1, 2], { "min.insync.replicas": 3 }, 0, 1, ["min-isr-above-replicas"]],
  [[1], { "min.insync.replicas": 1, "unclean.leader.election.enable": "true" }, 0, 0, ["single-replica"]],
  [THREE, { "unclean.leader.election.enable": "True" }, 1, 1, ["unclean-election"]],
  [THREE, { "replica.lag.time.max.ms": 80_000 }, 1, 1, ["long-lag-time"]],
  [THREE, { "replica.lag.time.max.ms": 999, "replica.fetch.wait.max.ms": 500 }, 1, 1, ["short-lag-time"]],
  [THREE, { "replica.truncation.policy": "high-watermark" }, 1, 0, ["old-truncation"]],
])("replicas %j with %j: writes survive %i, data %i, risks %j", (replicas, config, writes, data, risks) => {
  expect(audit(replicas, config)).toEqual({ writes, writesNow: writes, data, risks });
});

test.each([
  [{ isr: [1, 2] }, ["under-replicated"]],
  [{ isr: [1] }, ["under-min-isr", "under-replicated"]],
  [{ isr: [1], leader: null }, ["offline"]],
])("a partition in state %j has no failure to spare: %j", (state, risks) => {
  expect(audit(THREE, {}, state)).toEqual({ writes: 1, writesNow: 0, data: 1, risks });
});

test.each([
  [[4, 5, 6, 1, 2, 3], THREE, { adding: [4, 5, 6], removing: THREE }, 1, 1, []],
  [[4, 5, 6, 1, 2, 3], [1, 2, 3, 4, 5], { adding: [4, 5, 6], removing: THREE }, 1, 1, []],
  [[1, 2, 4, 3], [1, 2], { adding: [4], removing: [3] }, 1, 0, ["under-replicated"]],
  [THREE, [1, 2], { adding: [3] }, 0, 0, ["no-spare-replica"]],
  [THREE, THREE, { removing: [3] }, 0, 0, ["no-spare-replica"]],
  [THREE, THREE, { replicas: [1, 2, 3, 4], adding: [3], removing: [4] }, 1, 1, []],
])("replicas %j with the ISR %j under the move %j", (replicas, isr, move, writes, writesNow, risks) => {
  expect(audit(replicas, {}, { isr }, move)).toEqual({ writes, writesNow, data: 1, risks });
});
