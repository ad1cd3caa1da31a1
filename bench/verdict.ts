// Time to a verdict: a drill from the launch of its cluster to its last count, on tidemark and on Apache Kafka.
import { deepStrictEqual } from "node:assert/strict";
import { processClusters } from "@tidemark/cluster/node";
import { loadDrill } from "@tidemark/drills/node";
import { KRAFT } from "../test/kafka/support/flavours.ts";
import { SharedKafka } from "../test/kafka/support/shared-kafka.ts";
import { forBothSides, play, type Facts } from "../test/kafka/support/outcome.ts";
import { Figures } from "./figures.ts";
import { timed } from "./generators.ts";
import type { SystemName } from "./systems.ts";

const DRILLS = ["unclean-election", "zombie-producer"];

export async function timeToVerdict(rounds: number): Promise<Figures<SystemName>> {
  const figures = new Figures<SystemName>(["tidemark", "kafka"]);
  const kafka = new SharedKafka();
  const clusters = { tidemark: processClusters, kafka: kafka.clusters(KRAFT) };
  // The first start fetches Kafka, and the second makes the class archives with which later ones are quicker.
  for (let starts = 0; starts < 2; starts++) {
    await clusters.kafka({ brokers: 1, settings: {} });
    await kafka.close();
  }
  for (let round = 0; round < rounds; round++) {
    for (const name of DRILLS) {
      const drill = forBothSides(loadDrill(name), true);
      const outcomes: Facts[] = [];
      for (const side of ["tidemark", "kafka"] as const) {
        const seconds = await timed(async () => outcomes.push(await play(clusters[side], [drill], 0))).finally(() =>
          kafka.close(),
        );
        figures.add(`${name}, s`, side, seconds);
      }
      deepStrictEqual(outcomes[0], outcomes[1]);
    }
  }
  return figures;
}
