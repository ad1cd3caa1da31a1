// Runs a lesson or an incident in the simulator. The page's worker does so when the learner gets to it.
import { BASE_SETTINGS } from "@tidemark/cluster";
import { clusterSpecOf, consumerSettingsOf, formatDrill, producerSettingsOf, stepsOf } from "@tidemark/drills";
import { withSettings, type Drill, type DrillReport } from "@tidemark/drills";
import { allConfigs, formatConfigValue, type Settings, type SettingsInit } from "@tidemark/metadata";
import { simulate } from "@tidemark/simulator";
import type { Frame, Message } from "../model.ts";
import { Sandbox } from "../sandbox/sandbox.ts";
import { SEED } from "../sandbox/session.ts";
import { ranOn, recordDrills } from "../story/record-drills.ts";
import type { ChapterFile, IncidentFile, LessonFile } from "./chapter-file.ts";
import { OF_LEDGER, OF_PICTURE } from "./measures.ts";
import { variantsOf, type ChapterRun, type HarmedRecords, type Round } from "./model.ts";

/** A scene fails if its message has not come after this many other messages. */
const MAX_SKIPPED_MESSAGES = 20;

function findingsOf({ lostRuns, ledger }: DrillReport): HarmedRecords[] {
  const others = (["duplicated", "reordered"] as const).map((fate) => ({ fate, count: ledger[fate] }));
  const losses = lostRuns.map(({ count, cause, value, lastValue }) => ({
    fate: "lost" as const,
    count,
    cause,
    values: [value, lastValue] as const,
  }));
  return [...losses, ...others].filter(({ count }) => count > 0);
}

/** The values that a drill runs with, whether it sets them or leaves them to tidemark's timers or Kafka's defaults. */
export function settingsIn(drill: Drill, names: readonly string[]): Settings {
  const given: SettingsInit = {
    ...BASE_SETTINGS,
    ...clusterSpecOf(drill).settings,
    ...drill.topic?.config,
    ...producerSettingsOf(drill),
    ...consumerSettingsOf(drill),
  };
  return Object.fromEntries(names.map((name) => [name, formatConfigValue(given[name] ?? allConfigs[name]!.default)]));
}

async function runSteps(file: ChapterFile, init: ChapterFile["set"], endsMended: boolean): Promise<ChapterRun> {
  const set = Object.fromEntries(Object.entries(init).map(([name, value]) => [name, String(value)]));
  const drill = withSettings(file.drill, { ...file.set, ...set });
  const options = { ranOn: ranOn(true), lenient: Object.keys(set).length > 0 };
  const { report, story } = (await simulate(SEED, (world) => recordDrills(world.startCluster, [drill], options)))[0]!;
  if (report.problems.length > 0) throw new Error(`${file.id} did not run: ${report.problems.join(" ")}`);
  let step = 0;
  const steps = [0, ...file.scenes.map((scene) => (step += scene.steps.length)), ...(endsMended ? [step + 1] : [])];
  const stepEnds = steps.map((index) => story.stepEnds[index]!);
  const frames = story.frames.filter(({ time }) => time <= stepEnds.at(-1)!);
  return { set, frames, stepEnds, ledger: report.ledger, findings: findingsOf(report) };
}

/** Does the drill's steps in a sandbox, and then takes a frame as each scene's message arrives. */
async function followMessages({ id, drill, scenes }: ChapterFile): Promise<ChapterRun> {
  const sandbox = await Sandbox.open({ name: id, text: formatDrill(drill) });
  const frames: Frame[] = [{ ...(await sandbox.state()).frame, messages: [] }];
  for (const { name, from, to } of scenes.map(({ message }) => message!)) {
    const isIt = (one: Message): boolean =>
      one.fate === "arrived" && one.name === name && one.from === from && one.to === to;
    let frame: Frame | undefined;
    for (let skipped = 0; !frame?.messages!.some(isIt); skipped++) {
      if (skipped > MAX_SKIPPED_MESSAGES) throw new Error(`In ${id}, no ${name} goes from ${from} to ${to}.`);
      await sandbox.nextMessage();
      ({ frame } = await sandbox.state());
    }
    frames.push(frame);
  }
  const report = await sandbox.count();
  return {
    set: {},
    frames,
    stepEnds: frames.map(({ time }) => time),
    ledger: report.ledger,
    findings: findingsOf(report),
  };
}

/** Round 0 runs under the lesson's own settings. Each later round runs under one of the lesson's `tries`. */
export async function runLesson(file: LessonFile, round: number): Promise<Round> {
  const { measure, measuredAfter = file.scenes.length } = file.question;
  const ofLedger = OF_LEDGER[measure];
  const run = file.scenes.some(({ message }) => message)
    ? await followMessages(file)
    : await runSteps(file, file.tries[round - 1]?.set ?? {}, ofLedger !== undefined);
  const settings = settingsIn(withSettings(file.drill, { ...file.set, ...run.set }), file.dependsOn);
  const { pictures } = run.frames.findLast(({ time }) => time <= run.stepEnds[measuredAfter]!)!;
  return { ...run, settings, answer: ofLedger ? ofLedger(run.ledger) : OF_PICTURE[measure]!(pictures[0]!) };
}

export function runIncident(file: IncidentFile, variant: number): Promise<ChapterRun> {
  const asItWas = Object.fromEntries(Object.entries(file.knobs).map(([name, [value]]) => [name, value!]));
  return runSteps({ ...file, set: { ...file.set, ...asItWas } }, variantsOf(file)[variant]!, true);
}

/** The lesson's drill, as far as the scene at which the learner takes over. */
export function turnOf({ drill, set, scenes, turn, question }: LessonFile): Drill {
  const { length } = scenes.slice(0, turn.after ?? question.after).flatMap(({ steps }) => steps);
  const own = Object.keys(set).length > 0 ? withSettings(drill, set) : drill;
  return { ...own, steps: length > 0 ? stepsOf(own).slice(0, length) : [{ at: 0 }] };
}
