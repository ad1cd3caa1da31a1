// The drill and logs commands as a user runs them. `npm run suite -- drills` runs the built-in drills.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Producer } from "@tidemark/cli";
import { inProcess, launch, PATIENTLY, scratchFolder, tidemark, up } from "../support/command.ts";

function drillFile(text) {
  const file = join(scratchFolder(), "mine.yaml");
  writeFileSync(file, text);
  return file;
}

const processes = () =>
  execFileSync("ps", ["-A", "-o", "pid=,ppid=,stat="], { encoding: "utf8" })
    .trim()
    .split("\n")
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , state]) => !state.startsWith("Z"))
    .map(([pid, parent]) => ({ pid: Number(pid), parent: Number(parent) }));

test("a printed drill can be changed and run, and a failed expectation is exit status 1", async () => {
  const { stdout } = await inProcess("drill", "lonely-leader", "--print");
  const result = await tidemark(
    "drill",
    drillFile(stdout.replace("lost: 2", "lost: 0")),
    "--simulate",
    "--no-remedies",
  );
  expect(result.code).toBe(1);
  expect(result.stdout).toMatch(/UNCLEAN election[^]*Rules: classic ISR[^]*lost 0 \(GOT 2\)/);
});

test("--expect is enforced under other settings, and --no-remedies tries none", async () => {
  const args = ["retry-duplicates", "--simulate", "--set", "acks=1", "--no-remedies", "--json"];
  const { code, stdout } = await inProcess("drill", ...args, "--expect", "lost=..0", "--expect", "Duplicated = 0");
  expect(code).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject({
    expectations: [
      { name: "lost", expected: { max: 0 }, met: true },
      { name: "duplicated", expected: 0, met: false },
    ],
    remedySearch: { outcome: "not-run" },
  });
});

test.for<[string[], string]>([
  [["drill", "unclean-electon"], 'Did you mean "unclean-election"?'],
  [["drill", "min-isr", "--set", "ack=1"], 'Did you mean "acks"?'],
  [["drill", "min-isr", "--set", "enable.idempotence=true"], "needs retries above 0"],
  [["drill", "min-isr", "--simulate", "--exec", "true"], "cannot reach a simulated cluster"],
  [["drill", "min-isr", "--expect", "lots=0"], 'Did you mean "lost"?'],
  [["drill", "min-isr", "--expect", "lost=few"], "Write it like lost=0"],
  [["drill", "min-isr", "--exec", "true", "--expect", "refused=0"], "refused cannot be expected"],
  [["matrix", "--set", "default.replication.factor=5"], "cannot run with default.replication.factor=5"],
  [["matrix", "--set", "acks=1"], "The matrix itself varies acks"],
  [["logs", "--topic", "../x"], "not a legal topic name"],
])("%j is refused in one line", async ([args, message]) => {
  const { code, stdout, stderr } = await inProcess(...args);
  expect(code).toBe(2);
  expect(stdout).toBe("");
  expect(stderr.trim().split("\n")).toEqual([expect.stringContaining(message)]);
});

test.for([
  ["exit 3", "exited with status 3 and printed nothing"],
  ["echo a", "exited with status 0 before the drill was over"],
  ["while :; do echo made-up; sleep 0.1; done", "No line of the command is in the topic"],
])("the command %j never passes", async ([command, problem]) => {
  const file = drillFile("brokers: 1\nsteps: [produce: 3]\n");
  const { code, stdout } = await tidemark("drill", file, "--exec", command, "--json");
  expect(code).toBe(1);
  expect(JSON.parse(stdout).problems[0]).toContain(problem);
});

test.for(["SIGINT", "SIGKILL"])("%s leaves no process behind, not even a paused one or the user's", async (signal) => {
  const file = drillFile("brokers: 1\nsteps: [pause: 1, wait: 600000]\n");
  const { child, output, ended } = launch(["drill", file, "--exec", "echo a; exec sleep 600"]);
  await expect.poll(() => output.stdout, PATIENTLY).toContain("broker 1 is paused");
  const children = processes().flatMap(({ pid, parent }) => (parent === child.pid ? pid : []));
  expect(children.length).toBeGreaterThanOrEqual(3);
  child.kill(signal);
  await expect.poll(() => processes().filter(({ pid }) => children.includes(pid)), PATIENTLY).toEqual([]);
  expect((await ended).code).toBe(signal === "SIGINT" ? 130 : null);
});

test("logs shows what a dead replica lacks, also once the cluster has stopped", async () => {
  const dir = scratchFolder();
  const cluster = await up(dir, "--port", 0, "--brokers", 2);
  await inProcess("topics", "--dir", dir, "--create", "--topic", "t", "--replica-assignment", "1:2");
  await using producer = new Producer({ bootstrapServers: cluster.status.bootstrapServers });
  await producer.send({ topic: "t", value: "a" });
  await inProcess("stop", 2, "--dir", dir);
  await producer.send({ topic: "t", value: "\u001b[2Jb" });
  cluster.child.kill("SIGTERM");
  await cluster.ended;

  const { replicas } = JSON.parse((await inProcess("logs", "--dir", dir, "--topic", "t", "--json")).stdout);
  expect(replicas.map(({ records }) => records.map(({ value }) => value))).toEqual([["a", "\u001b[2Jb"], ["a"]]);
  expect((await tidemark("logs", "--dir", dir, "--topic", "t")).stdout).toMatch(/1 +"\\x1b\[2Jb" e0 +-\n +LEO +2 +1/);
  expect(await inProcess("logs", "--dir", dir, "--topic", "u")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("t-0"),
  });
});
