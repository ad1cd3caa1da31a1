// The failures that `tidemark matrix` runs against each combination of acks, min ISR and unclean election.
import type { Drill } from "../language/schema.ts";

export type Scenario = Pick<Drill, "name" | "cluster" | "steps"> & { readonly about: string };

// Twelve topics go through the same steps, so a step waits only for what comes true under every setting.
const TRY_THREE = [{ produce: { count: 3, await: false } }, { until: { pending: 0 } }];

export const SCENARIOS: readonly Scenario[] = [
  {
    name: "follower-dies",
    about: "A follower is killed, and writes go on.",
    steps: [{ produce: 3 }, { kill: 3 }, { produce: 3 }],
  },
  {
    name: "leader-dies",
    about: "The followers are cut off but still in the ISR. The leader appends three writes, and is killed.",
    cluster: { "replica.lag.time.max.ms": 30_000 },
    steps: [
      { produce: 3 },
      { cut: [1, 2] },
      { cut: [1, 3] },
      { produce: { count: 3, await: false } },
      { until: { leo: 6 } },
      { kill: 1 },
      { produce: 1 },
      { until: { pending: 0 } },
    ],
  },
  {
    name: "isr-shrinks-then-leader-dies",
    about: "Both followers leave the ISR. The leader takes three writes alone, and is killed. It returns last.",
    steps: [
      { produce: 3 },
      { isolate: [2, 3] },
      { until: { isr: [1] } },
      ...TRY_THREE,
      { kill: 1 },
      "heal",
      ...TRY_THREE,
      { start: 1 },
      { produce: 1 },
    ],
  },
  {
    name: "whole-isr-dies",
    about: "One replica falls behind by three writes. The other two are killed, and it returns first.",
    steps: [
      { produce: 3 },
      { kill: 3 },
      { until: { isr: [1, 2] } },
      { produce: 3 },
      { kill: 2 },
      { until: { isr: [1] } },
      { kill: 1 },
      { until: { leader: "none" } },
      { start: 3 },
      ...TRY_THREE,
      { start: 1 },
      { produce: 1 },
    ],
  },
  {
    name: "lone-leader-loses-disk",
    about:
      "Both followers are shut down. The leader takes three writes alone, and its disk is gone for good. " +
      "Where unclean election is off, the operator has to force one.",
    steps: [
      { produce: 3 },
      { stop: 3 },
      { stop: 2 },
      { until: { isr: [1] } },
      ...TRY_THREE,
      { "wipe-disk": 1 },
      { until: { leader: "none" } },
      { start: 2 },
      { start: 3 },
      ...TRY_THREE,
      { elect: "unclean" },
      { until: { isr: [2, 3] } },
      { produce: 1 },
    ],
  },
];
