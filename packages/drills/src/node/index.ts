export * from "./drill-files.ts";
export * from "./shell-program.ts";
export * from "./app-host.ts";
