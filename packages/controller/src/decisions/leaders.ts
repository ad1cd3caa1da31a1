import { NO_LEADER, type ControlRequest } from "@tidemark/metadata";
import { ErrorCode, OK, refusal, type Outcome, type TopicPartition } from "@tidemark/protocol";
import type { Decision } from "../decision.ts";
import { changePartition } from "../partition-change.ts";

type Request = ControlRequest<"elect-leaders">;

/**
 * Holds the elections that an operator or the rebalance timer asks for. An unclean election overrides the topic's
 * config, but is held only for a partition without a leader.
 */
export function electLeaders(decision: Decision, { type, partitions }: Request): (Outcome & TopicPartition)[] {
  const results = (partitions ?? decision.image.partitions()).map(({ topic, partition }) => ({
    topic,
    partition,
    ...elect(decision, type, { topic, partition }),
  }));
  return partitions ? results : results.filter(({ errorCode }) => errorCode !== ErrorCode.ELECTION_NOT_NEEDED);
}

function elect(decision: Decision, type: Request["type"], { topic, partition }: TopicPartition): Outcome {
  const state = decision.image.partition(topic, partition);
  if (state === undefined) return refusal("UNKNOWN_TOPIC_OR_PARTITION", "There is no such partition.");
  const preferred = state.replicas[0]!;
  if (type === "preferred" ? state.leader === preferred : state.leader !== NO_LEADER) {
    return refusal("ELECTION_NOT_NEEDED", `Broker ${state.leader} already leads.`);
  }
  const cause = type === "preferred" ? "preferred" : "requested";
  const { leader } = changePartition(decision, state, { cause, election: type });
  if (type === "unclean")
    return leader === NO_LEADER ? refusal("ELIGIBLE_LEADERS_NOT_AVAILABLE", "No replica is up.") : OK;
  return leader === preferred ? OK : refusal("PREFERRED_LEADER_NOT_AVAILABLE", `Broker ${preferred} is not in sync.`);
}
