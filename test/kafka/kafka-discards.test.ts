import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { takeDiscards, watchDiscards } from "@tidemark/cluster";
import { offsetFileName } from "@tidemark/protocol";
import { nodeEnvironment } from "@tidemark/runtime/node";
import { scratchFolder } from "../support/command.ts";
import { KafkaDiscards } from "./support/kafka-discards.ts";

test.each([
  { how: "compaction", when: "has been replaced", others: [".log"] },
  { how: "compaction", when: "is about to be replaced", others: [".log.swap"] },
  { how: "retention", when: "has no successor", others: [] },
])("a first segment that $when was removed by $how (quick)", ({ how, others }) => {
  const source = { broker: 1, disk: nodeEnvironment().disk, dir: join(scratchFolder(), "broker-1") };
  const folder = join(source.dir, "orders-0");
  mkdirSync(folder, { recursive: true });
  for (const suffix of [".log.deleted", ...others]) writeFileSync(join(folder, offsetFileName(0, suffix)), "");
  writeFileSync(join(folder, offsetFileName(2, ".log")), "");

  watchDiscards(source, "orders");
  new KafkaDiscards().collect(source);
  const reasons: string[] = [];
  takeDiscards(source, "orders", (discard) => reasons.push(discard.how));
  expect(reasons).toEqual([how]);
});
