export type { TopicAudit } from "./audit.ts";
export * from "./check-cluster.ts";
export * from "./proof.ts";
export * from "./read-cluster.ts";
export * from "./render-check.ts";
