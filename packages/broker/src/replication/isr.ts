import assert from "node:assert/strict";
import { NO_BROKER_EPOCH } from "@tidemark/metadata";
import { ErrorCode } from "@tidemark/protocol";
import type { Log } from "../log/log.ts";
import { FollowerProgress, UNKNOWN_OFFSET } from "./follower-progress.ts";
import type { Replica } from "./replica.ts";

export const shortestLagLimit = (replicas: readonly { readonly log: Log }[]): number =>
  replicas.reduce((ms, { log }) => Math.min(ms, log.config["replica.lag.time.max.ms"]), Infinity);

/** A leader's view of who is in sync. The controller owns the ISR; a leader only proposes, one change at a time. */
export class Isr {
  readonly followers = new Map<number, FollowerProgress>();
  /**
   * The ISR together with any proposal under way. The controller may hold either set at this moment and elect from
   * it, so a record is committed only once both have it.
   */
  maximal: readonly number[] = [];
  /** Stands for the proposal under way, if there is one. */
  private proposal: object | undefined;

  constructor(
    private readonly partition: Replica,
    private readonly epochStartOffset: number,
    private readonly recheckHighWatermark: () => void,
  ) {}

  /** Takes over the controller's ISR, and drops any proposal: one that names an older partition epoch is refused. */
  adopt(): void {
    const { state, log, context } = this.partition;
    assert(state.isr.includes(context.id), "a leader is in its ISR");
    this.proposal = undefined;
    this.maximal = state.isr;
    for (const id of state.replicas) {
      if (id === context.id || this.followers.has(id)) continue;
      const lastCaughtUpTime = state.isr.includes(id) ? context.env.clock.monotonic() : -Infinity;
      this.followers.set(id, new FollowerProgress(id, lastCaughtUpTime, log.endOffset));
    }
    // The winner of an unclean election has nothing to repair, and says so by proposing its ISR unchanged.
    if (state.recovering) this.propose(state.isr);
  }

  close(): void {
    this.proposal = undefined;
  }

  /** The smallest LEO among those who must hold a record before it is committed. */
  lowestLeo(): number {
    let lowest = this.partition.log.endOffset;
    for (const follower of this.followers.values()) {
      if (follower.leo >= lowest) continue;
      // Also wait for a caught-up follower outside the ISR. Under steady writes it could otherwise never reach the
      // high watermark, which it must to join.
      const counts = this.maximal.includes(follower.id) || (this.isCaughtUp(follower) && this.isEligible(follower));
      if (counts) lowest = follower.leo;
    }
    return lowest;
  }

  maybeExpand(follower: FollowerProgress): void {
    const { state, log } = this.partition;
    if (this.proposal || state.isr.includes(follower.id) || !this.isEligible(follower)) return;
    // A new leader's high watermark is stale: records above it may have been committed by the leader before. All of
    // those lie below the start of this epoch.
    const holdsAllCommitted = follower.leo >= log.highWatermark && follower.leo >= this.epochStartOffset;
    if (holdsAllCommitted) this.propose([...state.isr, follower.id]);
  }

  maybeShrink(): void {
    const { state, log, context, id } = this.partition;
    const lagging = [...this.followers.values()].filter((one) => state.isr.includes(one.id) && !this.isCaughtUp(one));
    // `lowestLeo` may be waiting for a follower outside the ISR. If that has stopped fetching, only this check notices.
    if (this.proposal || lagging.length === 0) return this.recheckHighWatermark();
    for (const follower of lagging) {
      context.emit({
        kind: "follower-lagging",
        ...id,
        follower: follower.id,
        followerLeo: follower.leo === UNKNOWN_OFFSET ? null : follower.leo,
        leo: log.endOffset,
        lagMs: Math.round(context.env.clock.monotonic() - follower.lastCaughtUpTime),
        limitMs: this.maxLagMs,
      });
    }
    this.propose(state.isr.filter((member) => !lagging.some((follower) => follower.id === member)));
  }

  private propose(isr: readonly number[]): void {
    const { state, log, context, id, topicId } = this.partition;
    assert(isr.includes(context.id), "a leader never proposes to leave its ISR");
    assert(
      isr.every((member) => state.replicas.includes(member)),
      "only replicas are in an ISR",
    );
    const proposal = (this.proposal = {});
    this.maximal = [...new Set([...this.maximal, ...isr])];
    context.alterPartition.submit({
      proposal: {
        ...id,
        topicId,
        leaderEpoch: state.leaderEpoch,
        partitionEpoch: state.partitionEpoch,
        isr: isr.map((brokerId) => ({
          brokerId,
          // Only a newcomer's epoch needs checking. A member's restart changes the partition epoch, which voids this.
          brokerEpoch: state.isr.includes(brokerId) ? NO_BROKER_EPOCH : this.followers.get(brokerId)!.brokerEpoch,
        })),
      },
      growth: isr.length - state.isr.length,
      isCurrent: () => this.proposal === proposal,
      answered: ({ errorCode, state: accepted }, retried) => {
        if (accepted) return this.partition.update(accepted, log.config);
        // Any other refusal means that the controller has moved on. Its metadata will say where to.
        if (errorCode !== ErrorCode.INELIGIBLE_REPLICA) return;
        // An earlier, unanswered copy of this proposal could still arrive and be accepted. Proposing the ISR as it is
        // raises the partition epoch, after which that copy is refused.
        if (retried) return this.propose(state.isr);
        this.adopt();
        this.recheckHighWatermark();
      },
    });
  }

  private get maxLagMs(): number {
    return this.partition.log.config["replica.lag.time.max.ms"];
  }

  private isCaughtUp(follower: FollowerProgress): boolean {
    const { log, context } = this.partition;
    return follower.isCaughtUp(log.endOffset, context.env.clock.monotonic(), this.maxLagMs);
  }

  private isEligible({ id, brokerEpoch }: FollowerProgress): boolean {
    const { metadata } = this.partition.context;
    return (
      metadata.isActive(id) && (brokerEpoch === NO_BROKER_EPOCH || brokerEpoch === metadata.brokers.get(id)!.epoch)
    );
  }
}
