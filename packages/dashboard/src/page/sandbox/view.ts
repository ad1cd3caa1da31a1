import type { ShownSandbox } from "../../sandbox/model.ts";
import type { SandboxBackend } from "../backends/sandbox-backend.ts";
import type { BackendView } from "../backends/use-backend.ts";

/** A sandbox whose first state has come. */
export interface SandboxView extends BackendView<ShownSandbox> {
  readonly backend: SandboxBackend;
  readonly state: ShownSandbox;
  readonly shown: ShownSandbox;
}

/** Four decimals are needed, since messages are only a few tenths of a millisecond apart. */
export const exactSeconds = (ms: number): string => `${(Math.max(0, ms) / 1000).toFixed(4)} s`;
