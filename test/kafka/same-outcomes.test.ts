// The same drills on tidemark and on Apache Kafka, under matching rules. The short form runs the tests marked "quick".
import { appendFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Drill } from "@tidemark/lab/drill/schema";
import { clusterSpecOf, withSettings } from "@tidemark/lab/drill/settings";
import { cellDrill, MATRIX_SETTINGS } from "@tidemark/lab/matrix/run-matrix";
import { SCENARIOS } from "@tidemark/lab/matrix/scenarios";
import { builtInDrills, loadDrill } from "@tidemark/lab/node/drill-files";
import { processClusters } from "@tidemark/lab/node/process-cluster";
import { afterAll, expect, test } from "vitest";
import { KNOWN_DIFFERENCES } from "./differences.ts";
import { KRAFT, ZOOKEEPER } from "./flavours.ts";
import { KAFKA_CACHE } from "./jars.ts";
import { SharedKafka } from "./lab-kafka.ts";
import { forBothSides, play } from "./outcome.ts";

const OWN_DRILLS = join(import.meta.dirname, "drills");
const RULES = [
  { rules: "current", flavour: KRAFT, elr: true },
  { rules: "classic", flavour: ZOOKEEPER, elr: false },
];
const QUICK = ["classic min-isr", "current eligible-leader", "current isolated-leader"];

const LEFT_OUT: Record<string, string> = {
  "classic eligible-leader": "Kafka 3.5 has no eligible leader replicas",
  "classic coordinator-failover": "the extra broker that is the controller might also be the coordinator",
  "current last-replica-standing": "under these rules it is the drill eligible-leader",
  "current retention-overrun": "Kafka 4 allows no segment below 1 MiB",
};

const drills = [...builtInDrills(), ...readdirSync(OWN_DRILLS).map((file) => loadDrill(join(OWN_DRILLS, file)))];
const cases: { title: string; drills: Drill[] }[] = [
  ...drills.map((drill) => ({ title: drill.name, drills: [drill] })),
  ...["retry-duplicates", "retry-reordering"].map((name) => ({
    title: `${name} with idempotence`,
    drills: [withSettings(loadDrill(name), { "enable.idempotence": true })],
  })),
  ...SCENARIOS.map((scenario) => ({
    title: `matrix ${scenario.name}`,
    drills: MATRIX_SETTINGS.map((setting) => cellDrill(scenario, setting)),
  })),
];

// Neighbours with equal settings share a Kafka cluster.
const specOf = ({ drills: [first] }: (typeof cases)[0]) => JSON.stringify(clusterSpecOf(first!));
cases.sort((a, b) => specOf(a).localeCompare(specOf(b)));
const sharedKafka = new SharedKafka();
afterAll(() => sharedKafka.close());

for (const { rules, flavour, elr } of RULES) {
  for (const [index, { title, drills: written }] of cases.entries()) {
    const name = `${rules} ${title}`;
    if (name in LEFT_OUT) continue;
    test(QUICK.includes(name) ? `${name} (quick)` : name, async ({ onTestFailed }) => {
      onTestFailed(() => sharedKafka.close());
      const both = written.map((drill) => forBothSides(drill, elr));
      const [tidemark, kafka] = await Promise.all([
        play(processClusters, both, index),
        play(sharedKafka.clusters(flavour), both, index),
      ]);
      appendFileSync(join(KAFKA_CACHE, "outcomes.jsonl"), `${JSON.stringify({ name, tidemark, kafka })}\n`);

      const facts = Object.keys({ ...tidemark, ...kafka });
      const differing = facts.filter((fact) => tidemark[fact] !== kafka[fact]);
      const differences = Object.fromEntries(differing.map((fact) => [fact, [tidemark[fact], kafka[fact]]]));
      expect(differences).toEqual(KNOWN_DIFFERENCES[name] ?? {});
      expect(tidemark.problems).toBe("");
    });
  }
}
