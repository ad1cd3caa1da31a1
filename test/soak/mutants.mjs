// Guards to undo, one at a time, to show that the invariants notice. Each is a replacement in a copy of one source
// file, made while bundling.
export const MUTANTS = {
  "truncate-to-high-watermark": {
    about: "a follower cuts its log to its high watermark when the leader changes (KIP-101)",
    file: "broker/src/replication/follower.ts",
    guard: 'this.policy === "high-watermark" && ',
    without: "",
  },
  "compare-offsets-only": {
    about: "the leader says where an epoch ends, and not that it lacks that epoch (KIP-279)",
    file: "broker/src/replication/leader.ts",
    guard: "if (ours.epoch < lastFetchedEpoch || ours.endOffset < fetchOffset) return ours;",
    without: "if (ours.endOffset < fetchOffset) return { ...ours, epoch: lastFetchedEpoch };",
  },
  "commit-on-proposed-isr": {
    about: "the leader commits on an ISR that the controller has not accepted (KIP-497)",
    file: "broker/src/replication/isr.ts",
    guard: "[...new Set([...this.maximal, ...isr])]",
    without: "isr",
  },
  "ignore-broker-epoch": {
    about: "the controller admits a follower that has restarted since it was proposed (KIP-903)",
    file: "controller/src/decisions/alter-partition.ts",
    guard: "restarted || ",
    without: "",
  },
  "join-at-stale-high-watermark": {
    about: "a follower joins the ISR at a new leader's high watermark (KAFKA-7128)",
    file: "broker/src/replication/isr.ts",
    guard: " && follower.leo >= this.epochStartOffset",
    without: "",
  },
  "count-diverging-fetch": {
    about: "a fetch from a diverged log counts as progress (KAFKA-13141)",
    file: "broker/src/replication/leader.ts",
    guard: "if (verdict !== ErrorCode.NONE) return verdict;",
    without: `if (typeof verdict !== "number") {
      follower.recordFetch(position.fetchOffset, brokerEpoch, this.log.endOffset, env.clock.monotonic());
      this.maybeAdvanceHighWatermark();
    }
    if (verdict !== ErrorCode.NONE) return verdict;`,
  },
  "forget-producers": {
    about: "a new leader does not know the sequence numbers that its predecessor took",
    file: "broker/src/replication/leader.ts",
    guard: "this.epochStartOffset = this.log.endOffset;",
    without: "this.epochStartOffset = this.log.endOffset; this.log.producers.expire(Infinity);",
  },
  "commit-below-min-isr": {
    about: "the high watermark moves on while there are eligible leader replicas (KIP-966)",
    file: "broker/src/replication/leader.ts",
    guard: "partition.context.metadata.elrEnabled && this.isUnderMinIsr()",
    without: "false",
  },
};
