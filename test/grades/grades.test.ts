// `tidemark grade` on the examples, and on services with other flaws. ROUNDS=10 grades each example ten times.
import { execFile } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { kafkaClasspath } from "../kafka/jars.ts";

const run = promisify(execFile);
const [VENV, CLASSES] = [".cache/examples/python", ".cache/examples/java"];
const WRITES = ["--writes", "invoices"];

async function grade(exec: string, ...more: string[]) {
  const args = ["grade", "--exec", exec, "--reads", "orders", "--value", '{"order":"{id}"}', "--json", ...more];
  const {
    code = 0,
    stdout,
    stderr,
  } = await run(process.execPath, ["dist/cli.js", ...args]).catch((failure) => failure);
  return { code, stderr, ...JSON.parse(stdout) };
}

const COMMANDS = {
  kafkajs: async () => "node examples/kafkajs/billing.mjs",
  async python(): Promise<string> {
    if (!existsSync(`${VENV}/bin/pip`)) await run("python3", ["-m", "venv", VENV]);
    await run(`${VENV}/bin/pip`, ["install", "--no-compile", "-r", "examples/python/requirements.txt"]);
    return `${VENV}/bin/python examples/python/billing.py`;
  },
  transactional: async (): Promise<string> => (await COMMANDS.python()).replace(".py", "_transactional.py"),
  async java() {
    const classpath = await kafkaClasspath();
    await run("javac", ["-proc:none", "-cp", classpath, "-d", CLASSES, "examples/java/Billing.java"]);
    return `java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -cp '${CLASSES}:${classpath}' Billing`;
  },
};

test.for([
  ["kafkajs", "", "at-least-once"],
  ["kafkajs", "--bug", "none"],
  ["python", "", "at-least-once"],
  ["python", "--bug", "none"],
  ["transactional", "", "exactly-once"],
  ["transactional", "--bug", "at-least-once"],
  ["java", "", "at-least-once"],
  ["java", "--bug", "at-most-once"],
] as const)(
  "the %s example %s is %s",
  { repeats: Number(process.env.ROUNDS ?? 1) - 1 },
  async ([client, flag, deserved]) => {
    const { guarantee, code, stderr } = await grade(`${await COMMANDS[client]()} ${flag}`, ...WRITES);
    expect({ guarantee, code }, stderr).toEqual({
      guarantee: deserved,
      code: deserved.match(/^(exactly|at-least)/) ? 0 : 1,
    });
  },
);

const service = (mode: string): string => `MODE=${mode} node test/apps/service.mjs`;

test("a service that prints two lines for each input has that learnt", async () => {
  const { guarantee, drills } = await grade(service("two-outputs"));
  expect([guarantee, drills[1].apps.service.outputsPerInput]).toEqual(["at-least-once", 2]);
});

test("a service that commits and then prints is at-most-once", async () => {
  expect(await grade(service("commits-first"), "--expect", "at-most-once")).toMatchObject({
    guarantee: "at-most-once",
    code: 0,
  });
});

test("a service that writes with acks=1 misses what its leader loses", async () => {
  const { guarantee, drills } = await grade(service("acks-1"), ...WRITES);
  const { missedRuns } = drills.find(({ drill }) => drill === "killed-leader").apps.service;
  expect([guarantee, missedRuns[0].cause.kind]).toEqual(["none", "output-lost"]);
});

describe.concurrent("no grade", () => {
  test.for([
    ["never joins", "echo waiting; sleep 600", /has not joined a group that reads orders[^]*\| waiting/],
    ["exits at once", "echo bye; exit 3", /exited with status 3, 4 times in a row, before[^]*\| bye/],
    ["crashes on the value", service("crashes"), /It may fail on their value: \{"order":"tm[^]*cannot parse/],
    ["hangs", service("hangs"), /it has written nothing to invoices/],
    ["floods its output", "yes", /printed more than 64 MiB[^]*\| y/],
    ["writes no token", service("no-token"), /none holds an input's token/],
  ] as const)("for a command that %s, and no process is left", async ([, exec, message], { expect }) => {
    const file = join(mkdtempSync(join(tmpdir(), "tidemark-test-")), "groups");
    const { guarantee, code, stderr } = await grade(`echo $$ >> '${file}'; ${exec}`, ...WRITES);
    const groups = readFileSync(file, "utf8").trim().split("\n");
    rmSync(dirname(file), { recursive: true });
    const { stdout } = await run("ps", ["-A", "-o", "pgid=,stat="]);
    const living = stdout.split("\n").map((line) => line.trim().split(/\s+/));
    expect(living.filter(([group, state]) => groups.includes(group!) && !state!.startsWith("Z"))).toEqual([]);
    expect({ guarantee, code }).toEqual({ guarantee: null, code: 1 });
    expect(stderr).toMatch(message);
  });
});
