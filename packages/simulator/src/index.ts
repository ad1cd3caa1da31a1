export { simulate, type Simulation } from "./simulate.ts";
export type { SimulatedCluster } from "./simulated-cluster.ts";
export * from "./dice.ts";
export * from "./explore/explore.ts";
export * from "./explore/schedule.ts";
export * from "./sim-disk.ts";
export * from "./sim-process.ts";
export * from "./soak/trial.ts";
export * from "./replay.ts";
