import type { Cluster } from "@tidemark/cluster";
import { timeOf, type Drill, type DrillReport, type GroupRead, type Step } from "@tidemark/drills";
import { partitionName } from "@tidemark/protocol";
import { explanationsOf } from "../ledger/explanations.ts";
import type { Explanation, Frame, Picture } from "../model.ts";
import { BoundedHistory } from "../sampling/history.ts";
import { differs, type Moment } from "../sampling/moment.ts";
import { Watcher } from "../sampling/watcher.ts";
import { endingOf } from "./ending.ts";
import { firstMarked, Marks } from "./marks.ts";
import type { Story } from "./model.ts";
import { outlineOf, type Changes } from "./outline.ts";
import { recordedPartitions, shownPartitions } from "./shown-partitions.ts";
import { storySteps } from "./story-steps.ts";

const INTERVAL_MS = 250;
/** Sample less often while apps run: such drills are long, and the apps need the CPU. */
const BESIDE_APPS_MS = 2000;
const MAX_FRAMES = 300;
const MAX_LINES = 500;
/** A grade's report holds some twenty parts of stories in one page, so each part keeps only a few frames. */
const MAX_FRAMES_OF_PART = 8;
/** At most this many runs of harmed records are read at the end, for `unfoldHarm`. */
const MAX_UNFOLDED = 2000;

/**
 * Records a drill while it runs at its own pace. Stepping through the recording afterwards cannot change the outcome,
 * as pausing a real cluster between two steps would. Drills that run together are recorded together.
 */
export class StoryRecorder {
  private readonly frames = new BoundedHistory<Frame>();
  private readonly stepEnds: Frame[] = [];
  private readonly marks = new Marks();
  /** The steps that failed. One without a time is held as its index, since all turns of a `repeat` share one object. */
  private readonly failed = new Set<Step | number>();
  private watcher: Watcher | undefined;
  private startedAt = 0;
  private last: Moment | undefined;

  /** `drills` must already hold the settings that they run with. */
  constructor(
    private readonly drills: readonly Drill[],
    private readonly run: Changes & { readonly ranOn: string },
  ) {}

  start(cluster: Cluster, startedAt: number): void {
    this.startedAt = startedAt;
    this.watcher = new Watcher(cluster, {
      intervalMs: () => (this.drills.some(({ apps }) => apps) ? BESIDE_APPS_MS : INTERVAL_MS),
      onMoment: (moment, isEventful) => {
        if (isEventful || differs(this.last, moment)) this.frames.add(this.draw(moment), isEventful, MAX_FRAMES);
        this.marks.see((this.last = moment));
      },
    });
  }

  /** Notes that a group has read a record. The pictures show that from the next sample on. */
  readonly noteRead = (record: GroupRead, isRepeat: boolean): void =>
    this.marks.noteRead(record, isRepeat, (this.last?.time ?? 0) + 1);

  async endStep(): Promise<void> {
    this.stepEnds.push(this.draw(await this.watcher!.sample()));
  }

  /** A timed step that fails still gets its `endStep` later, in the order of the file. Any other step ends here. */
  async failStep(step: Step): Promise<void> {
    if (timeOf(step) !== undefined) return void this.failed.add(step);
    this.failed.add(this.stepEnds.length - 1);
    await this.endStep();
  }

  /** The replicas' files are deleted with the cluster, so the records that `unfoldHarm` may need are read now. */
  async end(reports: readonly DrillReport[]): Promise<void> {
    await this.endStep();
    for (const { partition, offset } of reports.flatMap(harmedPlacesOf).slice(0, MAX_UNFOLDED)) {
      if (offset !== null) this.drawEnd(partition, offset);
    }
    this.close();
  }

  /** The story so far or, given the drill's report, the whole of it. `from` and `to` narrow it to some of the steps. */
  story(whole: Drill, report?: DrillReport, [from, to]: readonly [number, number] = [0, Infinity]): Story {
    const drill = to === Infinity ? whole : { ...whole, steps: whole.steps.slice(from, to) };
    const ending = report && endingOf(report);
    const findings = ending ? [ending.ledger, ...ending.apps].flatMap(({ explanations }) => explanations) : [];
    const partitions = shownPartitions(drill, this.last!, findings);
    const names = [...partitions.inputs, ...partitions.outputs];
    // The last frame is the end of the whole drill, and every part of the story includes it.
    const ends = this.stepEnds.filter((_, at, { length }) => (at >= from && at <= to) || at === length - 1);
    const [since, until] = [
      from === 0 ? 0 : ends[0]!.time,
      to < whole.steps.length ? (ends.at(-2)?.time ?? 0) : Infinity,
    ];
    const isWithin = ({ time }: { time: number }): boolean => time >= since && time <= until;
    const own = this.frames.all().filter(isWithin);
    const between =
      to === Infinity ? own : own.filter((_, at) => at % Math.ceil(own.length / MAX_FRAMES_OF_PART) === 0);
    const frames = [...new Map([...between, ...ends].map((one) => [one.time, one])).values()];
    const stepEnds = ends.map(({ time }) => time);
    // A part that the run never got to has only the end of the drill, which then stands for its start too.
    if (report && stepEnds.length === 1) stepEnds.push(stepEnds[0]!);
    return {
      ...outlineOf(drill, this.run, report),
      ranOn: this.run.ranOn,
      steps: storySteps(drill, {
        count: report ? stepEnds.length - 2 : Infinity,
        hasFailed: (step, index) => this.failed.has(step) || this.failed.has(from + index),
        report,
        isLaterPart: from > 0,
        isCommand: this.run.program !== undefined,
      }),
      partitions,
      frames: frames
        .sort((a, b) => a.time - b.time)
        .map((frame) => ({
          ...frame,
          pictures: names
            .flatMap((name) => frame.pictures.filter((picture) => partitionName(picture) === name))
            .map((picture) => (frame.time === stepEnds.at(-1) ? this.unfoldHarm(picture, findings) : picture))
            .map((picture) => this.marks.put(picture, frame.time, findings, this.last!)),
        })),
      startedAt: drill.apps && this.startedAt,
      stepEnds,
      timeline: this.watcher?.timeline.about(names, Infinity).filter(isWithin).slice(-MAX_LINES) ?? [],
      ending,
    };
  }

  close(): void {
    this.watcher?.close();
  }

  /**
   * Harm is known only at the end, when the harmed records may be inside a fold. If so, this draws the last picture
   * again with the first of them in sight.
   */
  private unfoldHarm(picture: Picture, findings: readonly Explanation[]): Picture {
    const name = partitionName(picture);
    const landmark = firstMarked(findings, name);
    if (landmark === undefined || picture.columns.some(({ from, to }) => from === landmark && to === from + 1)) {
      return picture;
    }
    return this.drawEnd(name, landmark) ?? picture;
  }

  private drawEnd(name: string, landmark: number): Picture | undefined {
    return this.watcher!.frame(this.last!, [name], { isPast: true, since: 0, landmark }).pictures[0];
  }

  private draw(moment: Moment): Frame {
    const names = this.drills.flatMap((drill) => recordedPartitions(drill, moment));
    return this.watcher!.frame(moment, names, { isPast: false, since: 0 });
  }
}

/** Where each run of harmed records begins. All of an app's runs are listed, since any may be the first in a part. */
function harmedPlacesOf(report: DrillReport): Pick<Explanation, "partition" | "offset">[] {
  const ofApps = Object.values(report.apps).flatMap(({ reads, missedRuns, repeatedRuns }) =>
    [...missedRuns, ...repeatedRuns].map(({ partition, offset }) => ({
      partition: partitionName({ topic: reads, partition: partition! }),
      offset,
    })),
  );
  return [...explanationsOf(report.topic, report, "earliest"), ...ofApps];
}
