import { expect, test } from "vitest";
import { partitionForKey } from "@tidemark/client";
import { repeatingKeys } from "../../load/record-format.ts";
import { clientOf } from "./advice.ts";
import { committedUnfinished, owesWrite, stalledSince } from "../aim.ts";
import { groupCauses, judgeApp } from "./app-verdict.ts";

/**
 * Makes the history of an app that reads one partition. `seen` has, for each input, the times of its outputs
 * in the topic "out", or such lists by topic. `commits` are pairs of an offset and a time.
 */
function history(
  seen,
  { commits = [[seen.length, 9000]], copies = 1, spec = {}, keys = [], kinds = [], told = [], ...more } = {},
) {
  const inputs = seen.map((own, offset) => {
    const lists = Object.entries(Array.isArray(own) ? { out: own } : own).filter(([, times]) => times.length > 0);
    const outputs = lists.map(([place, times]) => [
      place,
      times.map((seenAt) => ({ seenAt, stream: 0, position: seenAt })),
    ]);
    return {
      token: `t${offset}`,
      partition: 0,
      offset,
      key: keys[offset],
      kind: kinds[offset] ?? 0,
      sentAt: 1900,
      seenAt: 2000,
      copies,
      outputs: new Map(outputs),
    };
  });
  const answers = told.map((one) => ({
    topic: "out",
    partition: 0,
    node: 2,
    time: 2200,
    acks: -1,
    error: null,
    ...one,
  }));
  return {
    spec: { reads: "in", writes: "out", ...spec },
    inputs,
    commits: commits.map(([offset, time]) => ({ partition: 0, offset, time })),
    startedAt: 0,
    group: "g",
    sideInputs: [],
    interruptions: [],
    answers: new Map([["t1", answers]]),
    events: [],
    failures: [],
    ...more,
  };
}

const judge = (seen, facts?, client?) => judgeApp(history(seen, facts), client);
const interrupted = (how, time, until = time) => ({ interruptions: [{ instance: "billing", how, time, until }] });
const event = (kind, time, more = {}) => ({ events: [{ kind, group: "g", time, ...more }] });
// prettier-ignore
const COMMITS = { commits: [[1, 2500], [2, 3200]] };
const REFUSED = { error: "INVALID_RECORD" };
const BATCH = { topic: "out", partition: 0, producerId: 7, baseSequence: 1 };

test("a miss tells when the offset was committed, when the app was killed, and what to change", () => {
  const [run] = judge([[2100], []], { ...COMMITS, ...interrupted("killed", 3400) }, "kafkajs").missedRuns;
  expect(run.offset).toBe(1);
  expect(run.why).toBe(
    "Its offset was committed at 3.2 s; its output in out had not been written when billing was killed at 3.4 s.",
  );
  expect(run.advice).toMatch(/^Commit an offset only once .* With kafkajs, await producer.send/);
});

test.for([
  [{ kind: "committed-anyway" }, { ...COMMITS, ...interrupted("killed", 3000) }],
  [{ kind: "no-commit-to-resume" }, interrupted("killed", 3000)],
  [{ kind: "passed-over" }, COMMITS],
  [
    { kind: "committed-early", during: "shutdown" },
    { ...COMMITS, ...interrupted("stopped", 3000, 3500) },
  ],
  [
    { kind: "committed-early", during: "rebalance" },
    { ...COMMITS, ...interrupted("killed", 3400), ...event("group-rebalancing", 3000) },
  ],
  [
    { kind: "write-refused", ...REFUSED },
    { ...COMMITS, ...interrupted("killed", 3400), told: [REFUSED] },
  ],
  [{ kind: "write-refused" }, { ...COMMITS, ...interrupted("stopped", 3000, 3500), told: [REFUSED] }],
  [{ during: "shutdown" }, { ...COMMITS, ...interrupted("stopped", 3000, 3500), told: [REFUSED, REFUSED] }],
  [{ kind: "output-lost", acks: 1 }, { told: [{ acks: 1 }] }],
  [{ kind: "output-aborted" }, { told: [{ isTransactional: true }] }],
  [{ kind: "output-aborted" }, event("transaction-changed", 2300, { state: "PrepareAbort", node: 1 })],
  [{ kind: "dropped-as-duplicate" }, { told: [BATCH], ...event("duplicate-dropped", 2200, BATCH) }],
  [{ kind: "output-lost" }, { told: [BATCH], ...event("duplicate-dropped", 2200, { ...BATCH, baseSequence: 0 }) }],
])("a miss is %j", ([cause, facts]) => {
  expect(judge([[2100], []], facts).missedRuns).toMatchObject([{ cause }]);
});

const [OWN, OTHER] = [0, 1].map((partition) => ({ topic: "in", partition }));
const moved = (time, given, taken, member = "a") => ({
  kind: "member-assigned",
  group: "g",
  member,
  time,
  given,
  taken,
});
const OUT_OF_RANGE = { kind: "offset-out-of-range", ...OWN, time: 2500, offset: 0, logStartOffset: 1, leo: 2 };

test.for([
  ["dropped-in-rebalance", [moved(0, [OWN, OTHER], []), moved(2500, [], [OTHER])], [3000]],
  ["passed-over", [moved(0, [OWN, OTHER], []), moved(2500, [], [OTHER])], [2400]],
  ["passed-over", [moved(0, [OWN, OTHER], []), moved(2500, [], [OWN])], [3000]],
  ["passed-over", [moved(0, [OWN], []), moved(2500, [], [OTHER], "b")], [3000]],
  ["offset-reset", [OUT_OF_RANGE], [3000]],
  ["passed-over", [{ ...OUT_OF_RANGE, leo: 3 }], [3000]],
])("a miss between two handled records is %s (%#)", ([kind, events, next]) => {
  expect(judge([[2100], [], next], { events }).missedRuns).toMatchObject([{ offset: 1, cause: { kind } }]);
});

test.for([
  ["not-committed", interrupted("killed", 4000)],
  ["taken-over", { ...interrupted("paused", 4000, 8000), ...event("group-settled", 5000) }],
  ["taken-over", { ...interrupted("paused", 100, 2100), ...event("group-settled", 1000) }],
  ["rebalanced", event("group-settled", 5000)],
  ["commit-refused", event("request-failed", 3100, { request: "OffsetCommit" })],
  ["resent", event("action", 2900, { action: "drop-acks" })],
  ["resent", event("request-failed", 2900, { request: "Produce", topics: ["out"], carriedOut: true })],
  ["resent", event("action", 2900, { action: "release" })],
  ["write-repeated", event("request-failed", 3100, { request: "Produce", topics: ["audit"] })],
  ["unknown", { ...interrupted("killed", 4000), commits: [[1, 3500]] }],
])("a repeat is %s", ([kind, facts]) => {
  expect(judge([[3000, 6000]], facts).repeatedRuns).toMatchObject([{ cause: { kind } }]);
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
  expect(judge([[1, 2], [3, 4], [5], [6, 7, 8]], { spec: { outputs: "auto" } })).toMatchObject(counts); // prettier-ignore
});

test("a surplus in one destination does not make up for a lack in another", () => {
  const verdict = judge([{ out: [1], audit: [1] }, { out: [2, 3] }], { spec: { writes: ["out", "audit"] } });
  expect(verdict.missedRuns).toMatchObject([{ offset: 1, cause: { destination: "audit" } }]);
  expect(verdict.repeatedRuns).toMatchObject([{ offset: 1, cause: { destination: "out" } }]);
});

const STORE = { spec: { writes: undefined, outputs: "psql" }, ...COMMITS };
const reset = (time, tokens = []) => ({ to: "DB", how: "reset", time, until: time, tokens });

test.for([
  ["error-ignored", { failures: [reset(2400)] }],
  ["error-ignored", { failures: [reset(2400, ["t1"])], ...interrupted("stopped", 3000, 3500) }],
  ["committed-early", { failures: [reset(2400, ["t0"])], ...interrupted("killed", 3400) }],
  ["committed-early", { failures: [reset(1800), reset(3300)], ...interrupted("exited", 3400) }],
  ["committed-anyway", { failures: [reset(2400)], ...interrupted("exited", 2600) }],
])("a row that never came is %s", ([kind, facts]) => {
  expect(judge([{ "stored rows": [2100] }, {}], { ...STORE, ...facts }).missedRuns).toMatchObject([
    { cause: { kind } },
  ]);
});

test.for([
  ["landed-late", "release"],
  ["retried", "heal"],
])("a row that comes twice after a hold and a kill is %s", ([kind, action]) => {
  const events = [
    { kind: "message-held", time: 2000 },
    { kind: "action", action, time: 7000 },
  ];
  const facts = { ...STORE, commits: [[1, 9000]], events, ...interrupted("killed", 2500) };
  const [{ cause }] = judge([{ "stored rows": [6000, 7100] }], facts).repeatedRuns;
  expect(cause.kind).toBe(kind);
});

test("a call that was dropped for another record's Idempotency-Key is missed", () => {
  const facts = { spec: { writes: undefined, calls: "A" }, droppedCalls: new Map([["calls to A", new Set(["t1"])]]) };
  expect(judge([{ "calls to A": [1] }, {}], facts).missedRuns).toMatchObject([{ cause: { kind: "key-reused" } }]);
});

test("a commit says nothing of a row until the store has been read after it", () => {
  const readAt = (time) => judge([{ "stored rows": [2100] }, {}], { ...STORE, readAt: time });
  expect(readAt(3100)).toMatchObject({ missed: 0, unjudged: 1 });
  expect(readAt(3200)).toMatchObject({ missed: 1, unjudged: 0 });
});

test("each kind of input has its own number of outputs, which may be none, unless an input of that kind was dead-lettered", () => {
  const seen = [{ out: [1, 1] }, { side: [1] }, { dead: [1] }, {}, { side: [2] }, {}];
  const verdict = judge(seen, { kinds: [0, 1, 2, 0, 1, 2], spec: { outputs: "auto", deadLetter: "dead" } });
  expect(verdict.destinations).toEqual({ out: [2, 0, 1] });
  expect(verdict.missedRuns.map(({ offset }) => offset)).toEqual([3, 5]);
  expect(verdict.otherTopics).toMatchObject([{ topic: "side", fewest: 1, outputs: [0, 1, 0] }]);
});

test("a dead letter is no miss and no repeat, but only in a topic that is declared", () => {
  const seen = [{ out: [1] }, { dead: [2] }, { out: [3], dead: [3] }];
  expect(judge(seen, { spec: { deadLetter: "dead" } })).toMatchObject({ missed: 0, handledTwice: 0, deadLettered: 2 });
  const [run] = judge(seen).missedRuns;
  expect(run.cause).toMatchObject({ kind: "undeclared-topic", topic: "dead" });
  expect(run.why).toMatch(/dead, which --dead-letter does not name/);
});

test("a topic that gets every record is reported, and not taken for a dead-letter topic", () => {
  const both = { out: [1], audit: [1], "app-store-changelog": [1], metrics: [1] };
  const verdict = judge([both, { audit: [2, 3] }], { spec: { ignore: "metrics" } });
  expect(verdict.otherTopics).toEqual([{ topic: "audit", fewest: 1, most: 2, outputs: null, isRead: false }]);
  expect(verdict.missedRuns[0].cause.kind).toBe("passed-over");
});

test("a record that waits in a topic which the app reads is missed only once the app has passed it there too", () => {
  const upTo = (offset) => ({ sideInputs: [{ topic: "retry", committed: new Map([[0, offset]]) }] });
  expect(judge([[1], { retry: [5] }], upTo(5))).toMatchObject({ missed: 0, unjudged: 1 });
  expect(judge([[1], { retry: [5] }], upTo(6))).toMatchObject({ missed: 1, unjudged: 0 });
});

test("only a record's first output can be out of order, and with keys only against its own key", () => {
  expect(judge([[3, 9], [1], [4]]).outOfOrder).toBe(1);
  expect(judge([[3], [1], [4]], { keys: ["a", "b", "a"] }).outOfOrder).toBe(0);
  expect(judge([[4], [1], [3]], { keys: ["a", "b", "a"] }).disorderedRuns).toMatchObject([{ offset: 2 }]);
});

test("a dead letter that gets its output later is not out of order", () => {
  expect(judge([{ dead: [1], out: [5] }, [2]], { spec: { deadLetter: "dead" } }).outOfOrder).toBe(0);
});

test("keys that repeat reach every partition, whatever their template", () => {
  for (const template of [undefined, "customer-{id}", '{"id":"{id}"}']) {
    expect(repeatingKeys(3, template).map((key) => partitionForKey(key, 3))).toEqual([0, 1, 2, 0, 1, 2]);
  }
});

test("equal causes are told once, the commonest first", () => {
  const commits = [[1, 2100], [2, 2500], [3, 2600], [4, 2700]]; // prettier-ignore
  const { missedRuns } = judge([[1], [], [], []], { commits, told: [REFUSED], ...interrupted("killed", 3000) });
  expect(groupCauses(missedRuns).map(({ runs, count }) => [runs[0].cause.kind, count])).toEqual([
    ["committed-early", 2],
    ["write-refused", 1],
  ]);
});

test("aim strikes at a process that has committed past a write which is not yet acknowledged", () => {
  const owes = (told) => owesWrite(history([[1], []], { told }), history([[1], []]).inputs[1]);
  expect(committedUnfinished(history([[1], []], COMMITS), 3000)).toMatchObject([{ offset: 1 }]);
  expect(committedUnfinished(history([[1], []], COMMITS), 3300)).toEqual([]);
  expect(owes([REFUSED])).toBe(true);
  expect(owes([{ isTransactional: true }])).toBe(true);
  expect(owes([{ acks: 1 }])).toBe(false);
});

test("a partition is stalled from its last output on, and only while a record waits", () => {
  expect(stalledSince(history([[2500], []], { commits: [[1, 2600]] }))).toBe(2500);
  expect(stalledSince(history([[2500]]))).toBe(Infinity);
});

test("a client is named only where there is no doubt", () => {
  const seen = (...names) => names.map((software) => ({ kind: "request-seen", software, clientId: "billing" }));
  expect(clientOf(seen("confluent-kafka-python"), "range")).toBe("librdkafka");
  expect(clientOf(seen("apache-kafka-java"), "stream")).toBe("Kafka Streams");
  expect(clientOf(seen(""), "RoundRobinAssigner")).toBe("kafkajs");
  expect(clientOf(seen("kgo", "sarama"), "range")).toBeUndefined();
  expect(clientOf(seen(""), "range")).toBeUndefined();
});
