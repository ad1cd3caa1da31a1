// Published data-loss bugs: `grade` must fail each broken release, and pass each mended one that deserves it.
import { test } from "vitest";
import { PAIRS } from "./real-bugs/pairs.ts";
import { grade, runsOf, WRITES } from "./support/grade.ts";

/**
 * These mended releases still lose records in another way. So only one failure is tried on them, which shows the
 * published bug and not the other one.
 */
const STILL_LOSING = {
  // After a nack it seeks back, and its next bare commit() takes along the offset that was stored before the seek.
  "faststream-auto-commit": "crash-before-write",
  // A send that fails hands its sequence number to the next, although it may have been appended.
  "kafkajs-concurrent-sends": "backlog",
};

for (const { name, library, broken, mended, install } of PAIRS) {
  test.concurrent(`${library} ${broken} and ${mended}: ${name}`, async ({ expect }) => {
    const only = name in STILL_LOSING ? ["--only", STILL_LOSING[name]] : [];
    const before = await grade(await install(broken), ...WRITES, ...only, "--fail-fast");
    expect(runsOf(before, "missedRuns"), before.stderr).not.toEqual([]);
    const after = await grade(await install(mended), ...WRITES, ...only);
    expect(after.passed, after.stderr).toBe(true);
  });
}
