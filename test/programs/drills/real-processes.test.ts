// Every built-in drill, the matrix and the examples, through the built command and on real processes.
import { execFile } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { builtInDrillNames, loadDrill } from "@tidemark/drills/node";
import { testInSimulator } from "../../support/in-simulator.ts";
import { checkMatrix } from "../../support/outcomes.ts";

const run = promisify(execFile);
const VENV = ".cache/examples/python";
/** `--quick` runs these drills, which between them use most kinds of fault. `npm test` only simulates drills. */
const QUICK = [
  "coordinator-failover",
  "lagging-follower",
  "last-replica-standing",
  "late-end-txn",
  "retention-overrun",
  "rolling-restart",
  "two-zones",
];
const HEAVY = ["order-state", "order-state-loss"];

async function tidemark(...args: string[]) {
  const command = run(process.execPath, ["dist/cli.js", ...args, "--json"], { maxBuffer: 1 << 28 });
  const { code = 0, stdout, stderr } = await command.catch((failure) => failure);
  expect(stdout, stderr).not.toBe("");
  return { code, report: JSON.parse(stdout) };
}

async function expectToPass(...args: string[]) {
  const { code, report } = await tidemark("drill", ...args);
  const story = report.timeline.map(({ atMs, text }) => `${atMs} ${text}`).join("\n");
  const unmet = report.expectations.filter(({ met }) => report.enforced && !met);
  expect({ code, problems: report.problems, unmet }, story).toEqual({ code: 0, problems: [], unmet: [] });
  return report;
}

describe.concurrent("several at a time", () => {
  test("the matrix", async () => checkMatrix((await tidemark("matrix")).report.cells));

  test("the Python example loses nothing in a failover", async () => {
    if (!existsSync(`${VENV}/bin/pip`)) await run("python3", ["-m", "venv", VENV]);
    await run(`${VENV}/bin/pip`, ["install", "--no-compile", "-r", "examples/python/requirements.txt"]);
    const { ledger } = await expectToPass(
      "leader-failover",
      "--exec",
      `${VENV}/bin/python examples/python/producer.py`,
    );
    expect(ledger.acked).toBeGreaterThan(10);
  });

  test("the kafkajs example loses nothing in a failover (long)", async () => {
    const { ledger } = await expectToPass("leader-failover", "--exec", "node examples/kafkajs/producer.mjs");
    expect(ledger.acked).toBeGreaterThan(2);
  });

  test("with acks=1 the kafkajs example loses what an isolated leader took", async () => {
    const { code, report } = await tidemark(
      "drill",
      "isolated-leader",
      "--exec",
      "ACKS=1 node examples/kafkajs/producer.mjs",
    );
    expect({ code, problems: report.problems }).toEqual({ code: 1, problems: [] });
    expect(report.lost[0].value).toMatch(/^order-\d+$/);
  });

  test("the kafkajs service's commit bug is caught", async () => {
    const service = ["--exec", "node examples/kafkajs/billing.mjs --bug", "--reads", "orders", "--writes", "invoices"];
    const folder = mkdtempSync(join(tmpdir(), "tidemark-test-"));
    await run(process.execPath, ["dist/cli.js", "grade", ...service, "--value", '{"order":"{id}"}', "--out", folder]);
    const files = ["crash-before-write", "rebalance"].map((name) => join(folder, `${name}.yaml`));
    const { code, report } = await tidemark("drill", ...files).finally(() => rmSync(folder, { recursive: true }));
    expect(code).toBe(1);
    expect(report[0].problems).toEqual([]);
    expect(report[1].problems).toEqual([]);
    expect(report[0].apps.billing.missedRuns[0].cause.kind).toBe("committed-early");
  });

  test("the vitest example passes", async () => {
    const { stdout } = await run("npx", ["vitest", "run", "--root", "examples/vitest", "--reporter", "json"]);
    expect(JSON.parse(stdout)).toMatchObject({ numPassedTests: 1, success: true });
  });

  const others = builtInDrillNames().filter((name) => ![...QUICK, ...HEAVY].includes(name));
  test.for(QUICK)("%s", (name) => expectToPass(name));
  test.for(others)("%s (long)", (name) => expectToPass(name));
});

// The heavy drills run alone. They keep the processor busy, which would upset the short timers of other drills.
test.for(HEAVY)("%s (long)", (name) => expectToPass(name));
describe("simulated (long)", () => testInSimulator(loadDrill("order-state")));
