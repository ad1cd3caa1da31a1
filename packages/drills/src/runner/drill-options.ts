// What a caller can give to `runDrill`: options, and hooks that watch a drill while it runs.
import type { Cluster } from "@tidemark/cluster";
import type { Settings } from "@tidemark/metadata";
import type { AppHost } from "../apps/app-host.ts";
import type { App } from "../apps/app.ts";
import type { Expectations, Step } from "../language/schema.ts";
import type { Load } from "../load/load.ts";
import type { ProgramLauncher } from "../load/program-load.ts";
import type { DrillReport, TimelineEntry } from "../report/report.ts";
import type { TimedSteps } from "../steps/timed-steps.ts";
import type { DrillWatch, GroupRead } from "./drill-watch.ts";

export interface DrillContext {
  readonly cluster: Cluster;
  /** The drill's first topic. */
  readonly topic: string;
}

export interface StepContext extends DrillContext {
  readonly step: Step;
  /** The step's index, from 0, once each `repeat` is written out. */
  readonly index: number;
  /** The drill's apps. Their records and reports can still be read after the drill has ended. */
  readonly apps: readonly App[];
}

/** The parts of a running drill that the sandbox needs, to add steps and to show the counts so far. */
export interface RunningDrill {
  readonly watch: DrillWatch;
  readonly timed: TimedSteps;
  readonly loads: readonly Load[];
}

/** The drill waits for a hook that returns a promise. The cluster and its timers go on meanwhile. */
export interface DrillHooks {
  /** Called once the topics exist, before the first step. */
  onStart?(context: DrillContext & { readonly startedAt: number }): Promise<void> | void;
  beforeStep?(context: StepContext): Promise<void> | void;
  /** In the simulator, an `afterStep` that only reads state does not change how the drill runs. */
  afterStep?(context: StepContext): Promise<void> | void;
  /**
   * Called when a step fails, before any fault is repaired. A failed step without an `at` is the drill's last, and
   * `afterStep` is not called for it.
   */
  onFailedStep?(step: Step): Promise<void> | void;
  /** Called before each step. Once it returns true, the drill ends as if it had no more steps. */
  hasSeenEnough?(): boolean;
  /** Called as the first step begins. Until the promise resolves, the caller may add timed steps to the drill. */
  keepOpen?(drill: RunningDrill): Promise<void>;
  /** Called when the reports are ready, while the cluster still runs. */
  onEnd?(context: DrillContext, reports: readonly DrillReport[]): Promise<void> | void;
  onTimeline?(entry: TimelineEntry): void;
  /**
   * Called for each record that a group member reads, unless its topic has been deleted since the member fetched it.
   * `isRepeat` says that the group had read the record before.
   */
  readonly onGroupRead?: (read: GroupRead, isRepeat: boolean) => void;
}

export interface DrillOptions extends DrillHooks {
  /** The settings that were put into the drill from outside, as `resolveSettings` lists them. */
  readonly overrides?: Settings;
  /** True for a built-in drill. Its `expect` only shows what its own settings do, so `overrides` switch it off. */
  readonly isDemonstration?: boolean;
  /** The expectations from `--expect`. They are always enforced, and replace the drill's own for the same count. */
  readonly expect?: Expectations | undefined;
  /**
   * If true, an `until` that does not come true soon is noted and passed over, and does not fail the drill. It is true
   * by default when there are `overrides` or a `program`.
   */
  readonly lenient?: boolean;
  /** The user's producer, which takes the place of the drill's own. */
  readonly program?: ProgramLauncher;
  /** Runs the commands of the drill's `apps`. Without a host, a drill that has apps is refused. */
  readonly host?: AppHost | undefined;
  /** Once the signal is aborted, the drill cleans up and rejects with a `DrillStoppedError`. */
  readonly signal?: { readonly aborted: boolean };
}

/** Whether the drill runs with only its own settings and its own producer. */
export const runsAsWritten = ({ overrides = {}, program }: DrillOptions): boolean =>
  Object.keys(overrides).length === 0 && program === undefined;
