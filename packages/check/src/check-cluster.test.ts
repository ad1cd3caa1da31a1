import fc from "fast-check";
import { expect, test } from "vitest";
import { KafkaError } from "@tidemark/client";
import { checkCluster } from "./check-cluster.ts";
import { configsOf } from "./read-configs.ts";
import { renderCheck } from "./render-check.ts";

/** Each letter of `racks` is the rack of one broker, from broker 1 on. A "-" is a broker without a rack. */
const facts = (racks: string, topics, more = {}) => ({
  brokers: racks
    .split("")
    .map((rack, at) => ({ id: at + 1, host: "", port: 0, up: true, ...(rack !== "-" && { rack }) })),
  topics,
  moves: [],
  partialView: false,
  ...more,
});
const partition = (replicas: number[], index = 0, isr = replicas) => ({
  partition: index,
  leader: isr[0],
  leaderEpoch: 0,
  replicas,
  isr,
  offlineReplicas: [],
});
const topic = (name: string, minIsr: number, partitions, config = {}) => ({
  name,
  internal: false,
  partitions,
  configs: [{ "min.insync.replicas": `${minIsr}`, ...config }],
  inheritsUnclean: false,
});
const everywhere = (racks: string, minIsr: number) =>
  checkCluster(facts(racks, [topic("t", minIsr, [partition(racks.split("").map((_, at) => at + 1))])]));

test.for<[string, number, object | null, string[]]>([
  ["abc", 2, { writes: 1, data: 1 }, []],
  ["aaa", 2, { writes: 0, data: 0 }, ["single-rack"]],
  ["aab", 2, { writes: 0, data: 0 }, ["rack-stops-writes", "rack-acks-alone"]],
  ["aabb", 2, { writes: 1, data: 0 }, ["rack-acks-alone"]],
  ["aabb", 3, { writes: 0, data: 1 }, ["rack-stops-writes"]],
  ["aabbc", 3, { writes: 1, data: 1 }, []],
  ["ab", 2, { writes: 0, data: 1 }, ["no-spare-replica"]],
  ["ab-", 2, null, ["rack-unknown"]],
  ["---", 2, null, []],
])("replicas in the racks %s with min ISR %i survive %j, with the risks %j", ([racks, minIsr, survives, kinds]) => {
  const { passed, topics } = everywhere(racks, minIsr);
  expect(topics[0]).toMatchObject({ survivesRacks: survives, risks: kinds.map((kind) => ({ kind })) });
  expect(passed).toBe(kinds.length === 0);
});

test("the figures by rack are those that trying every set of racks gives", () => {
  const placed = fc.array(fc.constantFrom("a", "b", "c", "d"), { minLength: 1, maxLength: 7 });
  const check = fc.property(placed, fc.nat(6), (racks, less) => {
    const minIsr = Math.max(1, racks.length - less);
    const failures = Array.from({ length: 16 }, (_, bits) => "abcd".split("").filter((_name, at) => bits & (1 << at)));
    const taken = (failed: string[]) => racks.filter((rack) => failed.includes(rack)).length;
    const spare = (hurts) => Math.min(...failures.filter(hurts).map((failed) => failed.length)) - 1;
    expect(everywhere(racks.join(""), minIsr).topics[0]!.survivesRacks).toMatchObject({
      writes: spare((failed) => racks.length - taken(failed) < minIsr),
      data: spare((failed) => taken(failed) >= minIsr),
    });
  });
  fc.assert(check, { seed: 1 });
});

test("one badly placed partition is enough, and is named", () => {
  const { topics } = checkCluster(facts("aaabc", [topic("t", 2, [partition([1, 4, 5]), partition([1, 2, 3], 1)])]));
  expect(topics[0]!.risks).toMatchObject([{ kind: "single-rack", partitions: [1] }]);
});

test("stopping a broker or a rack is judged by the present ISRs", () => {
  const report = checkCluster(
    facts("aab", [
      topic("whole", 2, [partition([1, 2, 3])]),
      topic("short", 2, [partition([1, 2, 3], 0, [1, 3])]),
      topic("lonely", 1, [partition([1, 2], 0, [2])]),
      topic("unclean", 1, [partition([2, 3], 0, [2])], { "unclean.leader.election.enable": "true" }),
      { name: "secret", internal: false, partitions: [partition([3, 2])], why: "No ACL." },
    ]),
  );
  const none = { leadersMoved: 0, offline: [], uncleanElection: [], underMinIsr: [], unknown: [] };
  expect(report.brokers.map((broker) => broker.ifStopped)).toEqual([
    { ...none, leadersMoved: 2, underMinIsr: ["short-0"] },
    { ...none, offline: ["lonely-0"], uncleanElection: ["unclean-0"], unknown: ["secret-0"] },
    { ...none, leadersMoved: 1, underMinIsr: ["short-0"], unknown: ["secret-0"] },
  ]);
  expect(report.racks[0]).toMatchObject({ rack: "a", ifStopped: { underMinIsr: ["whole-0", "short-0"] } });
});

test("the check does not pass if a topic is unchecked or hidden", () => {
  const secret = { name: "secret", internal: false, partitions: [], why: "No ACL." };
  const report = checkCluster(facts("abc", [topic("t", 2, [partition([1, 2, 3])]), secret]));
  expect(report).toMatchObject({ passed: false, unchecked: [{ topic: "secret" }], topics: [{ risks: [] }] });
  expect(checkCluster(facts("abc", [], { partialView: true })).passed).toBe(false);
  const passes = (partialView) =>
    checkCluster(facts("abc", [topic("t", 2, [partition([1, 2, 3])])], { partialView })).passed;
  expect(passes(false)).toBe(true);
  expect(passes(true)).toBe(false);
});

test("of the internal topics, only the groups' offsets may have min ISR 1", () => {
  const passes = (name) =>
    checkCluster(facts("abc", [{ ...topic(name, 1, [partition([1, 2, 3])]), internal: true }])).passed;
  expect(passes("__consumer_offsets")).toBe(true);
  expect(passes("__transaction_state")).toBe(false);
});

const entry = (value, source = "broker") => ({ value, source });
const answer = (minIsr, unclean = "false", source?) => ({
  "min.insync.replicas": entry(minIsr, source),
  "unclean.leader.election.enable": entry(unclean, source),
});
const SILENT = new KafkaError("REQUEST_TIMED_OUT", "No answer.");

/** Checks a topic on brokers 1 to 3, given what each of the brokers says of it. */
function checkAnswers(...answers) {
  const described = { name: "t", internal: false, partitions: [partition([1, 2, 3])] };
  const all = answers.map((one, at) => ({ id: at + 1, own: {}, topics: one === SILENT ? one : new Map([["t", one]]) }));
  return checkCluster(facts("-".repeat(answers.length), [{ ...described, ...configsOf(described, all) }]));
}

test.for<[string[], string[], object]>([
  [["2", "2", "2"], [], { writes: 1, data: 1 }],
  [["2", "2", "1"], ["min-isr-one"], { writes: 1, data: 0 }],
  [["1", "2", "2"], ["min-isr-one"], { writes: 1, data: 0 }],
  [["2", "3", "2"], ["no-spare-replica"], { writes: 0, data: 1 }],
  [["3", "2", "1"], ["min-isr-one", "no-spare-replica"], { writes: 0, data: 0 }],
  [["2", "2", "2", "1"], [], { writes: 1, data: 1 }],
])("with brokers at min ISR %j, a topic on the first three has the risks %j", ([minIsrs, kinds, survives]) => {
  const { topics } = checkAnswers(...minIsrs.map((one) => answer(one)));
  expect(topics).toMatchObject([{ survives, risks: kinds.map((kind) => ({ kind })) }]);
});

test("any broker's default for unclean elections counts, and a topic without its own gets a caveat", () => {
  const [safe, own] = [answer("2"), answer("2", "false", "topic")];
  expect(checkAnswers(safe, safe, safe, answer("2", "TRUE")).topics[0]!.risks).toMatchObject([
    { kind: "unclean-election" },
  ]);
  expect(renderCheck(checkAnswers(safe, safe, safe))).toContain("A dedicated controller goes by its own default");
  expect(checkAnswers(own, own, SILENT)).toMatchObject({ passed: true, caveats: [] });
});

test.for([
  [{ "min.insync.replicas": entry("2") }, "Broker 3 did not return its unclean.leader.election.enable."],
  [answer(null), "Broker 3 did not return its min.insync.replicas."],
  [answer("2", "maybe"), "Broker 3 did not return its unclean.leader.election.enable."],
  [undefined, "Broker 3 did not return its min.insync.replicas."],
  [SILENT, "Broker 3 did not say what its defaults are. No answer."],
])("a topic is unchecked if a broker gives no usable value: %$", ([third, why]) => {
  expect(checkAnswers(answer("2"), answer("2"), third)).toMatchObject({
    passed: false,
    topics: [],
    unchecked: [{ why }],
  });
});

test("5,000 topics fit on one page of text, and each keeps its entry in the report", () => {
  const places = [[1, 3, 4], [1, 2, 3], [2, 1, 4]]; // prettier-ignore
  const topics = Array.from({ length: 5000 }, (_, at) =>
    topic(
      `t${at}`,
      1 + (at % 2),
      Array.from({ length: 1 + Number(at % 7 === 0) }, (_one, index) => partition(places[at % 3]!, index)),
    ),
  );
  const report = checkCluster(facts("aabc", topics));
  expect(report.topics).toHaveLength(5000);
  expect(renderCheck(report).split("\n").length).toBeLessThan(50);
});
