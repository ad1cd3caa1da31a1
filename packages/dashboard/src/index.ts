export * from "./live/demo.ts";
export * from "./live/live-view.ts";
export * from "./model.ts";
export * from "./page-data.ts";
export * from "./story/ending.ts";
export * from "./story/model.ts";
export * from "./story/record-drills.ts";
