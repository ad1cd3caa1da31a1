// The judge of `grade`. It grades a family of services whose right grades are known from their switches, which
// family/members.ts describes. ROUNDS=3 grades each of them three times.
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { adviceNameOf, groupCauses } from "@tidemark/drills";
import { callsApi, deserved, MEMBERS, mend, resetOf, schemaOf } from "./family/members.ts";
import { SELECT_ROWS, storeOf, writesTopic } from "./family/members.ts";
import { PASSWORD, psql, startPostgres } from "./support/postgres.ts";
import { grade, python, REPEATS, run, runsOf, scratch, WRITES } from "./support/grade.ts";

/**
 * For each flaw, the names of the advice that leads to the fix which `mend` makes. The first advice that `grade` prints
 * must be one of them.
 */
const MENDED_BY = {
  "commit=before": ["commit-last"],
  "commit=polled": ["commit-last", "check-writes"],
  "commit=unawaited": ["commit-last", "check-writes"],
  "failed=skip": ["check-writes"],
  "failed=give-up": ["check-writes"],
  "failed=careless-dead-letter": ["check-writes"],
  "failed=undeclared": ["declare-topic"],
  "work=last-only": ["check-writes"],
  "work=hasty-pool": ["commit-last", "check-writes"],
  "transactions=no-rewind": ["rewind"],
  "rebalance=commits-fetched": ["rebalance"],
  "rebalance=drops-all": ["keep-work"],
  "shutdown=commits-fetched": ["shutdown"],
  "producer=acks-1": ["acks-all"],
  "audit=unchecked": ["commit-last", "check-writes"],
};

/** Like `MENDED_BY`, for the members whose work goes to a database or an API. */
const SINK_MENDED_BY = {
  "commit=before": ["save-first"],
  "commit=polled": ["save-first"],
  "commit=stored-early": ["save-first"],
  "failed=skip": ["heed-errors"],
  "failed=give-up": ["heed-errors"],
  "errors=swallowed": ["heed-errors"],
  "errors=commit-swallowed": ["heed-errors"],
  "errors=status-ignored": ["heed-errors"],
  "errors=outage-swallowed": ["heed-errors"],
  "save=mark-first": ["save-first"],
  "work=hasty-pool": ["save-first", "heed-errors"],
};

/** The members that `--quick` grades, as CI does. */
const QUICK = [
  "confluent-kafka transactions=on",
  "kafkajs failed=dead-letter",
  "confluent-kafka commit=polled",
  "confluent-kafka protocol=consumer rebalance=drops-all work=pool failed=retry",
  "confluent-kafka to=postgres sql=transaction tls=on errors=commit-swallowed",
  "confluent-kafka to=api save=idempotency-key failed=retry",
];

const passes = (guarantee) => guarantee === "exactly-once" || guarantee === "at-least-once";
const rightAdvice = (member) =>
  Object.entries(storeOf(member) || callsApi(member) ? SINK_MENDED_BY : MENDED_BY).find(([flaw]) =>
    member.name.split(" ").includes(flaw),
  )?.[1];

let postgres;
beforeAll(async () => void ([, postgres] = await Promise.all([python(), startPostgres()])));
afterAll(() => postgres.close());

/** Makes the member's store. Resolves with the variables that its command needs, and the options that lead to it. */
async function openStore(member, context): Promise<[prefix: string, ...options: string[]]> {
  if (storeOf(member) === undefined) return [""];
  if (storeOf(member) === "sqlite") {
    const file = join(scratch(context), "shop.db");
    await run("sqlite3", [file, schemaOf(member)]);
    return [`SQLITE_FILE='${file}' `, "--outputs", `sqlite3 '${file}' '${SELECT_ROWS}'`];
  }
  const address = await postgres.database(schemaOf(member));
  const reset = resetOf(member) ? ["--reset", psql(address, resetOf(member))] : [];
  return ["", "--depends", `DATABASE_URL=${address}`, "--outputs", psql(address, SELECT_ROWS), ...reset];
}

const destinationsOf = (member) =>
  [
    writesTopic(member) && "invoices",
    member.switches.audit !== "off" && "audit",
    storeOf(member) && "stored rows",
    callsApi(member) && "calls to PAYMENTS",
  ].filter(Boolean);

test("the advice for each flaw leads to a member that deserves to pass (quick)", () => {
  expect(MEMBERS.length).toBeGreaterThanOrEqual(40);
  for (const member of MEMBERS.filter(({ switches }) => !passes(deserved(switches)))) {
    const mended = MEMBERS.find(
      ({ library, switches }) => library === member.library && isDeepStrictEqual(switches, mend(member.switches)),
    );
    expect(rightAdvice(member), member.name).toBeDefined();
    expect(deserved(mended.switches), member.name).toSatisfy(passes);
  }
});

for (const member of MEMBERS) {
  const { name, switches, command, options } = member;
  const right = deserved(switches);
  test.concurrent(
    `${name} is ${right}${QUICK.includes(name) ? " (quick)" : ""}`,
    // A member with --reset takes longer, since its drills run one at a time.
    { repeats: REPEATS, timeout: resetOf(member) ? 1_200_000 : undefined },
    async (context) => {
      const [{ expect }, [prefix, ...store]] = [context, await openStore(member, context)];
      const others = [...(writesTopic(member) ? WRITES : []), ...(callsApi(member) ? ["--calls", "PAYMENTS"] : [])];
      const result = await grade(prefix + command, ...others, ...store, ...options);
      expect(result.guarantee, result.stderr).toBe(right);
      expect(result.code).toBe(passes(right) ? 0 : 1);
      expect(result.judged).toEqual(destinationsOf(member));
      expect(JSON.stringify(result)).not.toContain(PASSWORD);
      const [commonest] = groupCauses(runsOf(result, "missedRuns"));
      if (commonest) expect(rightAdvice(member)).toContain(adviceNameOf(commonest.runs[0].cause));
    },
  );
}
