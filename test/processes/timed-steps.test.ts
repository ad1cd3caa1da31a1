import { expect, test } from "vitest";
import { processClusters } from "@tidemark/cluster/node";
import { formatDrill, parseDrill, runDrill } from "@tidemark/drills";

test("a file with times is written back as it was read, and runs on real processes", async () => {
  const text =
    "name: mine\nproducer:\n  acks: 1\nsteps:\n  - { at: 0, isolate: 1 }\n  - { at: 200.5, produce: 2 }\n  - until: { leader: 2 }\n";
  const drill = parseDrill(text, "mine.yaml");
  expect(formatDrill(drill)).toBe(text);
  expect((await runDrill(processClusters, drill)).ledger).toMatchObject({ acked: 2, lost: 2 });
});
