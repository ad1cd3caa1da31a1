import type { Settings } from "@tidemark/protocol";
import type { ClusterFactory } from "../cluster.ts";
import type { DrillReport } from "../drill/report.ts";
import { runTogether, type DrillOptions } from "../drill/run-drill.ts";
import type { Drill } from "../drill/schema.ts";
import { withSettings } from "../drill/settings.ts";
import { MATRIX_SETTINGS, runMatrix, type MatrixOptions, type MatrixReport } from "../matrix/run-matrix.ts";
import { SCENARIOS } from "../matrix/scenarios.ts";
import type { MatrixCellView, MatrixView, Story } from "./model.ts";
import { StoryRecorder } from "./story-recorder.ts";
import { settingList } from "./tell-step.ts";

/** Gives `work` throw-away clusters in the simulator. */
export type Simulate = <T>(work: (startCluster: ClusterFactory) => Promise<T>) => Promise<T>;

export const ranOn = (simulate: boolean, seed = 1): string =>
  simulate ? `Simulated, with seed ${seed}` : "Run on real processes";

interface Filming<Progress> {
  readonly ranOn: string;
  readonly onProgress?: (progress: Progress) => void;
}

/** A lesson holds for the drill's own settings. Under those of one of its contrasts, that contrast's words do. */
function asRun(drill: Drill, overrides: Settings): Drill {
  const given = settingList(overrides).sort().join();
  const contrast = drill.contrasts?.find(({ set }) => settingList(set).sort().join() === given);
  return { ...withSettings(drill, overrides), lesson: given ? contrast?.about : drill.lesson };
}

/** Runs drills together, as `runTogether` does, and also returns the story of each. */
export async function filmDrills(
  startCluster: ClusterFactory,
  written: readonly Drill[],
  options: Omit<DrillOptions, "onStart" | "onEnd"> & Filming<Story>,
): Promise<{ report: DrillReport; story: Story }[]> {
  const drills = written.map((drill) => asRun(drill, options.overrides ?? {}));
  const recorder = new StoryRecorder(drills, options.ranOn);
  const endStep = async (): Promise<void> => {
    await recorder.endStep();
    options.onProgress?.(recorder.story(drills[0]!));
  };
  const reports = await runTogether(startCluster, written, {
    ...options,
    onStart: ({ cluster }) => (recorder.start(cluster), endStep()),
    afterStep: (context) => endStep().then(() => options.afterStep?.(context)),
    onEnd: () => recorder.endStep().then(() => recorder.close()),
  }).finally(() => recorder.close());
  return reports.map((report, index) => ({ report, story: recorder.story(drills[index]!, report) }));
}

/** Runs the matrix, with a story for each cell. Progress holds only the cells that are new. */
export async function filmMatrix(
  startCluster: ClusterFactory,
  { ranOn, onProgress, ...options }: MatrixOptions & Filming<MatrixView>,
): Promise<{ report: MatrixReport; matrix: MatrixView }> {
  const scenarios = SCENARIOS.map(({ name, about }) => ({ name, about }));
  const outline = { ranOn, scenarios, total: scenarios.length * MATRIX_SETTINGS.length };
  const cells: MatrixCellView[] = [];
  onProgress?.({ ...outline, cells: [] });
  const report = await runMatrix(startCluster, {
    ...options,
    runScenario: async (_, drills, drillOptions) => {
      const runs = await filmDrills(startCluster, drills, { ...drillOptions, ranOn });
      const fresh = runs.map(({ story }, index) => ({ scenario: story.name, ...MATRIX_SETTINGS[index]!, story }));
      cells.push(...fresh);
      onProgress?.({ ...outline, cells: fresh });
      return runs.map((run) => run.report);
    },
  });
  return { report, matrix: { ...outline, cells } };
}
