import { expect, test } from "vitest";
import { checkDrill, formatDrill, parseDrill } from "@tidemark/drills";
import { roundsOf, topicOf } from "./failure-steps.ts";
import { allFailures, chosenFailures, defaultFailures, killsBroker, nameOf, parseFailure, PARTS } from "./failures.ts";
import { chainOf, splitIntoDrills, faultlessDrill } from "./grade-drills.ts";
import { guaranteeOf } from "./guarantee.ts";
import { profileOf, problemWithoutFaults, defaultProfile } from "./service-profile.ts";

const PLAIN = { run: "python3 billing.py", reads: "in", writes: ["out"], values: ['{"id":"{id}"}'] };
const PRINTING = { ...PLAIN, writes: [], prints: true };
const RICH = { ...PLAIN, writes: ["out", "audit"], deadLetter: ["dead"], ignore: ["metrics"], ordered: true };
const SINK = { ...PLAIN, writes: [], outputs: ["psql"], depends: ["DB=db:5432"], calls: ["API"], deadLetter: ["dead"] };
const MIXED = { ...SINK, ...RICH, values: ["{id}", "{uuid}"], headers: ["a={n}"], inputs: "cat", reset: "true" };
const defaults = (service) => defaultFailures(service, defaultProfile(service));

test("the default set has every part of a failure, and each fault on writes for each topic", () => {
  const failures = defaults(MIXED);
  for (const [part, names] of Object.entries(PARTS)) {
    expect(failures.map((failure) => failure[part])).toEqual(expect.arrayContaining(Object.keys(names)));
  }
  const onTopic = (topic) => failures.filter((one) => one.write && one.on === topic).map(({ write }) => write);
  expect(onTopic("audit")).toEqual(onTopic(undefined));
  const lacking = (target) => onTopic("audit").filter((write) => !onTopic(target).includes(write));
  expect(lacking("API")).toEqual(["write-lost"]);
  expect(lacking("DB")).toEqual(["write-lost", "write-timed-out"]);
});

test("a single fault on a dependency is tried on each message of a save, or on the first and the last of a long one", () => {
  const rounds = (messages) =>
    roundsOf({ write: "write-unanswered" }, { ...defaultProfile(SINK), dependencies: [{ name: "DB", messages }] });
  expect(rounds(3)).toEqual([0, 1, 2]);
  expect(rounds(30)).toEqual([0, 21, 22, 23, 24, 25, 26, 27, 28, 29]);
});

test.for([PLAIN, PRINTING, RICH, SINK, MIXED])("the drills of a grade are ordinary files: $writes", (service) => {
  const alone = defaults(service).map((failure) => chainOf(service, defaultProfile(service), [failure]).drill);
  for (const drill of [faultlessDrill(service), ...alone]) expect(parseDrill(formatDrill(drill), "x")).toEqual(drill);
});

test("every combination has a name of its own, by which --only finds it", () => {
  const [profile, failures] = [defaultProfile(MIXED), allFailures(MIXED, defaultProfile(MIXED))];
  expect(new Set(failures.map(nameOf)).size).toBe(failures.length);
  for (const failure of failures.filter((_, index) => index % 17 === 0)) {
    expect(chosenFailures([parseFailure(nameOf(failure))], MIXED, profile)).toContainEqual(failure);
  }
  expect(nameOf(parseFailure(" Kill + WRITE-HELD "))).toBe("crash-before-write");
});

test.for([
  ["sigtrem", 'Did you mean "sigterm"?'],
  ["kill+sigterm", "cannot be tried"],
  ["commit-late", "commit-late needs kill"],
  ["write-held@typo", "cannot be caused"],
  ["fallback-held", "--dead-letter"],
])("--only %s is refused", ([name, message]) => {
  expect(() => chosenFailures([parseFailure(name)], PLAIN, defaultProfile(PLAIN))).toThrow(message);
});

test.for([1, 7])(
  "split into %i drills, each failure runs once, a drill hits one topic, and a dead broker comes last",
  (count) => {
    const [profile, failures] = [
      defaultProfile(RICH),
      allFailures(RICH, defaultProfile(RICH)).filter((_, at) => at % 11 === 0),
    ];
    const lists = splitIntoDrills(failures, profile, count);
    expect(lists.flat().map(nameOf).sort()).toEqual(failures.map(nameOf).sort());
    for (const list of lists) {
      expect(new Set(list.flatMap((one) => topicOf(one, profile) ?? [])).size).toBeLessThanOrEqual(1);
      expect(list.slice(0, -1).filter(killsBroker)).toEqual([]);
      expect(() => checkDrill(chainOf(RICH, profile, list).drill)).not.toThrow();
    }
  },
);

const drill = (missed, handledTwice) => ({ apps: { a: { missed, handledTwice } } });

test.for([
  ["exactly-once", [drill(0, 0)], true],
  ["at-least-once", [drill(0, 0), drill(0, 1)], true],
  ["at-most-once", [drill(1, 0)], true],
  ["none", [drill(1, 0), drill(0, 1)], false],
  [null, [drill(0, 1)], false],
  [null, [drill(1, 0)], false],
])("the guarantee is %s", ([guarantee, drills, isComplete]) => {
  expect(guaranteeOf(drills, isComplete)).toBe(guarantee);
});

const SHOWN = { destinations: { out: 2 }, otherTopics: [], outputDelayMs: 300, commitDelayMs: 0 };

test("a slow service gets fewer records, and more time before it counts as stalled", () => {
  const profile = (outputDelayMs) => profileOf(PLAIN, { ...SHOWN, outputDelayMs });
  expect(profile(0)).toMatchObject({ perSecond: 3, backlog: 60, restartAfterMs: 9000 });
  expect(profile(30_000)).toMatchObject({ perSecond: 1, backlog: 15, restartAfterMs: 60_000 });
});

test("a service is not restarted before the commit that would show a skipped record", () => {
  expect(profileOf(PLAIN, { ...SHOWN, commitDelayMs: 30_000 }).restartAfterMs).toBeGreaterThan(30_000);
  expect(profileOf(PLAIN, { ...SHOWN, inputs: 100 }, true).tail).toBeGreaterThan(100);
});

test("a topic that got every input is judged too, and one that the service reads is a fallback", () => {
  const otherTopics = [
    { topic: "audit", fewest: 1, most: 1, isRead: false },
    { topic: "retry", fewest: 0, most: 0, isRead: true },
    { topic: "samples", fewest: 0, most: 1, isRead: false },
  ];
  expect(profileOf(PLAIN, { ...SHOWN, otherTopics })).toMatchObject({
    writes: ["out", "audit"],
    outputs: { out: 2, audit: 1 },
    retryTopics: ["retry"],
  });
});

test("without faults, a record that got no output stops the grade, unless its write failed", () => {
  const app = { ...SHOWN, inputs: 9, outputsPerInput: 1, deadLettered: 0, missedRuns: [], repeatedRuns: [] };
  const missing = (kind) => problemWithoutFaults({ ...app, missedRuns: [{ count: 1, cause: { kind } }] });
  expect(missing("passed-over")).toMatch(/1 got fewer/);
  expect(missing("dropped-as-duplicate")).toBeUndefined();
  expect(missing("key-reused")).toBeUndefined();
  expect(problemWithoutFaults({ ...app, deadLettered: 9 })).toMatch(/every record was dead-lettered/);
});
