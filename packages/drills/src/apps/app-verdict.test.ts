import { expect, test } from "vitest";
import { guaranteeOf, habitsOf, meets } from "../grade/grade.ts";
import { judgeApp } from "./app-verdict.ts";

/** One partition. `seen` has, for each input, the times of its outputs. */
function judge(seen, { commits = [[seen.length, 9000]], copies = 1, outputs = 1, ...more } = {}) {
  const inputs = seen.map((times, offset) => ({
    token: `t${offset}`,
    partition: 0,
    offset,
    seenAt: 2000,
    copies,
    outputs: times.map((seenAt) => ({ token: `t${offset}`, seenAt, stream: 0 })),
  }));
  return judgeApp({
    spec: { outputs },
    inputs,
    outputs: inputs.flatMap((input) => input.outputs).sort((a, b) => a.seenAt - b.seenAt),
    commits: commits.map(([offset, time]) => ({ partition: 0, offset, time })),
    startedAt: 0,
    group: "g",
    writes: "out",
    interruptions: [],
    appended: new Map(),
    events: [],
    ...more,
  });
}

const befell = (how, time, until = time) => ({ interruptions: [{ instance: "billing", how, time, until }] });
const settled = (time) => ({ events: [{ kind: "group-settled", group: "g", time }] });
// prettier-ignore
const COMMITS = { commits: [[1, 2500], [2, 3200]] };

test("a miss tells when the offset was committed, and when the app was killed", () => {
  expect(judge([[2100], []], { ...COMMITS, ...befell("killed", 3400) }).missedRuns).toMatchObject([
    {
      offset: 1,
      why: "Its offset was committed at 3.2 s; its output had not been written when billing was killed at 3.4 s.",
    },
  ]);
});

test.for([
  ["committed-anyway", { ...COMMITS, ...befell("killed", 3000) }],
  ["no-commit-to-resume", befell("killed", 3000)],
  ["passed-over", COMMITS],
  ["output-lost", { appended: new Map([["t1", { broker: 2, isTransactional: false }]]) }],
  ["output-aborted", { appended: new Map([["t1", { broker: 2, isTransactional: true }]]) }],
])("a miss is %s", ([kind, story]) => {
  expect(judge([[2100], []], story).missedRuns).toMatchObject([{ cause: { kind } }]);
});

test.for([
  ["not-committed", befell("killed", 4000)],
  ["taken-over", { ...befell("paused", 4000, 8000), ...settled(5000) }],
  ["rebalanced", settled(5000)],
  ["resent", { events: [{ kind: "action", action: "drop-acks", time: 2900 }] }],
  ["unknown", { ...befell("killed", 4000), commits: [[1, 3500]] }],
])("a repeat is %s", ([kind, story]) => {
  expect(judge([[3000, 6000]], story).repeatedRuns).toMatchObject([{ cause: { kind } }]);
});

test("what the cluster doubled or no longer holds is not the app's fault", () => {
  expect(judge([[3000, 3001]], { copies: 2 })).toMatchObject({ handled: 1, handledTwice: 0 });
  expect(judge([[], [3000]], { stored: new Set(["t1"]) })).toMatchObject({ handled: 1, missed: 0, unjudged: 0 });
});

test("a record that the app has not reached is neither handled nor missed", () => {
  expect(judge([[3000], []], { commits: [[1, 3100]] })).toMatchObject({ handled: 1, missed: 0, unjudged: 1 });
});

test("with several outputs for an input, too few are a miss and too many a repeat", () => {
  const counts = { outputsPerInput: 2, handled: 3, missed: 1, handledTwice: 1 };
  expect(judge([[1, 2], [3, 4], [5], [6, 7, 8]], { outputs: "auto" })).toMatchObject(counts); // prettier-ignore
});

test("only a record's first output can be out of order", () => {
  expect(judge([[3, 9], [1], [4]]).outOfOrder).toBe(1);
});

const drill = (missed, handledTwice, tried = true) => ({ tried, apps: { a: { missed, handledTwice } } });

test.for([
  ["exactly-once", [drill(0, 0)]],
  ["at-least-once", [drill(0, 0), drill(0, 1)]],
  ["at-most-once", [drill(1, 0)]],
  ["none", [drill(1, 0), drill(0, 1), drill(0, 0, false)]],
  [null, [drill(0, 1), drill(0, 0, false)]],
  [null, [drill(0, 1), drill(1, 0, false)]],
])("the guarantee is %s", ([guarantee, drills]) => {
  expect(guaranteeOf(drills)).toBe(guarantee);
});

test("neither one-sided guarantee meets the other, and no grade meets nothing", () => {
  const met = (expected) =>
    ["exactly-once", "at-least-once", "at-most-once", "none", null].filter((one) => meets(one, expected));
  expect(met("at-least-once")).toEqual(["exactly-once", "at-least-once"]);
  expect(met("at-most-once")).toEqual(["exactly-once", "at-most-once"]);
  expect(met("none")).toHaveLength(4);
});

test("a service that fell behind without any fault gets fewer records", () => {
  const rate = (outputDelayMs) =>
    habitsOf({ inputs: 30, outputsPerInput: 1, outputDelayMs, commitDelayMs: 0 }).perSecond;
  expect([300, 4000, 60_000].map(rate)).toEqual([5, 2, 1]);
});
