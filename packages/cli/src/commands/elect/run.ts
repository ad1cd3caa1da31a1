import { partitionName } from "@tidemark/protocol";
import { BadInputError } from "@tidemark/runtime";
import { checkWholeNumber } from "../../arguments/values.ts";
import { openAdmin } from "../../clients/admin.ts";
import type { ElectArguments } from "./command.ts";

const WHY_NOT: Record<string, string> = {
  ELECTION_NOT_NEEDED: "no election is needed",
  PREFERRED_LEADER_NOT_AVAILABLE: "its preferred leader is down or outside the ISR. Try again once it is in sync",
  ELIGIBLE_LEADERS_NOT_AVAILABLE: "none of its replicas is alive. Start one",
  UNKNOWN_TOPIC_OR_PARTITION: "there is no such partition",
};

export async function run(argv: ElectArguments): Promise<void> {
  const { topic, partition, unclean } = argv;
  if (partition !== undefined) checkWholeNumber("partition", partition, [0, 2 ** 31 - 1]);
  if (partition !== undefined && topic === undefined) throw new BadInputError("--partition needs a --topic.");
  await using admin = await openAdmin(argv);
  const known = topic === undefined ? undefined : (await admin.describeTopics([topic]))[0]!.partitions;
  const chosen = (partition === undefined ? known : [{ partition }])?.map((one) => ({
    topic: topic!,
    partition: one.partition,
  }));
  const results = await admin.electLeaders(unclean ? "unclean" : "preferred", chosen);
  if (results.some(({ error }) => error !== undefined && error !== "ELECTION_NOT_NEEDED")) process.exitCode = 1;
  const elected = unclean ? "a leader is elected" : "the preferred leader is elected";
  const lines = results.map(
    (one) => `${partitionName(one)}: ${one.error ? (WHY_NOT[one.error] ?? one.error) : elected}.`,
  );
  console.log(argv.json ? JSON.stringify({ results }) : lines.join("\n") || "No partition needs an election.");
}
