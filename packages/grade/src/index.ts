export * from "./describe-grade.ts";
export * from "./failures.ts";
export * from "./grade.ts";
export * from "./grade-drills.ts";
export * from "./guarantee.ts";
export * from "./service-profile.ts";
export * from "./service.ts";
export type * from "./failure-runner.ts";
