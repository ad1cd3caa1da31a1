import { setTimeout as delay } from "node:timers/promises";
import type { KafkaError } from "@tidemark/client";
import { partitionName } from "@tidemark/protocol";
import { BadInputError } from "@tidemark/runtime";
import { checkWholeNumber } from "../../arguments/values.ts";
import { openAdmin } from "../../clients/admin.ts";
import type { ReassignArguments } from "./command.ts";

const POLL_MS = 100;

function parseReplicas(text: string): number[] {
  if (/^\s*\d{1,9}(\s*[,:]\s*\d{1,9})*\s*$/.test(text)) return text.split(/[,:]/).map(Number);
  throw new BadInputError(`${JSON.stringify(text.slice(0, 40))} is not a list of broker ids, such as 2,3,4.`);
}

export async function run(argv: ReassignArguments): Promise<void> {
  if (argv.cancel === (argv.replicas !== undefined)) throw new BadInputError("Give either --replicas or --cancel.");
  const replicas = argv.replicas === undefined ? null : parseReplicas(argv.replicas);
  const id = { topic: argv.topic, partition: checkWholeNumber("partition", argv.partition, [0, 2 ** 31 - 1]) };
  await using admin = await openAdmin(argv);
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
}
