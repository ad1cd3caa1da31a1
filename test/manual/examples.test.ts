// A program that follows the manual keeps working. These tests hold that promise by running the manual's own examples.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { parse as parseProperties } from "dot-properties";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parse as parseYaml } from "yaml";
import { COMMANDS } from "@tidemark/cli/node";
import { isLoginConfig } from "@tidemark/client/node";
import { drillJsonSchema, parseDrill, unmetExpectations } from "@tidemark/drills";
import { allConfigs, checkSettings, filterSettings } from "@tidemark/metadata";
import { runDrill, startCluster } from "../../dist/library.js";
import { CLI, inProcess, launch, scratchFolder, up } from "../support/command.ts";
import { checkMention, checkShell, commandNamed, isFlag } from "./examples/command-lines.ts";
import { fits, jsonTablesIn, objectsAllowedBy, objectsIn, shapeOf } from "./examples/json-keys.ts";
import { BLOCKS, commandsIn, examplesIn, INLINE, PAGES, ROOT, type Example } from "./examples/pages.ts";
import { checkProgram, isLibraryName } from "./examples/programs.ts";

/** The manual's sentences name these flags of other programs. */
const OTHER_FLAGS = ["--bug", "--kills", "--override", "--quick", "--auto-compaction-retention"];

/** Nothing that runs here gives these names, so a list of keys that has one of them is not checked. */
const NOT_SEEN_HERE = {
  unchecked: "needs a Kafka that hides a topic's configs",
  divergedAt: "needs an unclean election under a consumer",
  guarantee: "needs a grade, which test/programs/grades runs",
  timeoutMs: "is an option of until()",
};

let cluster;
beforeAll(async () => {
  cluster = await startCluster({ brokers: 1 });
  for (const topic of ["orders", "invoices"]) await cluster.createTopic(topic);
});
afterAll(() => cluster.close());

async function checkYaml(code: string): Promise<void> {
  const { rule_files: prometheusRules } = parseYaml(code);
  if (prometheusRules) return expect(prometheusRules.filter((file) => !existsSync(new URL(file, ROOT)))).toEqual([]);
  const drill = parseDrill(code, "example.yaml");
  // Apps are real programs, which cannot reach a simulated cluster.
  if (drill.apps) return;
  const report = await runDrill(drill, { simulate: true });
  expect([...report.problems, ...unmetExpectations(report)].join(" ")).toBe("");
}

const CHECKS = {
  js: (code) => checkProgram(code, cluster),
  ts: (code) => checkProgram(code, cluster),
  yaml: checkYaml,
  sh: checkShell,
  // A transcript's commands follow a "$". The rest of it is output, or a drawing.
  text: (code) => checkShell(code.match(/(?<=^\$ )(.*\\\n)*.*/gm)?.join("\n") ?? ""),
  json: JSON.parse,
  properties: (code) =>
    checkSettings(
      allConfigs,
      filterSettings(parseProperties(code), (name) => !isLoginConfig(name)),
    ),
};

async function checkBlock({ language, code }: Example): Promise<void> {
  expect(Object.keys(CHECKS), "a language that this test knows").toContain(language);
  await CHECKS[language](code);
}

/** Finds examples, and fails if there are none, so that a change in the manual's style cannot turn a check off. */
function found<T>(examples: T[]): T[] {
  expect(examples).not.toEqual([]);
  return examples;
}

const labelled = (examples: Example[]) => examples.map(({ where, code }) => `${where}: ${code}`);

test.for(found(BLOCKS).map((block) => [block.where, block]))("the example at %s works", ([, block]) =>
  checkBlock(block),
);

test("the parser takes every command that a sentence shows", async () => {
  const isMention = ({ code }) => code.startsWith("tidemark ") || commandNamed(/^([a-z-]+) --/.exec(code)?.[1]);
  for (const { where, code } of found(INLINE.filter(isMention))) {
    await expect.soft(checkMention(code), `${where}: ${code}`).resolves.toBeUndefined();
  }
});

test("the parser takes every example in the help", async () => {
  for (const [words] of found(COMMANDS.flatMap(({ examples = [] }) => examples))) await checkShell(`tidemark ${words}`);
  expect((await inProcess("drill", "--help")).stdout).toContain("tidemark drill unclean-election");
});

test("some command has every flag that a sentence shows", () => {
  const flags = found(INLINE.filter(({ code }) => /^--[a-z]/.test(code)));
  const isKnown = (flag) => isFlag(flag) || OTHER_FLAGS.includes(flag);
  expect(labelled(flags.filter(({ code }) => !isKnown(code.split(/[ =]/)[0])))).toEqual([]);
});

test("the controller or a broker serves every route that a sentence shows", async () => {
  const { controller, brokers } = cluster.status();
  const isServed = async (path) => {
    const answers = await Promise.all([controller.url, brokers[0].metrics].map((url) => fetch(new URL(path, url))));
    return answers.some(({ ok }) => ok);
  };
  const routes = INLINE.filter(({ code }) => /^(GET )?(?!\/(bin|dev|etc|proc|tmp)\b)(\/\w+)+$/.test(code));
  for (const { where, code } of found(routes)) expect(await isServed(code.replace("GET ", "")), where).toBe(true);
  expect(await isServed("/healthz")).toBe(false);
});

/** Runs the README's session as it is written, except that `up` gets free ports and racks. */
async function runSession() {
  const isSession = ({ page, code }) => page === "README.md" && /^tidemark up\b[^]*^tidemark kill\b/m.test(code);
  const [[, , ...upArguments]] = commandsIn(found(BLOCKS.filter(isSession))[0].code);
  const cwd = scratchFolder();
  const dir = join(cwd, ".tidemark");
  const { status } = await up(dir, ...upArguments, "--port", 0, "--racks", "east,west,north");
  const rest = BLOCKS.find(isSession).code.replace(/^tidemark up\b.*/m, "");
  const script = `tidemark() { "${process.execPath}" "${CLI}" "$@"; }\n${rest}`;
  const { stdout } = await promisify(execFile)("sh", ["-e", "-c", script], { cwd });
  return { dir, status, stdout };
}

const printedJson = async (words: string, input = "") =>
  JSON.parse((await launch([...words.split(" "), "--json"], input).ended).stdout);

/** Collects JSON from the session's cluster, and from a topic with one replica, in which `check` finds a risk. */
async function liveJson(dir: string, status): Promise<object[]> {
  const real = [status];
  const stopListening = cluster.onEvent((event) => real.push(event));
  await cluster.createTopic("lone");
  stopListening();

  const lone = `--topic lone --bootstrap-server ${cluster.bootstrapServers}`;
  for (const words of [
    `status --dir ${dir}`,
    `logs --topic orders --dir ${dir}`,
    `check --dir ${dir}`,
    `check ${lone}`,
  ]) {
    real.push(JSON.parse((await inProcess(...words.split(" "), "--json")).stdout));
  }
  real.push(await printedJson(`produce ${lone}`, "a"));
  real.push(await cluster.consumer({ topics: ["lone"], "auto.offset.reset": "earliest" }).poll());
  return real;
}

/** Collects the JSON that needs no cluster. The three drills lose a record, pass over a wait, and find a remedy. */
async function simulatedJson(): Promise<object[]> {
  return [
    await runDrill("lonely-leader", { simulate: true }),
    await runDrill("lonely-leader", { simulate: true, set: { "unclean.leader.election.enable": false } }),
    await runDrill("retry-duplicates", { simulate: true, remedies: true }),
    await printedJson("matrix --simulate"),
  ];
}

test("the README's session works, and tidemark gives every key and name that the manual shows", async () => {
  const [{ dir, status, stdout }, simulated] = await Promise.all([runSession(), simulatedJson()]);
  expect(stdout).toContain("broker 1 is killed\n1\n2\n3\n4\n5\n");
  expect(stdout).toMatch(/^broker 1 +down/m);

  const real = [...objectsIn([simulated, await liveJson(dir, status)]), ...objectsAllowedBy(drillJsonSchema())];
  const isReal = (shape) =>
    Object.keys(shape).some((key) => key in NOT_SEEN_HERE) || real.some((one) => fits(one, shape));
  const shapes = found(INLINE.filter(({ code }) => shapeOf(code)));
  expect.soft(labelled(shapes.filter(({ code }) => !isReal(shapeOf(code))))).toEqual([]);

  for (const keys of found(PAGES.flatMap(({ text }) => jsonTablesIn(text)))) {
    expect.soft(isReal(Object.fromEntries(keys.map((key) => [key, null]))), keys.join(", ")).toBe(true);
  }

  // On a page whose examples import the library, each call, error class and word in camel case is the library's.
  const pages = BLOCKS.filter(({ code }) => code.includes('from "tidemark"')).map(({ page }) => page);
  const nameIn = (code) =>
    /^(?:await )?(?:\w+\.)?(\w+)\(|^([a-z]+[A-Z]\w*|\w+Error)(?:$|: )/.exec(code)?.slice(1).join("");
  const isKnown = (name) => isLibraryName(name, cluster) || isReal({ [name]: null });
  const names = found(INLINE.filter(({ page, code }) => pages.includes(page) && nameIn(code)));
  expect.soft(labelled(names.filter(({ code }) => !isKnown(nameIn(code))))).toEqual([]);
});

describe("a mistake in the manual is found", () => {
  test.for([
    ["python", "print(1)", "a language that this test knows"],
    ["sh", "curl example.com", "a program that this test knows"],
    ["sh", "seq 5 | tidemark produce \\\n  --topik orders --topic orders", "Unknown option --topik"],
    ["sh", "tidemark drill lonly-leader", "lonly-leader"],
    ["sh", "npm start -- up --set min.isr=2", 'Unknown config "min.isr"'],
    ["sh", "npm run -s tests", "tests"],
    ["text", "$ tidemark stauts\nNODE  STATE", 'Unknown command "stauts"'],
    ["yaml", "steps: [produse: 1]", "produse"],
    ["yaml", "steps: [produce: 1]\nexpect: { lost: 1 }", "Expected lost"],
    ["yaml", "rule_files: [gone.yml]", "gone.yml"],
    ["json", "{ key: 1 }", "JSON"],
    ["properties", "sasl.mechanizm=PLAIN", "sasl.mechanizm"],
    ["js", 'await new Producer({ bootstrapServers }).write("a");', "write is not a function"],
    ["js", 'import { Producer } from "tidemark";\nawait runDrill("min-isr");', "runDrill is not defined"],
    ["js", "console.log(1 + 1); // 3", "ArrayContaining"],
    ["ts", 'new Admin({ bootstrapServers: "kafka.example.com:9092" ', "Transform failed"],
  ])("in %s: %j", async ([language, code, message]) => {
    const [block] = examplesIn("page.md", `\`\`\`${language}\n${code}\n\`\`\`\n`);
    await expect(checkBlock(block)).rejects.toThrow(message);
  });

  test("in a sentence", async () => {
    await expect(checkMention("tidemark consume --grup")).rejects.toThrow("Unknown option --grup");
    expect(isFlag("--grup")).toBe(false);
    expect(isLibraryName("onTopicError", cluster)).toBe(false);
    expect(fits({ runs: [{ cause: 1 }] }, shapeOf("runs: [{ cause, why }]"))).toBe(false);
    expect(fits({ runs: [{ cause: 1 }] }, shapeOf("runs: [{ cause, why? }]"))).toBe(true);
  });
});
