export { Controller, type ControllerOptions } from "./controller.ts";
export type { MetadataStore, StoreChange } from "./metadata-store.ts";
