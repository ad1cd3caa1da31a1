// `tidemark grade` on the examples, and with each of its options. ROUNDS=10 grades each example ten times.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "vitest";
import { kafkaClasspath } from "../../kafka/support/jars.ts";
import { grade, livingIn, python, REPEATS, run, runsOf, scratch, spring, WRITES } from "./support/grade.ts";

const CLASSES = ".cache/examples/java";

const COMMANDS = {
  kafkajs: async () => "node examples/kafkajs/billing.mjs",
  python: async () => `${await python()} examples/python/billing.py`,
  transactional: async () => `${await python()} examples/python/billing_transactional.py`,
  spring,
  async java() {
    const classpath = await kafkaClasspath();
    await run("javac", ["-proc:none", "-cp", classpath, "-d", CLASSES, "examples/java/Billing.java"]);
    return `java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -cp '${CLASSES}:${classpath}' Billing`;
  },
};

async function gradeExample([client, flag, deserved], { expect }) {
  const { guarantee, code, stderr } = await grade(`${await COMMANDS[client]()} ${flag}`, ...WRITES);
  expect(guarantee, stderr).toBe(deserved);
  expect(code).toBe(deserved.match(/^(exactly|at-least)/) ? 0 : 1);
}

test.concurrent.for([
  ["kafkajs", "", "at-least-once"],
  ["kafkajs", "--bug", "none"],
  ["python", "", "at-least-once"],
  ["python", "--bug", "none"],
  ["transactional", "", "exactly-once"],
  ["transactional", "--bug", "at-least-once"],
])("the %s example %s is %s", { repeats: REPEATS }, gradeExample);

// Each of these starts dozens of JVMs, and needs the machine to itself.
test.for([
  ["java", "", "at-least-once"],
  ["java", "--bug", "at-most-once"],
  ["spring", "", "at-least-once"],
  ["spring", "--bug", "none"],
])("the %s example %s is %s", { repeats: REPEATS }, gradeExample);

const service = (mode: string): string => `MODE=${mode} node test/support/apps/service.mjs`;
const member = (switches: string): string => `node test/programs/grades/family/service.mjs ${switches}`;

describe.concurrent("what is judged", () => {
  test("grade learns that a service prints two lines an input, and says what it cannot try", async ({ expect }) => {
    const { guarantee, drills, judged, notTried } = await grade(service("two-outputs"), "--prints");
    expect(guarantee).toBe("at-least-once");
    expect(judged).toEqual(["printed lines"]);
    expect(drills[1].apps.service.outputsPerInput).toBe(2);
    expect(notTried).toEqual([expect.stringMatching(/failed write of a printed line/)]);
  });

  test("a service that commits and then prints is at-most-once", async ({ expect }) => {
    const result = await grade(service("commits-first"), "--prints", "--expect", "at-most-once");
    expect(result).toMatchObject({ guarantee: "at-most-once", code: 0 });
  });

  test.for(["retry-topic", "outbox"])("a commit before the output loses nothing with a %s", async (style, context) => {
    const { guarantee, stderr } = await grade(
      `node test/programs/grades/support/detours.mjs ${style} ${scratch(context)}`,
      ...WRITES,
    );
    context.expect(guarantee, stderr).toBe("at-least-once");
  });

  test.for(["retry-topic", "outbox"])("a record that is dropped from the %s is missed", async (style, context) => {
    const command = `node test/programs/grades/support/detours.mjs ${style} ${scratch(context)} --bug`;
    const result = await grade(command, ...WRITES, "--only", "backlog+write-refused+join");
    context.expect(runsOf(result, "missedRuns")).not.toEqual([]);
    context.expect(result.code).toBe(1);
  });

  test.for(["timer", "count"])(
    "a skipped record is missed, though the commit waits for a %s",
    async (style, { expect }) => {
      const result = await grade(
        `node test/programs/grades/support/late-commits.mjs ${style}`,
        ...WRITES,
        "--only",
        "write-refused-once",
      );
      expect(runsOf(result, "missedRuns"), result.stderr).toMatchObject([{ cause: { kind: "write-refused" } }]);
    },
  );

  test("--ignore leaves out a topic that would be judged", async ({ expect }) => {
    const options = [...WRITES, "--ignore", "audit", "--only", "backlog+write-refused-once"];
    expect(await grade(member("audit=unchecked"), ...options)).toMatchObject({ judged: ["invoices"], code: 0 });
  });

  test.for([
    ["work=serial", 0],
    ["work=pool", 1],
  ])("under --ordered, a service with %s that retries ends with status %i", async ([work, code], { expect }) => {
    const options = [...WRITES, "--ordered", "--only", "backlog+write-refused-once"];
    const result = await grade(member(`${work} failed=retry`), ...options);
    expect(runsOf(result, "missedRuns")).toEqual([]);
    expect(result, result.stderr).toMatchObject({ code, guarantee: null });
  });
});

describe.concurrent("which failures are tried", () => {
  test("--only gives no guarantee, and passes by what was tried (quick)", async ({ expect }) => {
    const { guarantee, code, drills } = await grade(service("acks-1"), ...WRITES, "--only", "sigterm");
    expect(guarantee).toBeNull();
    expect(code).toBe(0);
    expect(drills.map(({ drill }) => drill)).toEqual(["no-faults", "sigterm"]);
  });

  test("--fail-fast leaves out what follows the first harm", async ({ expect }) => {
    const result = await grade(member("commit=unawaited"), ...WRITES, "--fail-fast", "--jobs", "2");
    expect(result.code).toBe(1);
    expect(runsOf(result, "missedRuns")).not.toEqual([]);
    expect(result.drills.length).toBeLessThan(6);
  });

  test("--seconds finds a harm, and cuts it down to a drill that shows it again", async (context) => {
    const options = ["--only", "sigterm", "--seconds", "120", "--jobs", "3", "--out", scratch(context)];
    const { code, drillFile, stderr } = await grade(member("failed=skip"), ...WRITES, ...options);
    context.expect(code, stderr).toBe(1);
    context.expect(drillFile).toMatch(/\/write-[a-z-]+\.yaml$/);
    const again = await run(process.execPath, ["dist/cli.js", "drill", drillFile]).catch((failure) => failure);
    context.expect(again.stdout.trimEnd().split("\n").at(-1)).toMatch(/^FAILED in [\d.]+ s: service missed [1-9]/);
  });
});

const connecting = (options: string): string =>
  `node -e 'new (require("kafkajs").Kafka)({ brokers: process.env.KAFKA_BOOTSTRAP_SERVERS.split(","), ${options} }).admin().connect()'`;

describe.concurrent("the cause is named at once", () => {
  test.for<[string, string, string[], RegExp]>([
    ["TLS", connecting("ssl: true"), WRITES, /service speaks TLS/],
    ["SASL", connecting('sasl: { mechanism: "plain", username: "u", password: "p" }'), WRITES, /service speaks SASL/],
    ["standard error", service("stderr"), ["--prints"], /prints the inputs' tokens to\s+standard error/],
  ])("for %s (quick)", async ([, exec, options, message], { expect }) => {
    const { guarantee, stderr } = await grade(exec, ...options);
    expect(guarantee).toBeNull();
    expect(stderr).toMatch(message);
    expect(stderr).not.toMatch(/It waited|After 45/);
  });
});

describe.concurrent("no grade", () => {
  test.for([
    ["never joins", "echo waiting; sleep 600", /has not joined a group that reads orders[^]*\| waiting/],
    ["exits at once", "echo bye; exit 3", /exited with status 3, 4 times in a row, before[^]*\| bye/],
    ["crashes on the value", service("crashes"), /It may fail on their value: \{"order":"tm[^]*cannot parse/],
    ["hangs", service("hangs"), /it has written nothing to invoices/],
    ["floods its output", "yes", /printed more than 64 MiB[^]*\| y/],
    ["writes no token", service("no-token"), /none holds an input's token/],
  ] as const)("for a command that %s, and no process is left", async ([, exec, message], context) => {
    const [{ expect }, file] = [context, join(scratch(context), "groups")];
    const { guarantee, code, stderr } = await grade(`echo $$ >> '${file}'; ${exec}`, ...WRITES);
    expect(await livingIn(readFileSync(file, "utf8"))).toEqual([]);
    expect(guarantee).toBeNull();
    expect(code).toBe(1);
    expect(stderr).toMatch(message);
  });
});
