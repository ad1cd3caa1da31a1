// Published data-loss bugs. `grade` must fail each broken release, but for the misses that the manual names, and must
// pass each mended one.
import { test } from "vitest";
import { PAIRS } from "./real-bugs/pairs.ts";
import { grade, runsOf, WRITES } from "./support.ts";

const MISSES: string[] = [];

for (const { name, library, broken, mended, install } of PAIRS) {
  test.concurrent(`${library} ${broken} and ${mended}: ${name}`, async ({ expect }) => {
    const before = await grade(await install(broken), ...WRITES, "--fail-fast");
    const after = await grade(await install(mended), ...WRITES);
    expect.soft(runsOf(before, "missedRuns").length > 0, before.stderr).toBe(!MISSES.includes(name));
    expect(after.guarantee, after.stderr).toMatch(/^(at-least|exactly)-once$/);
  });
}
