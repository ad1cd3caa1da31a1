export * from "./describe-event.ts";
export * from "./phrases.ts";
