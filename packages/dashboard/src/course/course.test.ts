import { simulate } from "@tidemark/simulator";
import { expect, test } from "vitest";
import { GLOSSARY } from "../glossary.ts";
import { readCourse } from "../node/course-files.ts";
import { CAUSES, LOSSES } from "../page/course/cause-words.ts";
import { checkScenes } from "./chapter-file.ts";
import { causeOf } from "./model.ts";
import { recordIncident, recordLesson } from "./record-course.ts";

const files = readCourse();
const simulated = (work) => simulate(1, (world) => work(world.startCluster));

/** What each round's prose takes for granted. If a run changes, so must the lesson's words. */
const ANSWERS = {
  log: [5, 5],
  replicas: ["1, 2", "1, 2, 3"],
  "high-watermark": [3, 5],
  acks: [4, 0],
  "min-isr": [2, 0],
  lag: [true, true, false],
  truncation: [2, 1],
  "unclean-election": [3, 0],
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
  const { rounds, choices } = await recordLesson(simulated, file);
  expect(rounds.map(({ answer }) => answer)).toEqual(ANSWERS[file.id]);
  for (const { answer } of rounds) {
    expect(choices.map(({ value }) => value)).toContain(answer);
    expect(choices.filter(({ value, mistake }) => value !== answer && !mistake)).toEqual([]);
  }
  expect(rounds.slice(1).filter(({ set }) => Object.keys(set).length !== 1)).toEqual([]);
  expectWordsFor(rounds);
});

test.each(files.incidents)("the incident $id has one cause on offer, and can be mended", async (file) => {
  const { runs } = await recordIncident(simulated, file);
  const causes = [...new Set(runs[0].findings.map(causeOf))];
  const mended = runs.filter(({ findings }) => findings.length === 0).map(({ set }) => Object.keys(set));
  expect([...causes, ...mended.filter(({ length }) => length === 1).flat()]).toEqual(SOLUTIONS[file.id]);
  expect(CAUSES.en).toHaveProperty(causes[0]);
  expectWordsFor(runs);
});

test("the answer follows the drill, and the scenes must too", async () => {
  const [log] = files.lessons;
  const longer = { ...log, drill: { ...log.drill, steps: [{ produce: 7 }, ...log.drill.steps.slice(1)] } };
  expect((await recordLesson(simulated, longer)).rounds[0].answer).toBe(9);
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
