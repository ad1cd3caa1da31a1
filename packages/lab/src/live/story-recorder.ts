import { partitionName } from "@tidemark/protocol";
import type { Cluster } from "../cluster.ts";
import type { DrillReport } from "../drill/report.ts";
import type { Drill } from "../drill/schema.ts";
import { assignmentsOf } from "../drill/settings.ts";
import { describeBound, splitStep } from "../drill/step.ts";
import type { ExplainedRun } from "../ledger/statement.ts";
import { History } from "./history.ts";
import type { Explanation, Frame, Story, StoryEnding } from "./model.ts";
import { differs, type Moment } from "./moment.ts";
import { settingList, tellStep } from "./tell-step.ts";
import { Watcher } from "./watcher.ts";

const INTERVAL_MS = 250;
const [RECORDED_PARTITIONS, SHOWN_PARTITIONS] = [12, 3];
const [MAX_FRAMES, MAX_LINES, MAX_EXPLANATIONS] = [300, 500, 20];

function endingOf(report: DrillReport): StoryEnding {
  const explain = (fate: Explanation["fate"], runs: readonly ExplainedRun[]): Explanation[] =>
    runs.slice(0, MAX_EXPLANATIONS).map(({ partition, offset, count, why }) => {
      const place = partition === null ? report.topic : partitionName({ topic: report.topic, partition });
      return { fate, partition: place, offset, count, why };
    });
  const explanations = [...explain("lost", report.lostRuns), ...explain("duplicated", report.duplicatedRuns)];
  const unmet = report.expectations
    .filter(({ met }) => !met && report.enforced)
    .map(({ name, expected, actual }) => `Expected ${name} to be ${describeBound(expected)}, and it was ${actual}.`);
  return {
    ledger: { ...report.ledger, explanations },
    rules: report.rules,
    problems: [...report.problems, ...unmet],
  };
}

/**
 * Films a drill while it runs at its own pace. Stepping through the film afterwards cannot change the outcome, as
 * pausing a real cluster between two steps would. Drills that run together are filmed together.
 */
export class StoryRecorder {
  private readonly frames = new History<Frame>();
  private readonly stepEnds: Frame[] = [];
  private watcher: Watcher | undefined;
  private last: Moment | undefined;

  /** `drills` have their final settings. */
  constructor(
    private readonly drills: readonly Drill[],
    private readonly ranOn: string,
  ) {}

  start(cluster: Cluster): void {
    this.watcher = new Watcher(cluster, {
      intervalMs: () => INTERVAL_MS,
      onMoment: (moment, isEventful) => {
        if (isEventful || differs(this.last, moment)) this.frames.add(this.draw(moment), isEventful, MAX_FRAMES);
        this.last = moment;
      },
    });
  }

  async endStep(): Promise<void> {
    this.stepEnds.push(this.draw(await this.watcher!.sample()));
  }

  /** The story so far or, given the drill's report, the whole of it. */
  story(drill: Drill, report?: DrillReport): Story {
    const ending = report && endingOf(report);
    const troubled = ending?.ledger.explanations.map(({ partition }) => partition) ?? [];
    const recorded = partitionsOf(drill);
    const names = [...new Set([...troubled.filter((name) => recorded.includes(name)), ...recorded])].slice(
      0,
      SHOWN_PARTITIONS,
    );
    const frames = [...new Map([...this.frames.all(), ...this.stepEnds].map((frame) => [frame.time, frame])).values()];
    // A step that failed was the last to run.
    const steps = report ? drill.steps.slice(0, this.stepEnds.length - 2) : drill.steps;
    return {
      name: drill.name,
      about: drill.about ?? "",
      lesson: drill.lesson ?? "",
      ranOn: this.ranOn,
      settings: settingList({ ...drill.producer, ...drill.topic?.config, ...drill.cluster }),
      steps: [
        { text: "the cluster is up, and the topic is empty", isRemark: false },
        ...steps.map((step) => ({ text: tellStep(step), isRemark: splitStep(step)[0] === "say" })),
        { text: "everything is mended, and the ledger is counted", isRemark: false },
      ],
      frames: frames
        .sort((a, b) => a.time - b.time)
        .map((frame) => ({
          ...frame,
          pictures: names.flatMap((name) => frame.pictures.filter((picture) => partitionName(picture) === name)),
        })),
      stepEnds: this.stepEnds.map(({ time }) => time),
      timeline: this.watcher?.timeline.about(names, MAX_LINES) ?? [],
      ending,
    };
  }

  close(): void {
    this.watcher?.close();
  }

  private draw(moment: Moment): Frame {
    return this.watcher!.frame(moment, this.drills.flatMap(partitionsOf), { isPast: false, since: 0 });
  }
}

function partitionsOf(drill: Drill): string[] {
  const topic = drill.topic?.name ?? "drill";
  return assignmentsOf(drill)
    .slice(0, RECORDED_PARTITIONS)
    .map((_, partition) => partitionName({ topic, partition }));
}
