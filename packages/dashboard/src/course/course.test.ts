import { formatDrill, parseDrill, withSettings } from "@tidemark/drills";
import { allConfigs, formatConfigValue } from "@tidemark/metadata";
import { replayDrill } from "@tidemark/simulator";
import { beforeAll, describe, expect, test } from "vitest";
import { readCourse } from "../node/course-files.ts";
import { CAUSES, LOSSES } from "../page/course/cause-words.ts";
import { SETTING_TERMS } from "../page/glossary/setting-terms.ts";
import { Sandbox } from "../sandbox/sandbox.ts";
import { checkScenes } from "./chapter-file.ts";
import { causeOf, judgeReplay, lesserVariants, variantsOf } from "./model.ts";
import { runIncident, runLesson, settingsIn, turnOf } from "./run-chapter.ts";

const files = readCourse();

/** The answer of each round, which the lesson's texts assume. If a run gives another, the texts must change too. */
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

/** For each incident: its cause, and then each setting that mends it. */
const SOLUTIONS = {
  "missing-payments": ["unreplicated", "acks"],
  "backward-status": ["reordered", "enable.idempotence", "max.in.flight.requests.per.connection"],
  "order-state": ["unclean-election", "unclean.leader.election.enable"],
  "by-the-book": ["power-cut", "eligible.leader.replicas.enable", "flush.messages"],
};

function expectWordsFor(runs) {
  const findings = runs.flatMap((run) => run.findings);
  expect(findings.filter(({ fate, cause }) => fate === "lost" && !(cause.kind in LOSSES.zh))).toEqual([]);
}

/** Describes a frame with the keys of a scene's `shows`. */
function shownIn({ pictures: [{ leader, isr, highWatermark, rows }], groups: [group] }) {
  const brokers = (isIt) => rows.filter(isIt).map(({ broker }) => broker);
  const byBroker = (key) => Object.fromEntries(rows.map((row) => [row.broker, row[key]]));
  const log = rows.find(({ role }) => role === "leader")?.records ?? [];
  return {
    leader,
    isr: isr.toSorted((a, b) => a - b),
    down: brokers(({ state }) => state === "down"),
    diverged: brokers(({ records }) => records.some(({ state }) => state === "diverged")),
    highWatermark,
    leo: byBroker("leo"),
    heard: byBroker("highWatermark"),
    markers: log.filter(({ marks }) => marks?.includes("marker")).map(({ value }) => value),
    members: group?.members.map(({ name }) => name),
    commit: group && Object.values(group.commits)[0],
  };
}

function expectCaptionsToHold({ scenes }, { frames, stepEnds, set }) {
  const [start, ...ends] = stepEnds.map((end) => shownIn(frames.findLast(({ time }) => time <= end)));
  expect(new Set(Object.values(start.leo)), "The log is empty at the start.").toEqual(new Set([0]));
  for (const [index, { en, shows }] of scenes.entries()) {
    expect(shows, en).not.toEqual({});
    expect(ends[index], `${en} ${JSON.stringify(set)}`).toMatchObject(shows);
  }
  for (const counted of ends.slice(scenes.length)) expect(counted.down, "Every node is up at the end.").toEqual([]);
}

/** These texts are shown in every round. If they quote a setting, they must quote the value of every round. */
function expectQuotesToHold(texts, drills) {
  const quotes = texts.flatMap(({ en }) => [...en.matchAll(/`([\w.]+)=(\w+)`/g)]);
  for (const [, name] of quotes) {
    const quoted = quotes.filter((quote) => quote[1] === name).map((quote) => quote[2]);
    expect(new Set(quoted), name).toEqual(new Set(drills.map((drill) => settingsIn(drill, [name])[name])));
  }
}

const lessonRuns = new Map();

/** Runs all the rounds of a lesson, and only once however many tests ask for them. */
function roundsOf(file) {
  if (!lessonRuns.has(file))
    lessonRuns.set(file, Promise.all([file, ...file.tries].map((_, round) => runLesson(file, round))));
  return lessonRuns.get(file);
}

const drillOf = (file, { set }) => withSettings(file.drill, { ...file.set, ...set });

describe.each(files.lessons)("the lesson $id", (file) => {
  let rounds;
  beforeAll(async () => {
    rounds = await roundsOf(file);
  });

  test("offers the answers that its runs give, and explains each round's wrong ones", () => {
    const { choices } = file.question;
    expect(rounds.map(({ answer }) => answer)).toEqual(ANSWERS[file.id]);
    for (const [round, { mistakes }] of [file, ...file.tries].entries()) {
      const { answer } = rounds[round];
      expect(choices).toContain(answer);
      expect(new Set(Object.keys(mistakes))).toEqual(new Set(choices.filter((one) => one !== answer).map(String)));
    }
    expect(rounds.slice(1).filter(({ set }) => Object.keys(set).length !== 1)).toEqual([]);
    expectWordsFor(rounds);
  });

  test("says nothing that one of its rounds contradicts", () => {
    for (const round of rounds) expectCaptionsToHold(file, round);
    expectQuotesToHold(
      [file.idea, file.question, ...file.scenes],
      rounds.map((round) => drillOf(file, round)),
    );
  });

  test("shows the settings that its cluster ran with", () => {
    for (const { settings, set, frames } of rounds) {
      const { minIsr, lagLimitMs, unclean, elrEnabled, truncationPolicy } = frames[0].pictures[0];
      const reported = {
        "min.insync.replicas": String(minIsr),
        "replica.lag.time.max.ms": String(lagLimitMs),
        "unclean.leader.election.enable": String(unclean),
        "eligible.leader.replicas.enable": String(elrEnabled),
        "replica.truncation.policy": truncationPolicy,
      };
      expect(settings).toMatchObject(set);
      expect({ ...settings, ...reported }).toMatchObject(settings);
    }
  });

  test("has the same answers if the settings that it does not show are Kafka's defaults", async () => {
    const hidden = Object.values(SETTING_TERMS)
      .map(({ en: [name] }) => name)
      .filter((name) => !file.dependsOn.includes(name));
    for (const round of rounds) {
      const defaults = Object.entries(settingsIn(drillOf(file, round), hidden))
        .map(([name, value]) => [name, formatConfigValue(allConfigs[name].default), value])
        .filter(([, kafkas, value]) => kafkas !== value);
      // A round that runs under the defaults already would only be run again.
      if (defaults.length === 0) continue;
      const plain = { ...file, tries: [{ set: { ...round.set, ...Object.fromEntries(defaults) } }] };
      expect((await runLesson(plain, 1)).answer).toBe(round.answer);
    }
  });
});

describe.each(files.incidents)("the incident $id", (file) => {
  let runs;
  beforeAll(async () => {
    runs = await Promise.all(variantsOf(file).map((_, variant) => runIncident(file, variant)));
  });
  const outcomeOf = (variant) =>
    judgeReplay(
      runs[variant],
      lesserVariants(file, variant).map((lesser) => runs[lesser]),
    );

  test("has one cause on offer, and is mended only by a setting that matters", () => {
    const causes = [...new Set(runs[0].findings.map(causeOf))];
    const mended = runs
      .filter((_, variant) => outcomeOf(variant) === "mended")
      .map(({ set }) => Object.keys(set).join());
    const [cause, ...settings] = SOLUTIONS[file.id];
    expect(causes).toEqual([cause]);
    expect(mended).toEqual(settings);
    expect(CAUSES.en).toHaveProperty(cause);
    expectWordsFor(runs);
  });

  test("says why switching everything at once does not mend it", () => {
    const hasMinIsr = "min.insync.replicas" in file.knobs;
    expect(outcomeOf(runs.length - 1)).toBe(hasMinIsr ? "writes-failed" : "overdone");
  });

  test("has captions that hold in every replay", () => {
    for (const run of runs) expectCaptionsToHold(file, run);
  });
});

const untranslated = ({ timeline }) => timeline.filter(({ zh }) => zh === undefined).map(({ text }) => text);

test("the lesson on one record shows a follower's fetch as its acknowledgement", async () => {
  const [{ frames }] = await roundsOf(files.lessons.find(({ id }) => id === "one-record"));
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
  const [{ frames, stepEnds }] = await roundsOf(file);
  const scene = frames.findLast(({ time }) => time <= stepEnds[file.id === "one-record" ? 0 : file.question.after]);
  const state = await (await Sandbox.open({ name: file.id, text: formatDrill(turnOf(file)) })).state();
  expect(shape(state.frame.pictures[0])).toEqual(shape(scene.pictures[0]));
  expect(untranslated(state)).toEqual([]);
});

test.each(files.challenges)(
  "the challenge $id is met by its solution, and not by doing no harm",
  async ({ id, drill, idea, hint, rule }) => {
    expectQuotesToHold([idea, hint, rule], [drill]);
    const { steps, ...challenge } = drill;
    const play = async (played) => {
      const sandbox = await Sandbox.open({ name: id, text: JSON.stringify({ steps: played }), challenge });
      await sandbox.count();
      return sandbox;
    };
    const solved = await play(steps);
    const state = await solved.state();
    expect(state.ending.passed).toBe(true);
    expect(untranslated(state)).toEqual([]);
    expect((await replayDrill(parseDrill(solved.file(), id), 1)).passed).toBe(true);
    const harmless = await play([{ at: 0, join: "a" }, { at: 0, produce: 1 }, { at: 2000 }]);
    expect((await harmless.state()).ending.passed).toBe(false);
    await expect(play([{ at: 0, "wipe-disk": 1 }])).rejects.toThrow("does not allow the step wipe-disk");
    await expect(solved.configure("orders", "min.insync.replicas", "1")).rejects.toThrow("does not allow the step set");
  },
);

test("a lesson's answer changes with its drill, and scenes that do not match the drill are refused", async () => {
  const [log] = files.lessons;
  const longer = { ...log, drill: { ...log.drill, steps: [{ produce: 7 }, ...log.drill.steps.slice(1)] } };
  expect((await runLesson(longer, 0)).answer).toBe(9);
  expect(() => checkScenes({ ...log, scenes: log.scenes.slice(1) })).toThrow("its drill does produce, produce, wait");
});
