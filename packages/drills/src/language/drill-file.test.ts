import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { BadInputError } from "@tidemark/runtime";
import { BUILT_IN_FOLDER, builtInDrills, openDrill } from "../node/drill-files.ts";
import { formatDrill, parseDrill } from "./drill-file.ts";
import { drillJsonSchema } from "./schema.ts";
import { producerSettingsOf } from "./settings.ts";

const step = (line) => `steps:\n  - produce: 1\n  - ${line}\n`;
const head = (lines) => `${lines}\nsteps: [heal]\n`;

test.for([
  [step("kil: 1"), '3: Unknown step "kil". Did you mean "kill"?'],
  [step("kill: 4"), '3: "4" is not a node of this cluster. Choose from 1, 2, 3, controller.'],
  [step("kill: leadr"), '3: Unknown node "leadr". Did you mean "leader"?'],
  [step("kill"), "3: Wrong number of arguments for kill"],
  [step("cut: [leader, leader]"), "3: There is no link from leader to leader."],
  [step("slow-disk: [1, leader]"), '3: "leader" is not a delay.'],
  [step("produce: -1"), "3: produce cannot be -1. It must be a whole number from 1 to"],
  [step("produce: many"), '3: produce cannot be "many". It must be a number of records, or { count, await }.'],
  [step("produce: { cuont: 2 }"), '3: Unknown key "cuont". Did you mean "count"?'],
  [step("produce: { await: false }"), "3: count is missing."],
  [step("until:\n      leader: 2\n      irs: [1]"), '5: Unknown key "irs". Did you mean "isr"?'],
  [step("until: { isr: [1, 9] }"), "3: There is no broker 9."],
  [step("until: { leo: { 9: 1 } }"), "3: There is no broker 9."],
  [step("until: { partition: 1, leo: 1 }"), "3: There is no partition 1."],
  [step("until: {}"), "3: until needs a condition"],
  [
    step("until: { error: NOT_ENOUGH_REPLICA }"),
    '3: Unknown error "NOT_ENOUGH_REPLICA". Did you mean "NOT_ENOUGH_REPLICAS"?',
  ],
  [step("kill: 1\n    start: 1"), '4: A step has one name, so "start" needs a dash of its own'],
  [step("set: { acks: 1 }"), "3: acks belongs under producer."],
  [step("reassign: [1, 1]"), "3: The replicas cannot be [1, 1]."],
  [step('wait: "3"'), '3: wait cannot be "3". It must be a whole number from 0 to 3600000. Leave out the quotes.'],
  [step("kill:\u00A01"), "3: This line has a no-break space."],
  [step("commit: a"), "3: Member a has not joined the group"],
  [step("cut: [1, 2"), "This is not valid YAML"],
  [
    head("topic:\n  config:\n    min.insync.replica: 2"),
    '3: Unknown config "min.insync.replica". Did you mean "min.insync.replicas"?',
  ],
  [head("topic: { replicationFactor: 4 }"), "1: 4 replicas need as many brokers"],
  [head("topic: { name: ../x }"), '1: "../x" is not a legal topic name.'],
  [head("producer: { acks: 2 }"), '1: acks cannot be "2".'],
  [head("producer: { acks: 1, enable.idempotence: true }"), "1: enable.idempotence=true needs acks=all."],
  [head("expect: { lots: 1 }"), '1: Unknown key "lots". Did you mean "lost"?'],
  [head("expect: { lost: { min: 2, max: 1 } }"), "1: No number fits"],
  [head("brokers: 3\nbrokers: 4"), "2: This is not valid YAML"],
  ["step: []", '1: Unknown key "step". Did you mean "steps"?'],
  ["steps: &a [*a]", "1: Its aliases cannot be resolved"],
  ["steps: [heal]\nbrokers: 1\nbrokers: 2\n", "3: This is not valid YAML: Map keys must be unique."],
  ["", "1: A drill cannot be empty."],
])("%j is refused", ([text, message]) => {
  expect(() => parseDrill(text, "my.yaml")).toThrow(/^\d/.test(message) ? `my.yaml:${message}` : message);
});

test.for(["\r\n", "\r"])("a file with %j and a byte order mark gives the same drill", (lineBreak) => {
  const { text } = openDrill("unclean-election");
  expect(parseDrill(`\uFEFF${text.replaceAll("\n", lineBreak)}`, "x")).toEqual(parseDrill(text, "x"));
});

test("a damaged file is a drill or one line with its place, never a crash", () => {
  const { text } = openDrill("min-isr");
  const junk = fc.constantFrom(
    "",
    "null",
    "[]",
    "{}",
    "-",
    ":",
    "1e99",
    "[[1]]",
    "__proto__",
    "\n",
    "true",
    "*x",
    "0.5",
  );
  const words = text.split(/(\b)/);
  const property = fc.property(fc.nat(words.length - 1), junk, (at, word) => {
    try {
      parseDrill(words.with(at, word).join(""), "x");
    } catch (error) {
      expect(error).toBeInstanceOf(BadInputError);
      expect(error.message).toMatch(/^x:\d+: .+$/);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test("every built-in drill can be written out and read back, and has a lesson", () => {
  for (const drill of builtInDrills()) {
    expect(parseDrill(formatDrill(drill), "x")).toEqual(drill);
    expect(drill.lesson).toBeTruthy();
  }
});

test("the published JSON Schema is that of today's format", () => {
  const published = JSON.parse(readFileSync(`${BUILT_IN_FOLDER}/drill.schema.json`, "utf8"));
  expect(published, "Run: tidemark drill --schema > drills/drill.schema.json").toEqual(drillJsonSchema());
});

test("a second document is refused with its line, and a --- that begins or ends a file is none", () => {
  const drill = "steps: [produce: 1]\n";
  expect(() => parseDrill(`${drill}---\n${drill}`, "x")).toThrow("x:2: A second YAML document");
  expect(() => parseDrill(`${drill}...\nexpect: { lost: 0 }\n`, "x")).toThrow("x:3: A second YAML document");
  expect(parseDrill(`---\n${drill}---\n# The end.\n`, "x")).toEqual(parseDrill(drill, "x"));
});

test("more partitions than a cluster holds are refused before one is made", () => {
  const topics = Array.from({ length: 10 }, (_, index) => `  t${index}: { partitions: 1000 }\n`).join("");
  expect(() => parseDrill(`topics:\n${topics}  u:\nsteps: [produce: 1]`, "x")).toThrow("x:12: A cluster holds at most");
  const grown = `topics:\n${topics.replace("1000", "999")}  u:\nsteps: [add-partitions: 1]`;
  expect(() => parseDrill(grown, "x")).toThrow("x:13: A cluster holds at most");
});

test("the short default time-outs give way to a drill's own", () => {
  expect(producerSettingsOf({ producer: { "delivery.timeout.ms": 800 } })["request.timeout.ms"]).toBe("800");
  expect(producerSettingsOf({ producer: { "request.timeout.ms": 9000 } })["delivery.timeout.ms"]).toBe("9000");
});
