// The same drills on tidemark and on Apache Kafka, under matching rules. The short form runs the tests marked "quick".
import { appendFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { processClusters } from "@tidemark/cluster/node";
import { cellDrill, clusterSpecOf, MATRIX_SETTINGS, SCENARIOS, splitStep, withSettings } from "@tidemark/drills";
import type { Drill, Scenario } from "@tidemark/drills";
import { builtInDrills, loadDrill } from "@tidemark/drills/node";
import { UNSTEADY, WAITS_IN_VAIN } from "./support/differences.ts";
import { KRAFT, ZOOKEEPER } from "./support/flavours.ts";
import { KAFKA_CACHE } from "./support/jars.ts";
import { SharedKafka } from "./support/shared-kafka.ts";
import { forBothSides, play } from "./support/outcome.ts";

const OWN_DRILLS = join(import.meta.dirname, "drills");
const RULES = [
  { rules: "current", flavour: KRAFT, elr: true },
  { rules: "classic", flavour: ZOOKEEPER, elr: false },
];
const QUICK = ["classic min-isr", "current eligible-leader", "current isolated-leader"];

const CONTRASTED = ["hanging-transaction", "late-end-txn"];
const NEWER_GROUPS = "with the consumer protocol";

const hasGroup = ({ steps }: Drill): boolean => steps.some((step) => splitStep(step)[0] === "join");

const LEFT_OUT: Record<string, string> = {
  "classic eligible-leader": "Kafka 3.5 has no eligible leader replicas",
  "classic hanging-transaction contrast": "Kafka 3.5 has no verification",
  "classic late-end-txn contrast": "Kafka 3.5 has no version 2",
  "classic commits-go-with-topic": "under ZooKeeper a topic's name stays taken for a while after its replicas are gone",
  "classic flush-ms-alone": "Kafka 3.5 checks flush.ms once, 30 s after it starts, which might be during the drill",
  "classic flush-ms-checked": "Kafka 3.5 does not check flush.ms until 30 s after it starts",
  "current last-replica-standing": "under these rules it is the drill eligible-leader",
  "current retention-overrun": "Kafka 4 allows no segment below 1 MiB",
};

/** Hits brokers one by one, since the order in which they are fenced decides who is eligible to lead. */
const oneByOne = (action: "isolate" | "kill", ids: readonly number[]) =>
  ids.flatMap((id) => [{ [action]: id }, { until: { fenced: id } }]);

/** Waits for a scenario's first writes to be committed, which acks=0 does not, and isolates brokers in order. */
function withoutRaces(scenario: Scenario): Scenario {
  const steps = scenario.steps.flatMap((step, index) => {
    if (index === 0) return [step, { until: { hw: 3 } }];
    const [name, ids] = splitStep(step);
    return name === "isolate" ? oneByOne(name, [ids as number].flat()) : [step];
  });
  return { ...scenario, steps };
}

function withRacksKilledInOrder(drill: Drill): Drill {
  const steps = drill.steps.flatMap((step) => {
    const [name, rack] = splitStep(step);
    const ids = name === "kill" ? drill.racks?.[rack as string] : undefined;
    return ids ? oneByOne("kill", ids) : [step];
  });
  return { ...drill, steps };
}

/** Under ZooKeeper the controller is an extra broker, which a drill cannot see. It must not coordinate the group. */
function withOwnCoordinators(drill: Drill): Drill {
  const brokers = [1, 2, 3].slice(0, clusterSpecOf(drill).brokers);
  return hasGroup(drill) ? { groupCoordinators: brokers, ...drill } : drill;
}

const ownDrills = readdirSync(OWN_DRILLS).map((file) => loadDrill(join(OWN_DRILLS, file)));
const drills = [...builtInDrills(), ...ownDrills].map(withRacksKilledInOrder);
const cases: { title: string; drills: Drill[] }[] = [
  ...drills.map((drill) => ({ title: drill.name, drills: [drill] })),
  ...["retry-duplicates", "retry-reordering"].map((name) => ({
    title: `${name} with idempotence`,
    drills: [withSettings(loadDrill(name), { "enable.idempotence": true })],
  })),
  ...drills
    .filter(({ name }) => CONTRASTED.includes(name))
    .map((drill) => ({ title: `${drill.name} contrast`, drills: [withSettings(drill, drill.contrasts![0]!.set)] })),
  ...drills.filter(hasGroup).map((drill) => ({
    title: `${drill.name} ${NEWER_GROUPS}`,
    drills: [withSettings(drill, { "group.protocol": "consumer" })],
  })),
  ...SCENARIOS.map((scenario) => ({
    title: `matrix ${scenario.name}`,
    drills: MATRIX_SETTINGS.map((setting) => cellDrill(withoutRaces(scenario), setting)),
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
    if (name in LEFT_OUT || (flavour === ZOOKEEPER && title.endsWith(NEWER_GROUPS))) continue;
    test(QUICK.includes(name) ? `${name} (quick)` : name, async ({ onTestFailed }) => {
      onTestFailed(() => sharedKafka.close());
      // These need a new Kafka: __transaction_state cannot be deleted, and earlier members may still be in the group.
      if (written[0]!.transactionCoordinators || hasGroup(written[0]!)) await sharedKafka.close();
      const both = written.map((drill) =>
        forBothSides(flavour === ZOOKEEPER ? withOwnCoordinators(drill) : drill, elr),
      );
      const [tidemark, kafka] = await Promise.all([
        play(processClusters, both, index),
        play(sharedKafka.clusters(flavour), both, index),
      ]);
      appendFileSync(join(KAFKA_CACHE, "outcomes.jsonl"), `${JSON.stringify({ name, tidemark, kafka })}\n`);

      for (const outcome of [tidemark, kafka]) if (name in UNSTEADY) delete outcome[UNSTEADY[name]!];
      expect(tidemark).toEqual(kafka);
      expect(tidemark.problems).toBe("");
      // Two clusters on which the story never happened would agree too.
      expect(tidemark["waits in vain"]).toBe(WAITS_IN_VAIN[name] ?? "");
    });
  }
}
