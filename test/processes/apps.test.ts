// Drills with apps, on real processes. test/programs/grades has the slower tests of apps.
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { runDrill } from "@tidemark/cli";
import { parseDrill } from "@tidemark/drills";
import { inProcess, launch, PATIENTLY, scratchFolder, tidemark } from "../support/command.ts";

test("a crash before a commit repeats a record, and the next app is not blamed for getting it twice", async () => {
  const report = await runDrill(new URL("../support/apps/aimed.yaml", import.meta.url));
  expect(report).toMatchObject({ passed: true, remedySearch: { outcome: "not-replayable" } });
  expect(report.apps).toMatchObject({
    billing: {
      handled: 7,
      restarts: 0,
      shortenedWaits: 1,
      repeatedRuns: [{ partition: 0, offset: 2, cause: { kind: "not-committed", how: "killed" } }],
    },
    // The mailer skipped the first copy, since a held commit went through after it died. It printed the second.
    mailer: { inputs: 7, handled: 7, missed: 0, handledTwice: 0 },
  });
});

test("a report shows an app's group, and tells its instances apart", async () => {
  const dir = scratchFolder();
  const [file, html] = [join(dir, "two.yaml"), join(dir, "out.html")];
  const run = `node '${fileURLToPath(new URL("../support/apps/service.mjs", import.meta.url))}'`;
  const steps = [{ until: { app: "a", members: 2 } }];
  writeFileSync(file, JSON.stringify({ brokers: 1, apps: { a: { run, reads: "drill", instances: 2 } }, steps }));
  expect(await tidemark("drill", file, "--report", html)).toMatchObject({ code: 0 });
  const { story } = JSON.parse(/id="data"[^>]*>(.*?)<\/script>/s.exec(readFileSync(html, "utf8"))[1]);
  const [{ members }] = story.frames.at(-1).groups;
  expect(new Set(members.map(({ name }) => name)).size).toBe(2);
});

test("several drills give a summary, JUnit XML and one page, in which a drill's name is escaped", async () => {
  const dir = scratchFolder();
  const [file, xml, html] = ["mine.yaml", "out.xml", "out.html"].map((name) => join(dir, name));
  writeFileSync(file, 'name: "</script><b>&amp;\\e"\nsteps: [produce: 1]\nexpect: { lost: 1 }');
  const { code, stdout } = await inProcess("drill", "min-isr", file, "--simulate", "--junit", xml, "--report", html);
  expect(code).toBe(1);
  expect(stdout.trimEnd().split("\n").at(-1)).toBe("1 of 2 drills failed.");
  const junit = readFileSync(xml, "utf8");
  expect(junit).toContain('tests="2" failures="1" errors="0"');
  expect(junit).toContain('<testcase name="&lt;/script>&lt;b>&amp;amp;\uFFFD"');
  expect(junit).toContain('<failure message="Expected lost to be 1, and it was 0.">');
  expect(readFileSync(html, "utf8")).not.toContain("</script><b>");
});

test("a command that does not start gets a message with its output, and no grade", async () => {
  const args = ["--exec", "no-such-program", "--reads", "in", "--prints", "--json"];
  const { code, stdout, stderr } = await tidemark("grade", ...args);
  expect(code).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject({ guarantee: null, drills: [{ tried: false }] });
  expect(stderr).toMatch(/service did not start: .* status 127[^]*no-such-program: .*not found/);
});

test("a grade needs to be told where the work goes", async () => {
  const { code, stderr } = await inProcess("grade", "--exec", "true", "--reads", "in");
  expect(code).toBe(2);
  expect(stderr).toMatch(/--writes TOPIC, --outputs COMMAND[^]*--calls NAME[^]*--prints/);
});

test("a drill with apps is refused by the simulator, and as an object it is checked like a file", async () => {
  const drill = { apps: { a: { run: "true", reads: "drill" } }, steps: ["heal"] };
  await expect(runDrill(drill, { simulate: true })).rejects.toThrow("cannot reach a simulated cluster");
  await expect(runDrill({ ...drill, steps: [{ kill: "a/1" }] })).rejects.toThrow("There is no a/1.");
  expect(await runDrill("lonely-leader", { simulate: true, expect: { lost: 0 } })).toMatchObject({ passed: false });
});

test.for([
  ["apps: { a: { run: x, reads: order } }", 'Unknown topic "order".'],
  ["apps: { a: { run: x, reads: drill, writes: drill } }", "An app cannot write to the topic that it reads."],
  ["apps: { a: { run: x, reads: drill, ignore: drill } }", "The topic drill is named twice."],
  ["apps: { a: { run: x, reads: drill, prints: false } }", "Nothing is left to judge."],
  ["apps: { a: { run: x, reads: drill, deadLetter: dead } }", 'Unknown topic "dead".'],
  ["apps: { leader: { run: x, reads: drill } }", 'An app cannot be named "leader".'],
  ["apps: { a: { reads: drill } }", "run is missing."],
  ["expect: { apps: { a: { missed: 0 } } }", "This drill has no apps."],
])("%s is refused", ([head, message]) => {
  expect(() => parseDrill(`${head}\nsteps: [heal]`, "x")).toThrow(`x:1: ${message}`);
});

test("an app that is paused does not outlive a drill that is killed", async () => {
  const dir = scratchFolder();
  const run = `echo $$ > pid; exec node '${fileURLToPath(new URL("../support/apps/service.mjs", import.meta.url))}'`;
  const drill = {
    brokers: 1,
    apps: { a: { run, reads: "drill" } },
    steps: [{ pause: "a" }, { say: "ready" }, { wait: 90_000 }],
  };
  writeFileSync(join(dir, "paused.yaml"), JSON.stringify(drill));
  const { child, output } = launch(["drill", join(dir, "paused.yaml")]);
  await expect.poll(() => output.stdout, PATIENTLY).toContain("ready");
  const pid = readFileSync(join(dir, "pid"), "utf8").trim();
  const state = () => spawnSync("ps", ["-o", "stat=", "-p", pid], { encoding: "utf8" }).stdout.trim();
  expect(state()).toMatch(/^T/);
  child.kill("SIGKILL");
  await expect.poll(state, PATIENTLY).toMatch(/^(Z.*)?$/);
});
