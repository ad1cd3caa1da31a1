export * from "./describe-grade.ts";
export type { GradedDrill } from "./failure-runner.ts";
export { chosenFailures, defaultFailures, parseFailure } from "./failures.ts";
export * from "./grade.ts";
export { chainOf, faultlessDrill } from "./grade-drills.ts";
export * from "./guarantee.ts";
export { serviceName, type Service } from "./service.ts";
export { defaultProfile } from "./service-profile.ts";
