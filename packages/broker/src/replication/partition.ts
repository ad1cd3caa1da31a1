import { effectiveMinIsr, type PartitionState, type TopicConfig } from "@tidemark/metadata";
import { ErrorCode, errorName, type TopicPartition } from "@tidemark/protocol";
import type { Log } from "../log/log.ts";
import { Follower } from "./follower.ts";
import { Leader } from "./leader.ts";
import { PendingAcks } from "./pending-acks.ts";
import type { ReplicaChange, Replica, ReplicaContext } from "./replica.ts";

const REPEAT_REFUSAL_MS = 1000;

/**
 * One replica on this broker: its log, its state as the controller last gave it, and its role as leader or follower.
 */
export class Partition implements Replica {
  readonly id: TopicPartition;
  readonly pendingAcks: PendingAcks;
  readonly watchers = new Set<(change: ReplicaChange) => void>();
  /** The role is undefined before the first `update`, and once the replica is closed. */
  role: Leader | Follower | undefined;
  private readonly refusalReportedAt = new Map<number, number>();

  constructor(
    readonly context: ReplicaContext,
    readonly topicId: string,
    readonly log: Log,
    public state: PartitionState,
  ) {
    this.id = { topic: state.topic, partition: state.partition };
    this.pendingAcks = new PendingAcks(context.env.clock);
  }

  get minIsr(): number {
    const configured = this.log.config["min.insync.replicas"];
    return effectiveMinIsr(configured, this.state.replicas.length, this.context.metadata.elrEnabled);
  }

  /** Brings the replica up to date with the metadata. */
  update(state: PartitionState, config: TopicConfig): void {
    this.log.files.config = config;
    if (this.role === undefined || state.leaderEpoch > this.role.epoch) this.changeRole(state);
    // Ignore a state that is not newer. The controller's answer to our ISR proposal can arrive before older metadata
    // does.
    else if (state.partitionEpoch > this.state.partitionEpoch) this.changeIsr(state);
    if (this.role?.kind === "leader") this.role.maybeAdvanceHighWatermark();
    this.notify("metadata");
  }

  notify(change: ReplicaChange): void {
    for (const watcher of this.watchers) watcher(change);
  }

  /** Logs a refused write. Each error is logged at most once a second, since a producer may retry much faster. */
  reportRefusal(errorCode: number, acks: number): void {
    const now = this.context.env.clock.monotonic();
    if (now - (this.refusalReportedAt.get(errorCode) ?? -Infinity) < REPEAT_REFUSAL_MS) return;
    this.refusalReportedAt.set(errorCode, now);
    const { id, state, minIsr } = this;
    this.context.emit({ kind: "write-refused", ...id, error: errorName(errorCode), acks, isr: state.isr, minIsr });
  }

  close(): void {
    this.resign();
    this.role = undefined;
    this.pendingAcks.finishBelow(Infinity, ErrorCode.NOT_LEADER_OR_FOLLOWER);
    this.notify("metadata");
  }

  private changeRole(state: PartitionState): void {
    const { leader, leaderEpoch, isr } = (this.state = state);
    const facts = { ...this.id, leaderEpoch, leo: this.log.endOffset, highWatermark: this.log.highWatermark };
    this.resign();
    if (leader === this.context.id) {
      this.context.emit({ kind: "became-leader", ...facts, isr });
      this.role = new Leader(this);
      this.role.isr.adopt();
    } else {
      this.context.emit({ kind: "became-follower", ...facts, leader });
      // The waiting writes are in our log, but the new leader may lack them. Their producers must ask it.
      this.pendingAcks.finishBelow(Infinity, ErrorCode.NOT_LEADER_OR_FOLLOWER);
      this.role = new Follower(this);
    }
  }

  private changeIsr(state: PartitionState): void {
    const changed = state.isr.join() !== this.state.isr.join();
    const { isr, leaderEpoch } = (this.state = state);
    if (this.role?.kind !== "leader") return;
    const { endOffset: leo, highWatermark } = this.log;
    if (changed) this.context.emit({ kind: "isr-applied", ...this.id, isr, leaderEpoch, leo, highWatermark });
    this.role.isr.adopt();
  }

  private resign(): void {
    if (this.role?.kind === "leader") this.role.resign();
  }
}
