import type { FollowerView, ReplicaView } from "@tidemark/metadata";
import { UNKNOWN_OFFSET, type FollowerProgress } from "./replication/follower-progress.ts";
import type { Partition } from "./replication/partition.ts";

/** Describes a replica for the broker's HTTP API and its metrics. */
export function replicaView(partition: Partition): ReplicaView {
  const { id, context, state, role, log, minIsr } = partition;
  const { leader, leaderEpoch, replicas, adding, isr } = state;
  const followerView = ({ id: follower, leo, lastCaughtUpTime }: FollowerProgress): FollowerView => {
    const msLeft = lastCaughtUpTime + log.config["replica.lag.time.max.ms"] - context.env.clock.monotonic();
    return {
      id: follower,
      leo: leo === UNKNOWN_OFFSET ? null : leo,
      msLeftInIsr: isr.includes(follower) && leo < log.endOffset ? Math.max(0, Math.round(msLeft)) : null,
    };
  };
  return {
    topic: id.topic,
    partition: id.partition,
    broker: context.id,
    topicId: partition.topicId,
    role: role?.kind ?? "follower",
    leader,
    leaderEpoch,
    partitionEpoch: state.partitionEpoch,
    replicas,
    adding,
    isr,
    minIsr,
    logStartOffset: log.startOffset,
    lastStableOffset: log.lastStableOffset,
    highWatermark: log.highWatermark,
    leo: log.endOffset,
    sizeBytes: log.files.sizeBytes,
    epochs: log.epochs.entries,
    followers: role?.kind === "leader" ? [...role.isr.followers.values()].map(followerView) : [],
  };
}
