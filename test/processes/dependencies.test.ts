// Drills whose apps use a store and an API, as the library and the command line run them.
import { once } from "node:events";
import { appendFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { parseDrill } from "@tidemark/drills";
import { runDrill } from "../../dist/library.js";
import { inProcess, scratchFolder, tidemark } from "../support/command.ts";

const run = `node '${fileURLToPath(new URL("../support/apps/sink.mjs", import.meta.url))}'`;
const PASSWORD = "hunter22";

/** A server that appends what it is sent to a file, and then answers. */
async function lineStore() {
  const file = join(scratchFolder(), "rows");
  writeFileSync(file, "an old row\n");
  const server = createServer({ allowHalfOpen: true }, (socket) =>
    socket.on("error", () => {}).on("data", (line) => (appendFileSync(file, line), socket.end("ok"))),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { file, address: `lines://app:${PASSWORD}@127.0.0.1:${server.address().port}`, server };
}

test("a store and an API are judged separately, through the faults that a drill gives them", async () => {
  const { file, address } = await lineStore();
  const handled = [{ produce: 1 }, { until: { app: "a", lag: 0 } }];
  const app = { run, reads: "drill", outputs: `cat '${file}'`, depends: { STORE: address }, calls: "PAYMENTS" };
  const report = await runDrill({
    brokers: 1,
    topic: { value: ["{uuid}", "skip {id}"], headers: { number: "n={n}" } },
    apps: { a: { ...app, reset: `echo reset > '${file}'`, outputsPerInput: [1, 0] } },
    steps: [
      { hold: { to: "STORE" } },
      { produce: 2 },
      { until: { held: 1 } },
      "release",
      { until: { app: "a", lag: 0 } },
      { fail: { to: "STORE", times: 1 } },
      { repeat: { times: 2, steps: handled } },
      { fail: { to: "PAYMENTS", times: 1, carriedOut: true } },
      ...handled,
    ],
  });
  expect(report.problems).toEqual([]);
  expect(report.apps.a).toMatchObject({
    inputs: 5,
    missedRuns: [{ offset: 2, count: 1, cause: { kind: "error-ignored", destination: "stored rows" } }],
    repeatedRuns: [{ offset: 4, count: 1, cause: { kind: "retried", destination: "calls to PAYMENTS" } }],
  });
  expect(report.apps.a.missedRuns[0].why).toMatch(
    /^The connection to STORE was reset at [\d.]+ s. Its offset was committed at [\d.]+ s, and its row never came.$/,
  );
  expect(readFileSync(file, "utf8")).toMatch(/^reset\n[\da-f-]{36} n=0\n[\da-f-]{36} n=4\n$/);
  expect(report.apps.a.lastOutput).toContain("Saving at lines://app:***@127.0.0.1:");
  expect(JSON.stringify(report)).not.toContain(PASSWORD);
});

test.for([
  [["--outputs", "no-such-psql"], /The outputs command has failed: it exited with status 127.*not found/],
  [["--inputs", "cat"], /The inputs command printed a line that is not JSON/],
  [["--reset", `echo ${PASSWORD} is wrong; false`], /The reset command exited with status 1.*"\*\*\* is wrong"/],
  [["--depends", "CACHE=${NO_SUCH_VARIABLE}"], /needs the variable NO_SUCH_VARIABLE, which is not set/],
])("%j gets a message and no grade", async ([options, message]) => {
  const { address } = await lineStore();
  const given = ["--calls", "PAYMENTS", "--depends", `STORE=${address}`, ...options];
  const { code, stdout, stderr } = await tidemark("grade", "--exec", run, "--reads", "in", "--json", ...given);
  expect(code).toBe(1);
  expect(JSON.parse(stdout).guarantee).toBeNull();
  expect(stderr.replace(/\s+/g, " ")).toMatch(message);
  expect(stdout + stderr).not.toContain(PASSWORD);
});

test("a store that cannot be reached is named, without its password", async () => {
  const { address, server } = await lineStore();
  await once(server.close(), "close");
  const apps = { a: { run, reads: "drill", depends: `STORE=${address}` } };
  const { problems } = await runDrill({ brokers: 1, apps, steps: [{ produce: 1 }] });
  expect(problems).toEqual([expect.stringMatching(/^STORE cannot be reached at 127.0.0.1:\d+ \(ECONNREFUSED\)/)]);
});

test("the drills that grade writes have a variable in place of a password", async () => {
  const [folder, address] = [join(scratchFolder(), "drills"), `postgres://app:${PASSWORD}@127.0.0.1:5432/shop`];
  const options = ["--depends", `DB=${address}`, "--outputs", `psql ${address}`, "--out", folder];
  const { stderr } = await inProcess("grade", "--exec", "true", "--reads", "in", ...options);
  expect(stderr).toContain("set TIDEMARK_PASSWORD");
  const texts = readdirSync(folder).map((name) => readFileSync(join(folder, name), "utf8"));
  expect(texts.join()).not.toContain(PASSWORD);
  expect(parseDrill(texts[0], "x").apps.service.outputs).toMatch(
    /^cd '.*' && psql postgres:..app:"\$TIDEMARK_PASSWORD"@/,
  );
});

test.for<[string[], string]>([
  [["--depends", `postgres://app:${PASSWORD}@db:1/shop?a=b`], "Give a dependency as NAME=ADDRESS"],
  [["--depends", "DB", `postgres://app:${PASSWORD}@db:1/shop`], "is not expected"],
  [["--depends", `DB=postgres://app:${PASSWORD}@db/shop`], "must name one host and its port"],
  [["--depends", "API=db:1"], "The name API is used twice"],
  [["--calls", "http://127.0.0.1:1"], "Name an API by the variable"],
  [["--calls", "B=http://127.0.0.1:1"], "it takes no URL"],
  [["--calls", "B=500"], "must be a success"],
  [["--value", "{id}", "--value", "ping"], "Put {id} or {uuid} into each value"],
  [["--header", "trace"], "Write a header as NAME=TEMPLATE"],
  [["--only", "write-lost@API"], "cannot be caused"],
])("%j is refused before anything runs", async ([options, message]) => {
  const { code, stderr } = await inProcess(
    "grade",
    "--exec",
    "true",
    "--reads",
    "in",
    "--calls",
    "API",
    "--print",
    ...options,
  );
  expect(code).toBe(2);
  expect(stderr.replace(/\s+/g, " ")).toContain(message);
  expect(stderr).not.toContain(PASSWORD);
});

test.for([
  ["apps: { a: { run: x, reads: drill, calls: API } }\nsteps: [hold: { to: APY }]", 'Did you mean "API"?'],
  ["apps: { a: { run: x, reads: drill, calls: API } }\nsteps: [fail: { to: API, error: 200 }]", "from 300 to 599"],
  ["apps: { a: { run: x, reads: drill, depends: DB=db:1 } }\nsteps: [fail: { to: DB, error: 503 }]", "can only reset"],
  ["apps: { a: { run: x, reads: drill, outputsPerInput: [1, 0] } }\nsteps: [heal]", "a number for each value"],
  ["topic: { inputs: cat }\nsteps: [heal]", "inputs makes the records for an app"],
])("%s is refused", ([text, message]) => {
  expect(() => parseDrill(text, "x")).toThrow(message);
});
