export { Controller, type ControllerOptions } from "./controller.ts";
export type { MetadataStore, StoreChange } from "./metadata-store.ts";
export { stripeReplicas } from "./decisions/rack-placement.ts";
export { MAX_PARTITIONS } from "./decisions/topics.ts";
