import { setTimeout as delay } from "node:timers/promises";
import type { KafkaError } from "@tidemark/client";
import { partitionName } from "@tidemark/protocol";
import { BadInputError } from "@tidemark/runtime";
import { checkWholeNumber, clusterOptions, defineCommand, jsonOption } from "../../arguments/options.ts";

const POLL_MS = 100;

function parseReplicas(text: string): number[] {
  if (/^\s*\d{1,9}(\s*[,:]\s*\d{1,9})*\s*$/.test(text)) return text.split(/[,:]/).map(Number);
  throw new BadInputError(`${JSON.stringify(text.slice(0, 40))} is not a list of broker ids, as 2,3,4 is.`);
}

export const reassignCommand = defineCommand({
  command: "reassign",
  describe: "Move a partition to other brokers while it serves",
  options: {
    topic: { type: "string", demandOption: true, requiresArg: true, describe: "The topic" },
    partition: { type: "number", default: 0, requiresArg: true, describe: "The partition" },
    replicas: { type: "string", requiresArg: true, describe: "The new replicas, preferred leader first, as in 2,3,4" },
    cancel: { type: "boolean", default: false, describe: "Undo a move that has not finished" },
    wait: { type: "boolean", default: false, describe: "Return only once the new replicas have caught up" },
    ...clusterOptions,
    ...jsonOption,
  },
  async handler(argv) {
    if (argv.cancel === (argv.replicas !== undefined)) throw new BadInputError("Give either --replicas or --cancel.");
    const replicas = argv.replicas === undefined ? null : parseReplicas(argv.replicas);
    const id = { topic: argv.topic, partition: checkWholeNumber("partition", argv.partition, [0, 2 ** 31 - 1]) };
    await using admin = await (await import("../../clients/admin.ts")).openAdmin(argv);
    await admin.reassign([{ ...id, replicas }]).catch((error: KafkaError) => {
      throw error.code === "INVALID_REPLICA_ASSIGNMENT" ? new BadInputError(error.message) : error;
    });

    const hasMoved = async (): Promise<boolean> => {
      const state = (await admin.describeTopics([id.topic]))[0]!.partitions[id.partition]!;
      return state.replicas.join() === replicas!.join() && replicas!.every((broker) => state.isr.includes(broker));
    };
    if (replicas && argv.wait) while (!(await hasMoved())) await delay(POLL_MS);
    const name = partitionName(id);
    const text = replicas
      ? `${name} ${argv.wait ? "has moved" : "is moving"} to the replicas [${replicas.join(", ")}].`
      : `The move of ${name} is cancelled.`;
    console.log(argv.json ? JSON.stringify({ ...id, replicas }) : text);
  },
});
