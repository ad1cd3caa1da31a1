import { partitionName } from "@tidemark/protocol";
import { BadInputError } from "@tidemark/runtime";
import { checkWholeNumber, clusterOptions, defineCommand, jsonOption } from "../../arguments/options.ts";

const WHY_NOT: Record<string, string> = {
  ELECTION_NOT_NEEDED: "no election is needed",
  PREFERRED_LEADER_NOT_AVAILABLE: "its preferred leader is down or outside the ISR. Try again once it is in sync",
  ELIGIBLE_LEADERS_NOT_AVAILABLE: "none of its replicas is alive. Start one",
  UNKNOWN_TOPIC_OR_PARTITION: "there is no such partition",
};

export const electCommand = defineCommand({
  command: "elect",
  describe: "Hand leadership back to each partition's first replica, or force an unclean election",
  options: {
    topic: { type: "string", requiresArg: true, defaultDescription: "all", describe: "Only in this topic" },
    partition: { type: "number", requiresArg: true, defaultDescription: "all", describe: "Only in this partition" },
    unclean: {
      type: "boolean",
      default: false,
      describe: "Give offline partitions a leader from outside the ISR, which can lose acknowledged records",
    },
    ...clusterOptions,
    ...jsonOption,
  },
  async handler(argv) {
    const { topic, partition, unclean } = argv;
    if (partition !== undefined) checkWholeNumber("partition", partition, [0, 2 ** 31 - 1]);
    if (partition !== undefined && topic === undefined) throw new BadInputError("--partition needs a --topic.");
    await using admin = await (await import("../../clients/admin.ts")).openAdmin(argv);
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
  },
});
