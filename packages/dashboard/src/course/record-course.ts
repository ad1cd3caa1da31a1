import { withSettings, type DrillReport } from "@tidemark/drills";
import type { Settings } from "@tidemark/metadata";
import type { Language, Translated } from "../model.ts";
import { ranOn, recordDrills, type Simulate } from "../story/record-drills.ts";
import type { ChapterFile, CourseFiles, IncidentFile, LessonFile } from "./chapter-file.ts";
import { OF_LEDGER, OF_PICTURE } from "./measures.ts";
import type { Course, Finding, Incident, Lesson, Round, Run } from "./model.ts";

type Written = ChapterFile["set"];

const wordsOf = ({ en, zh }: Translated): Translated => ({ en, zh });

function findingsOf({ lostRuns, ledger }: DrillReport): Finding[] {
  const others = (["duplicated", "reordered"] as const).map((fate) => ({ fate, count: ledger[fate] }));
  const losses = lostRuns.map(({ count, cause }) => ({ fate: "lost" as const, count, cause }));
  return [...losses, ...others].filter(({ count }) => count > 0);
}

async function record(simulate: Simulate, file: ChapterFile, init: Written, endsMended: boolean): Promise<Run> {
  const set = Object.fromEntries(Object.entries(init).map(([name, value]) => [name, String(value)]));
  const drill = withSettings(file.drill, { ...file.set, ...set });
  const options = { ranOn: ranOn(true), lenient: Object.keys(set).length > 0 };
  const { report, story } = (await simulate((clusters) => recordDrills(clusters, [drill], options)))[0]!;
  if (report.problems.length > 0) throw new Error(`${file.id} did not run: ${report.problems.join(" ")}`);
  let step = 0;
  const steps = [0, ...file.scenes.map((scene) => (step += scene.steps.length)), ...(endsMended ? [step + 1] : [])];
  const stepEnds = steps.map((index) => story.stepEnds[index]!);
  const frames = story.frames.filter(({ time }) => time <= stepEnds.at(-1)!);
  return { set, frames, stepEnds, ledger: report.ledger, findings: findingsOf(report) };
}

function chapterOf({ id, title, idea, scenes, rule }: ChapterFile): Omit<Incident, "knobs" | "runs"> {
  return { id, title, idea, scenes: scenes.map(wordsOf), rule };
}

export async function recordLesson(simulate: Simulate, file: LessonFile): Promise<Lesson> {
  const { question, tries } = file;
  const ofLedger = OF_LEDGER[question.measure];
  const rounds: Round[] = [];
  for (const tried of [undefined, ...tries]) {
    const run = await record(simulate, file, tried?.set ?? {}, ofLedger !== undefined);
    const answer = ofLedger ? ofLedger(run.ledger) : OF_PICTURE[question.measure]!(run.frames.at(-1)!.pictures[0]!);
    rounds.push({ ...run, answer, change: tried && { hint: tried.hint, why: wordsOf(tried) } });
  }
  const choices = question.choices.map((one) => ({
    value: one.value,
    mistake: "en" in one ? wordsOf(one) : undefined,
  }));
  return { ...chapterOf(file), question: wordsOf(question), askAfter: question.after, choices, rounds };
}

export async function recordIncident(simulate: Simulate, file: IncidentFile): Promise<Incident> {
  const asItWas: Settings = Object.fromEntries(Object.entries(file.knobs).map(([name, [value]]) => [name, value!]));
  let sets: Settings[] = [{}];
  for (const [name, [, ...others]] of Object.entries(file.knobs)) {
    sets = [...sets, ...others.flatMap((value) => sets.map((set) => ({ ...set, [name]: value })))];
  }
  const runs: Run[] = [];
  for (const set of sets) runs.push(await record(simulate, { ...file, set: { ...file.set, ...asItWas } }, set, true));
  return { ...chapterOf(file), knobs: file.knobs, runs };
}

/** Runs every variant that the course offers, so that the page needs no server. */
export async function recordCourse(simulate: Simulate, files: CourseFiles, language: Language): Promise<Course> {
  const [lessons, incidents]: [Lesson[], Incident[]] = [[], []];
  for (const file of files.lessons) lessons.push(await recordLesson(simulate, file));
  for (const file of files.incidents) incidents.push(await recordIncident(simulate, file));
  return { language, lessons, incidents };
}
