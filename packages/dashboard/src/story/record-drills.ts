import type { ClusterFactory } from "@tidemark/cluster";
import { MATRIX_SETTINGS, runMatrix, runTogether, SCENARIOS } from "@tidemark/drills";
import type { Drill, DrillOptions, DrillReport, MatrixOptions, MatrixReport } from "@tidemark/drills";
import type { MatrixCellView, MatrixView, Story } from "./model.ts";
import { StoryRecorder } from "./story-recorder.ts";

export const ranOn = (simulate: boolean, seed = 1): string =>
  simulate ? `Simulated, with seed ${seed}` : "Run on real processes";

interface Recording<Progress> {
  readonly ranOn: string;
  readonly onProgress?: (progress: Progress) => void;
}

export interface Recorded {
  readonly report: DrillReport;
  readonly story: Story;
  /** Cuts out the story of some of the steps. `report` must cover only those steps. */
  part(report: DrillReport, steps: readonly [from: number, to: number]): Story;
}

/** Runs drills together, as `runTogether` does, and also returns the story of each. */
export async function recordDrills(
  startCluster: ClusterFactory,
  drills: readonly Drill[],
  options: Omit<DrillOptions, "onEnd"> & Recording<Story>,
): Promise<Recorded[]> {
  const recorder = new StoryRecorder(drills, options);
  const endStep = async (): Promise<void> => {
    await recorder.endStep();
    options.onProgress?.(recorder.story(drills[0]!));
  };
  const reports = await runTogether(startCluster, drills, {
    ...options,
    onGroupRead: recorder.noteRead,
    onFailedStep: (step) => recorder.failStep(step),
    onStart: async (context) => {
      recorder.start(context.cluster, context.startedAt);
      await endStep();
      await options.onStart?.(context);
    },
    afterStep: (context) => endStep().then(() => options.afterStep?.(context)),
    onEnd: (_, ended) => recorder.end(ended),
  }).finally(() => recorder.close());
  return reports.map((report, index) => ({
    report,
    story: recorder.story(drills[index]!, report),
    part: (own, steps) => recorder.story({ ...drills[index]!, name: own.drill, about: own.about }, own, steps),
  }));
}

/** Runs the matrix, with a story for each cell. Progress holds only the cells that are new. */
export async function recordMatrix(
  startCluster: ClusterFactory,
  { ranOn, onProgress, ...options }: MatrixOptions & Recording<MatrixView>,
): Promise<{ report: MatrixReport; matrix: MatrixView }> {
  const scenarios = SCENARIOS.map(({ name, about }) => ({ name, about }));
  const outline = { ranOn, scenarios, total: scenarios.length * MATRIX_SETTINGS.length };
  const cells: MatrixCellView[] = [];
  onProgress?.({ ...outline, cells: [] });
  const report = await runMatrix(startCluster, {
    ...options,
    runScenario: async (_, drills, drillOptions) => {
      const runs = await recordDrills(startCluster, drills, { ...drillOptions, ranOn });
      // The matrix already compares settings, so its stories say nothing of a search for remedies.
      const fresh = runs.map(({ story }, index) => ({
        scenario: story.name,
        ...MATRIX_SETTINGS[index]!,
        story: { ...story, ending: { ...story.ending!, search: undefined } },
      }));
      cells.push(...fresh);
      onProgress?.({ ...outline, cells: fresh });
      return runs.map((run) => run.report);
    },
  });
  return { report, matrix: { ...outline, cells } };
}
