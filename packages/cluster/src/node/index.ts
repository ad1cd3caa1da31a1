export * from "./child-messages.ts";
export * from "./command-routes.ts";
export * from "./free-ports.ts";
export * from "./layout.ts";
export * from "./node-process.ts";
export * from "./process-cluster.ts";
export * from "./reaper.ts";
export * from "./running-cluster.ts";
