export * from "./address.ts";
export * from "./data-folder.ts";
export type * from "./environment.ts";
export * from "./errors.ts";
export * from "./faults/fault-switch.ts";
export * from "./faults/faulty-environment.ts";
export * from "./faults/power-cut.ts";
export * from "./random.ts";
export * from "./timing.ts";
