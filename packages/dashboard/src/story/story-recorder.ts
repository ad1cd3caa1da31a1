import type { Cluster } from "@tidemark/cluster";
import { assignmentsOf, listed, settingList, stepsOf, topicsOf } from "@tidemark/drills";
import type { Drill, DrillReport, Reread } from "@tidemark/drills";
import { partitionName } from "@tidemark/protocol";
import { explanationsOf } from "../explanations.ts";
import { History } from "../live/history.ts";
import { differs, type Moment } from "../live/moment.ts";
import { Watcher } from "../live/watcher.ts";
import type { Explanation, Frame, Picture, Story } from "../model.ts";
import { endingOf } from "./ending.ts";
import { firstMarked, Marks } from "./marks.ts";
import { storySteps } from "./story-steps.ts";

const INTERVAL_MS = 250;
/** Drills with apps are long, and the apps need the processor. */
const BESIDE_APPS_MS = 2000;
const [RECORDED_PARTITIONS, SHOWN_PARTITIONS] = [12, 3];
const [MAX_FRAMES, MAX_LINES] = [300, 500];
/** One page holds some twenty parts. */
const MAX_FRAMES_OF_PART = 8;
const MAX_UNFOLDED = 2000;

/**
 * Records a drill while it runs at its own pace. Stepping through the recording afterwards cannot change the outcome,
 * as pausing a real cluster between two steps would. Drills that run together are recorded together.
 */
export class StoryRecorder {
  private readonly frames = new History<Frame>();
  private readonly stepEnds: Frame[] = [];
  private readonly marks = new Marks();
  private watcher: Watcher | undefined;
  private unsubscribe: (() => void) | undefined;
  private startedAt = 0;
  private last: Moment | undefined;

  /** `drills` have their final settings. */
  constructor(
    private readonly drills: readonly Drill[],
    private readonly ranOn: string,
  ) {}

  start(cluster: Cluster, startedAt: number): void {
    this.startedAt = startedAt;
    this.unsubscribe = cluster.onEvent((event) => this.marks.hear(event));
    this.watcher = new Watcher(cluster, {
      intervalMs: () => (this.drills.some(({ apps }) => apps) ? BESIDE_APPS_MS : INTERVAL_MS),
      onMoment: (moment, isEventful) => {
        if (isEventful || differs(this.last, moment)) this.frames.add(this.draw(moment), isEventful, MAX_FRAMES);
        this.last = moment;
      },
    });
  }

  /** It shows from the next sample on. */
  readonly noteReread = (record: Reread): void => this.marks.noteReread(record, (this.last?.time ?? 0) + 1);

  async endStep(): Promise<void> {
    this.stepEnds.push(this.draw(await this.watcher!.sample()));
  }

  /** The files go with the cluster, so the records that `unfoldHarm` may want are read now. */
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
    const outputTopics = outputTopicsOf(drill);
    const names = shownPartitions(drill, findings);
    // The last of all is the end of the drill, which belongs to each part of it.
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
    // A step that failed was the last to run. It never ended, so it shows the frame at which it began.
    const failedAt = report && stepEnds.length - 2 < stepsOf(drill).length ? stepEnds.length - 2 : Infinity;
    if (failedAt < Infinity) stepEnds.splice(failedAt, 0, stepEnds[failedAt]!);
    return {
      name: drill.name,
      about: drill.about ?? "",
      lesson: drill.lesson ?? "",
      ranOn: this.ranOn,
      settings: settingsOf(drill),
      steps: storySteps(drill, failedAt, report, from > 0),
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
      ...(outputTopics.length > 0 && { outputTopics }),
      ending,
    };
  }

  close(): void {
    this.unsubscribe?.();
    this.watcher?.close();
  }

  /** Harm is known only at the end, by when its records may lie in a fold. The last picture is then drawn again. */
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
    return this.watcher!.frame(moment, this.drills.flatMap(partitionsOf), { isPast: false, since: 0 });
  }
}

/** Where runs of harmed records begin. Any of an app's may be the first in a part of the story. */
function harmedPlacesOf(report: DrillReport): Pick<Explanation, "partition" | "offset">[] {
  const ofApps = Object.values(report.apps).flatMap(({ reads, missedRuns, repeatedRuns }) =>
    [...missedRuns, ...repeatedRuns].map(({ partition, offset }) => ({
      partition: partitionName({ topic: reads, partition: partition! }),
      offset,
    })),
  );
  return [...explanationsOf(report.topic, report, "earliest"), ...ofApps];
}

/** The first of every topic come first, so that each topic is shown. */
function partitionsOf(drill: Drill): string[] {
  return topicsOf(drill)
    .flatMap((topic) => assignmentsOf(drill, topic).map((_, partition) => ({ topic: topic.name, partition })))
    .sort((a, b) => a.partition - b.partition)
    .slice(0, RECORDED_PARTITIONS)
    .map(partitionName);
}

/** The topics that apps write and none reads. */
function outputTopicsOf({ apps = {} }: Drill): string[] {
  const written = Object.values(apps).flatMap(({ writes, deadLetter }) => [...listed(writes), ...listed(deadLetter)]);
  return written.filter((topic) => !Object.values(apps).some(({ reads }) => reads === topic));
}

/** A few partitions, those with harm first, and as many again of the apps' outputs. */
function shownPartitions(drill: Drill, findings: readonly Explanation[]): string[] {
  const recorded = partitionsOf(drill);
  const troubled = findings.map(({ partition }) => partition).filter((name) => recorded.includes(name));
  const isOutput = (name: string): boolean => outputTopicsOf(drill).includes(name.replace(/-\d+$/, ""));
  const names = [...new Set([...troubled, ...recorded])];
  return [names.filter((name) => !isOutput(name)), names.filter(isOutput)].flatMap((some) =>
    some.slice(0, SHOWN_PARTITIONS),
  );
}

export function settingsOf(drill: Drill): string[] {
  const own = Object.entries({
    ...drill.producers,
    ...(drill.topics && Object.fromEntries(topicsOf(drill).map(({ name, config }) => [name, config]))),
  });
  return [
    ...settingList({ ...drill.producer, ...drill.consumer, ...drill.topic?.config, ...drill.cluster }),
    ...own.flatMap(([name, settings]) => settingList(settings ?? {}).map((pair) => `${name}: ${pair}`)),
  ];
}
