import assert from "node:assert/strict";
import { NO_BROKER_EPOCH } from "@tidemark/metadata";
import { ErrorCode } from "@tidemark/protocol";
import type { Log } from "../log/log.ts";
import { FollowerProgress, UNKNOWN_OFFSET } from "./follower-progress.ts";
import type { Replica } from "./replica.ts";

/** The smallest `replica.lag.time.max.ms` among these replicas, or Infinity if there are none. */
export const shortestLagLimit = (replicas: readonly { readonly log: Log }[]): number =>
  replicas.reduce((ms, { log }) => Math.min(ms, log.config["replica.lag.time.max.ms"]), Infinity);

/** A leader's view of who is in sync. The controller owns the ISR; a leader only proposes, one change at a time. */
export class Isr {
  readonly followers = new Map<number, FollowerProgress>();
  /**
   * The ISR together with the ISR that is being proposed, if one is. The controller may hold either set at this moment
   * and elect a leader from it, so a record is committed only once the members of both sets have it.
   */
  maximal: readonly number[] = [];
  /**
   * A token for the proposal that is under way, if there is one. An answer counts only while its token is still here.
   */
  private proposal: object | undefined;

  constructor(
    private readonly partition: Replica,
    private readonly epochStartOffset: number,
    private readonly recheckHighWatermark: () => void,
  ) {}

  /**
   * Takes over the ISR that the controller has stored. Any proposal under way is dropped: it names an older partition
   * epoch, so the controller will refuse it.
   */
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
    // After an unclean election the controller waits to hear that the leader has recovered. There is nothing to repair,
    // so the leader says so at once, by proposing its ISR unchanged.
    if (state.recovering) this.propose(state.isr);
  }

  close(): void {
    this.proposal = undefined;
  }

  /** The smallest log end offset (LEO) among the replicas that must hold a record before it is committed. */
  lowestLeo(): number {
    let lowest = this.partition.log.endOffset;
    for (const follower of this.followers.values()) {
      if (follower.leo >= lowest) continue;
      // Also wait for a caught-up follower outside the ISR. To join, it must reach the high watermark, and under steady
      // writes it never would if the high watermark moved on without it.
      const counts = this.maximal.includes(follower.id) || (this.isCaughtUp(follower) && this.isEligible(follower));
      if (counts) lowest = follower.leo;
    }
    return lowest;
  }

  /** Proposes to add a follower to the ISR once it holds every committed record. */
  maybeExpand(follower: FollowerProgress): void {
    const { state, log } = this.partition;
    if (this.proposal || state.isr.includes(follower.id) || !this.isEligible(follower)) return;
    // A new leader's high watermark may be too low: the previous leader may have committed records above it. All such
    // records lie below the start of this epoch.
    const holdsAllCommitted = follower.leo >= log.highWatermark && follower.leo >= this.epochStartOffset;
    if (holdsAllCommitted) this.propose([...state.isr, follower.id]);
  }

  /** Proposes to remove the followers that have not been caught up for `replica.lag.time.max.ms`. */
  maybeShrink(): void {
    const { state, log, context, id } = this.partition;
    const lagging = [...this.followers.values()].filter((one) => state.isr.includes(one.id) && !this.isCaughtUp(one));
    // `lowestLeo` may be waiting for a follower outside the ISR that has stopped fetching. Nothing else would notice.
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
          // Only a newcomer's broker epoch needs checking. If a member restarts, the partition epoch changes, and the
          // controller refuses the proposal for that reason.
          brokerEpoch: state.isr.includes(brokerId) ? NO_BROKER_EPOCH : this.followers.get(brokerId)!.brokerEpoch,
        })),
      },
      growth: isr.length - state.isr.length,
      isCurrent: () => this.proposal === proposal,
      answered: ({ errorCode, state: accepted }, retried) => {
        if (accepted) return this.partition.update(accepted, log.config);
        // Any refusal but INELIGIBLE_REPLICA means that the controller has newer state, which our next metadata will
        // bring.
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

  /**
   * A follower may join the ISR only if its broker is active, and has not restarted since the follower's last fetch.
   */
  private isEligible({ id, brokerEpoch }: FollowerProgress): boolean {
    const { metadata } = this.partition.context;
    return (
      metadata.isActive(id) && (brokerEpoch === NO_BROKER_EPOCH || brokerEpoch === metadata.brokers.get(id)!.epoch)
    );
  }
}
