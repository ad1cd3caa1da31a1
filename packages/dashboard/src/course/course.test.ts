import { formatDrill, parseDrill } from "@tidemark/drills";
import { replayDrill } from "@tidemark/simulator";
import { expect, test } from "vitest";
import { GLOSSARY } from "../glossary.ts";
import { readCourse } from "../node/course-files.ts";
import { CAUSES, LOSSES } from "../page/course/cause-words.ts";
import { Sandbox } from "../sandbox/sandbox.ts";
import { checkScenes } from "./chapter-file.ts";
import { causeOf, variantsOf } from "./model.ts";
import { runIncident, runLesson, turnOf } from "./run-chapter.ts";

const files = readCourse();

/** What each round's prose takes for granted. If a run changes, so must the lesson's words. */
const ANSWERS = {
  log: [5, 5],
  replicas: ["1, 2", "1, 2, 3"],
  "high-watermark": [3, 5],
  acks: [4, 0],
  "one-record": [0],
  "min-isr": [2, 0],
  lag: [true, true, false],
  truncation: [2, 1],
  "unclean-election": [3, 0],
  flushing: [4, 0, 0],
  retries: [2, 0],
  commits: [3, 0],
  transactions: [2, 0],
};

/** The cause, and the single settings that mend it. */
const SOLUTIONS = {
  "missing-payments": ["unreplicated", "acks"],
  "backward-status": ["reordered", "enable.idempotence", "max.in.flight.requests.per.connection"],
  "order-state": ["unclean-election", "unclean.leader.election.enable", "min.insync.replicas"],
  "by-the-book": ["power-cut", "eligible.leader.replicas.enable", "flush.messages"],
};

function expectWordsFor(runs) {
  const findings = runs.flatMap((run) => run.findings);
  expect(findings.filter(({ fate, cause }) => fate === "lost" && !(cause.kind in LOSSES.zh))).toEqual([]);
}

test.each(files.lessons)("the lesson $id offers the answers that its runs give", async (file) => {
  const { choices } = file.question;
  const rounds = await Promise.all([undefined, ...file.tries].map((_, round) => runLesson(file, round)));
  expect(rounds.map(({ answer }) => answer)).toEqual(ANSWERS[file.id]);
  for (const { answer } of rounds) {
    expect(choices.map(({ value }) => value)).toContain(answer);
    expect(choices.filter(({ value, en }) => value !== answer && !en)).toEqual([]);
  }
  expect(rounds.slice(1).filter(({ set }) => Object.keys(set).length !== 1)).toEqual([]);
  expectWordsFor(rounds);
});

test.each(files.incidents)("the incident $id has one cause on offer, and can be mended", async (file) => {
  const runs = await Promise.all(variantsOf(file).map((_, variant) => runIncident(file, variant)));
  const causes = [...new Set(runs[0].findings.map(causeOf))];
  const mended = runs.filter(({ findings }) => findings.length === 0).map(({ set }) => Object.keys(set));
  expect([...causes, ...mended.filter(({ length }) => length === 1).flat()]).toEqual(SOLUTIONS[file.id]);
  expect(CAUSES.en).toHaveProperty(causes[0]);
  expectWordsFor(runs);
});

const untranslated = ({ timeline }) => timeline.filter(({ zh }) => zh === undefined).map(({ text }) => text);

test("the lesson on one record shows a follower's fetch as its acknowledgement", async () => {
  const { frames } = await runLesson(
    files.lessons.find(({ id }) => id === "one-record"),
    0,
  );
  const effects = frames.slice(1).map(({ messages }) => messages[0].effects.map(({ text }) => text.en));
  expect(effects).toEqual([
    [
      "broker 1 appends offset 0 to its log, in leader epoch 0",
      "the answer waits until the whole ISR [1, 2, 3] is known to hold offset 0",
    ],
    ["broker 2 stores offset 0, which the leader will learn from its next fetch"],
    ["broker 2 asks for offset 1, so it holds offset 0"],
    ["broker 3 stores offset 0, which the leader will learn from its next fetch"],
    ["broker 3 asks for offset 1, so it holds offset 0", "the high watermark moves from 0 to 1"],
    [],
    ["broker 2 learns that the high watermark is 1"],
  ]);
});

test.each(files.lessons)("the learner's turn in $id begins at the lesson's own scene", async (file) => {
  const shape = ({ isr, rows }) => ({ isr, logs: rows.map(({ state, leo }) => [state, leo]) });
  const { frames, stepEnds } = await runLesson(file, 0);
  const scene = frames.findLast(({ time }) => time <= stepEnds[file.id === "one-record" ? 0 : file.question.after]);
  const state = await (await Sandbox.open({ name: file.id, text: formatDrill(turnOf(file)) })).state();
  expect(shape(state.frame.pictures[0])).toEqual(shape(scene.pictures[0]));
  expect(untranslated(state)).toEqual([]);
});

test.each(files.challenges)(
  "the challenge $id is met by its solution, and not by doing no harm",
  async ({ id, drill }) => {
    const { steps, ...challenge } = drill;
    const play = async (played) => {
      const sandbox = await Sandbox.open({ name: id, text: JSON.stringify({ steps: played }), challenge });
      await sandbox.count();
      return sandbox;
    };
    const solved = await play(steps);
    expect((await solved.state()).ending.passed).toBe(true);
    expect(untranslated(await solved.state())).toEqual([]);
    expect((await replayDrill(parseDrill(solved.file(), id), 1)).passed).toBe(true);
    const harmless = await play([{ at: 0, join: "a" }, { at: 0, produce: 1 }, { at: 2000 }]);
    expect((await harmless.state()).ending.passed).toBe(false);
    await expect(play([{ at: 0, "wipe-disk": 1 }])).rejects.toThrow("does not allow the step wipe-disk");
    await expect(solved.configure("orders", "min.insync.replicas", "1")).rejects.toThrow("does not allow the step set");
  },
);

test("the answer follows the drill, and the scenes must too", async () => {
  const [log] = files.lessons;
  const longer = { ...log, drill: { ...log.drill, steps: [{ produce: 7 }, ...log.drill.steps.slice(1)] } };
  expect((await runLesson(longer, 0)).answer).toBe(9);
  expect(() => checkScenes({ ...log, scenes: log.scenes.slice(1) })).toThrow("its drill does produce, produce, wait");
});

test("both languages name the same terms and settings, and every term is explained", () => {
  const texts = (node) =>
    typeof node !== "object" || !node ? [] : [...("zh" in node ? [node] : []), ...Object.values(node).flatMap(texts)];
  const marked = (text) => (text.match(/`[^`]+`|(?<=\]\()[^)]+/g) ?? []).sort();
  expect(texts(files).length).toBeGreaterThan(100);
  for (const { en, zh } of texts(files)) {
    expect(marked(zh), en).toEqual(marked(en));
    expect(zh, en).toMatch(/\p{Script=Han}/u);
    expect(marked(en).filter((one) => !one.startsWith("`") && !(one in GLOSSARY))).toEqual([]);
  }
});
