// Bundled for chaos.mjs, since Node 20 runs no TypeScript.
export { repairSteps } from "@tidemark/drills";
