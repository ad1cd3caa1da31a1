export { simulate, type Simulation } from "./simulate.ts";
export type { SimulatedCluster } from "./simulated-cluster.ts";
