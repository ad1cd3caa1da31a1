export type { ArgumentKind } from "./action-arguments.ts";
export * from "./actions.ts";
export * from "./cluster.ts";
export * from "./status.ts";
export * from "./survey.ts";
