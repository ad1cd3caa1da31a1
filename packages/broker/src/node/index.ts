export * from "./run-broker.ts";
