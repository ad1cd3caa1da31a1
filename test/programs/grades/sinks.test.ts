// `tidemark grade` on services whose work goes to a database or an API, and on inputs that are not plain text.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, test } from "vitest";
import { connectSink } from "./connect/connect.ts";
import { MEMBERS, schemaOf, SELECT_ROWS } from "./family/members.ts";
import { PASSWORD, psql, startPostgres } from "./support/postgres.ts";
import { grade, livingIn, python, REPEATS, runsOf, scratch, WRITES } from "./support/grade.ts";

const UUIDS = ["--value", '{"order":"{uuid}"}'];
const TABLE = "create table invoices (order_id uuid primary key)";
const ONE_FAILURE = ["--only", "crash-before-commit"];

let [postgres, sink] = [];
beforeAll(async () => {
  postgres = await startPostgres();
  sink = `${await python()} examples/python/postgres_sink.py`;
});
afterAll(() => postgres.close());

const through = (address) => ["--depends", `DATABASE_URL=${address}`];
const inStore = (address) => [...through(address), "--outputs", psql(address, SELECT_ROWS)];

describe.concurrent("the examples", { repeats: REPEATS }, () => {
  test.for([
    ["", "exactly-once"],
    ["--bug", "at-most-once"],
  ])("the PostgreSQL example %s is %s", async ([flag, deserved], { expect }) => {
    const result = await grade(`${sink} ${flag}`, ...UUIDS, ...inStore(await postgres.database()));
    expect(result, result.stderr).toMatchObject({ guarantee: deserved, judged: ["stored rows"], notTried: [] });
  });

  test("the Avro example is at-least-once", async ({ expect }) => {
    const [service, inputs] = ["billing", "orders"].map((name) => `examples/python/avro_${name}.py`);
    const result = await grade(`${await python()} ${service}`, ...WRITES, "--inputs", `${await python()} ${inputs}`);
    expect(result.guarantee, result.stderr).toBe("at-least-once");
  });
});

// Each of these starts dozens of JVMs, and needs the machine to itself.
test.for([
  ["upsert", "exactly-once"],
  ["insert", "at-least-once"],
])("Kafka Connect with a JDBC sink in %s mode is %s", async ([mode, deserved], { expect }) => {
  const { command, value, table, query } = await connectSink(mode);
  const address = await postgres.database(table);
  const jdbc = `jdbc:postgresql://${address.split("@")[1]}&user=app&password=${PASSWORD}`;
  const result = await grade(command, "--value", value, ...through(jdbc), "--outputs", psql(address, query));
  expect(result.guarantee, result.stderr).toBe(deserved);
  expect(JSON.stringify(result)).not.toContain(PASSWORD);
});

describe.concurrent("inputs and old rows", () => {
  test("a kind of input that the service passes over is learnt, and the other kind is still judged", async (context) => {
    const values = ["--value", "skip {id}", "--value", "pay {uuid}", "--calls", "PAYMENTS"];
    const result = await grade("node test/support/apps/sink.mjs", ...values, "--only", "write-poisoned");
    const app = result.drills[1].apps.sink;
    context.expect(app.destinations, result.stderr).toEqual({ "calls to PAYMENTS": [0, 1] });
    context.expect(app).toMatchObject({ missed: 1, handledTwice: 0 });
  });

  test("a million old rows fit in a heap that could not hold them", async ({ expect }) => {
    const address = await postgres.database(
      `${TABLE}; insert into invoices select gen_random_uuid() from generate_series(1, 1000000)`,
    );
    const rows = psql(address, "select order_id, repeat(order_id::text, 3) from invoices");
    const options = [...UUIDS, ...through(address), "--outputs", rows, "--only", "write-refused-once"];
    const result = await grade({ exec: `${sink} --bug`, heapMiB: 96 }, ...options);
    expect(runsOf(result, "missedRuns"), result.stderr).toContainEqual(
      expect.objectContaining({ cause: expect.objectContaining({ kind: "error-ignored" }) }),
    );
  });
});

describe.concurrent("no grade, and no process left", () => {
  test.for([
    ["fails", (address) => psql(address, "select id from typo"), /has failed for 15.0 s: .*status 1.*"typo.*not exist/],
    ["hangs", () => "echo connecting; sleep 600", /did not end within 30.0 s. Its last output: "connecting"/],
    ["floods (quick)", () => "yes a row", /printed more than 512 MiB. Its last output: "/],
    ["prints something else", (address) => psql(address, "select 42"), /prints no input's token.*last output: "42"/],
    [
      "prints only the last rows",
      (address) => `${psql(address, SELECT_ROWS)} | tail -n 20`,
      /no longer prints the rows/,
    ],
    ["prints one line", (address) => psql(address, "select array_agg(order_id) from invoices"), /on one line/],
  ])("for an outputs command that %s", async ([, commandFor, message], context) => {
    const [address, file] = [await postgres.database(TABLE), join(scratch(context), "groups")];
    const noted = (command) => `echo $$ >> '${file}'; ${command}`;
    const result = await grade(noted(sink), ...UUIDS, ...through(address), "--outputs", noted(commandFor(address)));
    context.expect(await livingIn(readFileSync(file, "utf8"))).toEqual([]);
    context.expect(result).toMatchObject({ guarantee: null, code: 1 });
    context.expect(result.stderr.replace(/\s+/g, " ")).toMatch(message);
  });

  test("for an inputs command that hangs", async ({ expect }) => {
    const { guarantee, stderr } = await grade(sink, ...WRITES, "--inputs", "sleep 600");
    expect(guarantee).toBeNull();
    expect(stderr).toMatch(/The inputs command did not end within 30.0 s/);
  });

  test.for([
    ["never uses the proxy", "", /bypasses the proxy: it handled records, and sent nothing/],
    [
      "uses the proxy only for a health check",
      `while psql "$DATABASE_URL" -c 'select 1' > /dev/null; do sleep 0.3; done &`,
      /bypasses the proxy: rows were stored while/,
    ],
  ])("for a service that %s", async ([, beside, message], { expect }) => {
    const address = await postgres.database(TABLE);
    const result = await grade(`${beside} DATABASE_URL='${address}' ${sink}`, ...UUIDS, ...inStore(address));
    expect(result).toMatchObject({ guarantee: null, problem: expect.stringMatching(message) });
  });

  test("for a sink that seeks to the offsets of an earlier drill", async ({ expect }) => {
    const member = MEMBERS.find(({ switches }) => switches.save === "with-offset");
    const result = await grade(member.command, ...inStore(await postgres.database(schemaOf(member))), ...ONE_FAILURE);
    expect(result.guarantee).toBeNull();
    expect(result.stderr.replace(/\s+/g, " ")).toMatch(/began to read orders past its end.*--reset/);
  });

  test("for a sink that takes a new record for one that it has saved", async (context) => {
    // The number in a record stands for its offset here, since both begin at 0 in every drill.
    const address = await postgres.database(`${TABLE}; create unique index on invoices (right(order_id::text, 12))`);
    const result = await grade(sink, ...UUIDS, ...inStore(address), ...ONE_FAILURE);
    context.expect(result.problem).toMatch(/in a second run without faults it missed \d+ records.*--reset/);
    const reset = ["--reset", psql(address, "delete from invoices")];
    context
      .expect(await grade(sink, ...UUIDS, ...inStore(address), ...ONE_FAILURE, ...reset))
      .toMatchObject({ code: 0 });
  });
});
