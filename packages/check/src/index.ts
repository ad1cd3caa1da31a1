export type { TopicAudit } from "./topic-audit.ts";
export * from "./check-cluster.ts";
export * from "./risk-drill.ts";
export * from "./read-cluster.ts";
export * from "./render-check.ts";
