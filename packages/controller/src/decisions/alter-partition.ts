import { NO_BROKER_EPOCH, type IsrProposal, type MetadataImage, type PartitionState } from "@tidemark/metadata";
import { OK, refusal, type ErrorName, type Outcome } from "@tidemark/protocol";
import type { Decision } from "../decision.ts";
import { changePartition } from "../partition-change.ts";

/** Accepts or refuses a leader's proposal for its partition's ISR. */
export function alterPartition(
  decision: Decision,
  sender: number,
  proposal: IsrProposal,
): Outcome & { state?: PartitionState } {
  const { topic, partition } = proposal;
  const isr = proposal.isr.map(({ brokerId }) => brokerId);
  const error = findError(decision.image, sender, proposal);
  if (error !== undefined) {
    decision.report({ kind: "isr-change-refused", topic, partition, leader: sender, proposed: isr, error });
    return refusal(error);
  }
  const before = decision.image.partition(topic, partition)!;
  const state = changePartition(decision, before, { cause: "lag", set: { isr, recovering: false }, force: true });
  // The new ISR may have completed a reassignment, which can end the sender's leader epoch.
  return state.leaderEpoch === before.leaderEpoch ? { ...OK, state } : refusal("NEW_LEADER_ELECTED");
}

function findError(image: MetadataImage, sender: number, proposal: IsrProposal): ErrorName | undefined {
  const { topic, topicId, partition, leaderEpoch, partitionEpoch } = proposal;
  const state = image.topics.get(topic)?.id === topicId ? image.partition(topic, partition) : undefined;
  if (state === undefined) return "UNKNOWN_TOPIC_OR_PARTITION";
  if (leaderEpoch > state.leaderEpoch || partitionEpoch > state.partitionEpoch) return "NOT_CONTROLLER";
  if (leaderEpoch < state.leaderEpoch) return "FENCED_LEADER_EPOCH";
  if (sender !== state.leader) return "INVALID_REQUEST";
  if (partitionEpoch < state.partitionEpoch) return "INVALID_UPDATE_VERSION";

  const isr = proposal.isr.map(({ brokerId }) => brokerId);
  const sound =
    isr.includes(sender) && new Set(isr).size === isr.length && isr.every((id) => state.replicas.includes(id));
  if (!sound) return "INVALID_REQUEST";
  for (const { brokerId, brokerEpoch } of proposal.isr) {
    // While a proposal is on its way, a follower in it may restart with an empty disk. Its new broker epoch shows that.
    const restarted = brokerEpoch !== NO_BROKER_EPOCH && brokerEpoch !== image.brokers.get(brokerId)?.epoch;
    if (restarted || !image.isActive(brokerId)) return "INELIGIBLE_REPLICA";
  }
  return undefined;
}
