import type { ShownSandbox } from "../../sandbox/model.ts";
import type { LabView } from "../backends/use-backend.ts";
import type { WorkerLab } from "../backends/sandbox-backend.ts";

/** A sandbox whose first state has come. */
export interface SandboxView extends LabView<ShownSandbox> {
  readonly lab: WorkerLab;
  readonly state: ShownSandbox;
  readonly shown: ShownSandbox;
}

/** Messages are a few tenths of a millisecond apart. */
export const exactSeconds = (ms: number): string => `${(Math.max(0, ms) / 1000).toFixed(4)} s`;
