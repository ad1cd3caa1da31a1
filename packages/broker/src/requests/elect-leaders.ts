import { ElectionType, ElectLeaders, ErrorCode } from "@tidemark/protocol";
import { controllerTimeout, partitionOutcomes } from "../admin/forwarding.ts";
import type { BrokerWith } from "../server/broker-services.ts";
import { handler } from "../server/handler.ts";

export const electLeaders = handler(
  ElectLeaders,
  async (broker: BrokerWith<"forward">, { electionType, topics, timeoutMs }) => {
    const type = (["preferred", "unclean"] as const).find((name) => ElectionType[name] === electionType);
    if (!type) return { errorCode: ErrorCode.INVALID_REQUEST, topics: [] };
    const partitions = topics?.flatMap(({ name, partitions }) =>
      partitions.map((partition) => ({ topic: name, partition })),
    );
    const { errorCode, results } = await broker.forward(
      "elect-leaders",
      { type, partitions },
      controllerTimeout(timeoutMs),
    );
    // Version 0 has no error code for the whole request, so each partition carries the error.
    return { errorCode, topics: partitionOutcomes(results ?? partitions?.map((each) => ({ ...each, errorCode }))) };
  },
);
