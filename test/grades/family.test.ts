// The judge of `grade`: each member of the family must get the grade that its switches deserve. ROUNDS=3 runs each thrice.
import { isDeepStrictEqual } from "node:util";
import { beforeAll, expect, test } from "vitest";
import { adviceNameOf, groupCauses } from "@tidemark/drills";
import { deserved, MEMBERS, mend } from "./family/members.ts";
import { grade, python, REPEATS, runsOf, WRITES } from "./support.ts";

/** For each flaw, the pieces of advice that say to do what `mend` does. The first that a user reads must be among them. */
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
  "shutdown=commits-fetched": ["shutdown"],
  "producer=acks-1": ["acks-all"],
  "audit=unchecked": ["commit-last", "check-writes"],
};

/** CI grades these. */
const QUICK = ["confluent-kafka transactions=on", "kafkajs failed=dead-letter", "confluent-kafka commit=polled"];

const passes = (guarantee) => guarantee === "exactly-once" || guarantee === "at-least-once";
const flawOf = ({ name }) => Object.keys(MENDED_BY).find((flaw) => name.split(" ").includes(flaw));

beforeAll(python);

test("the advice for each flaw leads to a member that deserves to pass (quick)", () => {
  expect(MEMBERS.length).toBeGreaterThanOrEqual(40);
  for (const member of MEMBERS.filter(({ switches }) => !passes(deserved(switches)))) {
    const mended = MEMBERS.find(
      ({ library, switches }) => library === member.library && isDeepStrictEqual(switches, mend(member.switches)),
    );
    expect(flawOf(member), member.name).toBeDefined();
    expect(deserved(mended.switches), member.name).toSatisfy(passes);
  }
});

for (const member of MEMBERS) {
  const { name, switches, command, options } = member;
  const right = deserved(switches);
  test.concurrent(
    `${name} is ${right}${QUICK.includes(name) ? " (quick)" : ""}`,
    { repeats: REPEATS },
    async ({ expect }) => {
      const result = await grade(command, ...WRITES, ...options);
      expect(result.guarantee, result.stderr).toBe(right);
      expect(result.code).toBe(passes(right) ? 0 : 1);
      expect(result.judged).toEqual(switches.audit === "off" ? ["invoices"] : ["invoices", "audit"]);
      const [commonest] = groupCauses(runsOf(result, "missedRuns"));
      if (commonest) expect(MENDED_BY[flawOf(member)]).toContain(adviceNameOf(commonest.runs[0].cause));
    },
  );
}
