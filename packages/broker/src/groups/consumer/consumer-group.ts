import type { BrokerConfig, EventBody, MetadataImage, RebalanceCause } from "@tidemark/metadata";
import { ErrorCode, refusal, type ConsumerGroupRecord, type TopicPartition } from "@tidemark/protocol";
import { background, type Environment, type Timer } from "@tidemark/runtime";
import { refused, type Refused } from "../../refused.ts";
import type { CommittedOffset, Committer, MemberIds } from "../group-offsets.ts";
import { GroupChange } from "./group-change.ts";
import { heartbeat, type Heartbeat, type HeartbeatAnswer } from "./heartbeat.ts";
import { keyOf } from "./partitions.ts";
import { StoredConsumerGroup } from "./stored-group.ts";
import type { Subscriptions } from "./subscriptions.ts";

/** The pause before a member's removal is tried again, if the log did not take it. */
const RETRY_MS = 500;
const FIRST_COMMIT_VERSION = 9;

export interface ConsumerGroupContext {
  readonly env: Environment;
  readonly config: BrokerConfig;
  readonly metadata: MetadataImage;
  readonly subscriptions: Subscriptions;
  /**
   * The group as the whole log has it ("written"), or as far as the ISR holds it ("committed"). Undefined if the group
   * has no record there.
   */
  stored(state: "written" | "committed"): StoredConsumerGroup | undefined;
  /**
   * Appends the records of a decision. Resolves with an error code once they and all earlier records are committed, or
   * the write has failed.
   */
  store(
    decide: () => { records: readonly ConsumerGroupRecord[]; events: readonly EventBody[] } | Refused,
  ): Promise<number>;
}

/**
 * One group under Kafka's consumer protocol (KIP-848). Unlike in a classic rebalance, no member waits for the others.
 * The group's whole state is in __consumer_offsets, so this class holds only the timers, which a new coordinator starts
 * anew.
 */
export class ConsumerGroup {
  readonly kind = "consumer";
  readonly protocolType = "consumer";
  private readonly sessions = new Map<string, Timer>();
  private readonly revocations = new Map<string, Timer>();
  /** The version of the metadata at the last heartbeat that found nothing to change. */
  private checkedVersion = -1;
  private isClosed = false;

  constructor(
    private readonly context: ConsumerGroupContext,
    readonly id: string,
  ) {
    for (const memberId of this.written.members.keys()) this.follow(memberId);
  }

  /** The group with every record that is in the log. Decisions are made on this state. */
  get written(): StoredConsumerGroup {
    return this.context.stored("written") ?? new StoredConsumerGroup(this.id);
  }

  /** The group with only the records that the whole ISR holds. Clients are shown this state. */
  get committed(): StoredConsumerGroup {
    return this.context.stored("committed") ?? new StoredConsumerGroup(this.id);
  }

  get state(): StoredConsumerGroup["state"] {
    return this.committed.state;
  }

  get isEmpty(): boolean {
    return this.written.members.size === 0;
  }

  /**
   * No member learns an assignment before it is committed, or the next coordinator could give the partitions to
   * another.
   */
  async heartbeat(request: Heartbeat): Promise<HeartbeatAnswer> {
    const { context } = this;
    let answer!: HeartbeatAnswer;
    const errorCode = await this.decide((change) => {
      const { version } = context.metadata;
      answer = heartbeat(change, request, { ...context, mayHaveNewTopics: version !== this.checkedVersion });
      if (answer.errorCode !== ErrorCode.NONE || request.memberEpoch < 0) return;
      if (change.records.length === 0) this.checkedVersion = version;
      if (this.sessions.has(request.memberId)) this.keepAlive(request.memberId);
    });
    if (errorCode !== ErrorCode.INVALID_COMMIT_OFFSET_SIZE)
      return errorCode === ErrorCode.NONE ? answer : { errorCode };
    return refusal("UNKNOWN_SERVER_ERROR", "The group's records do not fit in one batch. Subscribe to fewer topics.");
  }

  /** Removes a member at an operator's request, by its member id or its instance id. */
  async leave({ memberId, groupInstanceId }: MemberIds): Promise<number> {
    let outcome: number = ErrorCode.NONE;
    const errorCode = await this.decide((change) => {
      const knownAs = typeof groupInstanceId === "string" ? change.group.memberIdOf(groupInstanceId) : memberId;
      if (knownAs === undefined || !change.group.members.has(knownAs)) outcome = ErrorCode.UNKNOWN_MEMBER_ID;
      else if (memberId !== "" && memberId !== knownAs) outcome = ErrorCode.FENCED_INSTANCE_ID;
      else change.removeMember(knownAs, "member-left");
    });
    return errorCode || outcome;
  }

  checkCommit(from: Committer, partitions: readonly TopicPartition[], version: number): number {
    const errorCode = this.checkEpoch(from, partitions);
    const isTooOld = version < FIRST_COMMIT_VERSION && this.written.members.has(from.memberId);
    return isTooOld ? ErrorCode.UNSUPPORTED_VERSION : errorCode;
  }

  /** A transactional producer need not name the member that it commits for. */
  checkTransactionalCommit(from: Committer, partitions: readonly TopicPartition[]): number {
    const isAnonymous = from.generationId === -1 && from.memberId === "" && from.groupInstanceId === null;
    return isAnonymous ? ErrorCode.NONE : this.checkEpoch(from, partitions);
  }

  /** An admin client names no member, and may always read. A member must give its current epoch. */
  checkOffsetFetch(memberId: string | null, memberEpoch: number): number {
    if (memberId === null && memberEpoch < 0) return ErrorCode.NONE;
    if (memberId === null || !this.committed.members.has(memberId)) return ErrorCode.UNKNOWN_MEMBER_ID;
    return this.committed.assignmentOf(memberId).epoch === memberEpoch ? ErrorCode.NONE : ErrorCode.STALE_MEMBER_EPOCH;
  }

  subscribedTopics(): Set<string> {
    const members = [...this.written.members.values()];
    return new Set(members.flatMap((member) => this.context.subscriptions.topicsOf(member).map(({ name }) => name)));
  }

  /**
   * A commit's age counts from when it was made. In an empty classic group it counts from when the last member left.
   */
  expiredOffsets(all: readonly CommittedOffset[], cutoff: number): CommittedOffset[] {
    const subscribed = this.subscribedTopics();
    return all.filter(({ topic, commitTimestamp }) => commitTimestamp <= cutoff && !subscribed.has(topic));
  }

  /** Starts or cancels a member's timers, to match what the log now says of the member. */
  follow(memberId: string): void {
    const member = this.written.members.get(memberId);
    this.revocations.get(memberId)?.cancel();
    this.revocations.delete(memberId);
    if (member === undefined) {
      this.sessions.get(memberId)?.cancel();
      return void this.sessions.delete(memberId);
    }
    if (!this.sessions.has(memberId)) this.keepAlive(memberId);
    // Without this deadline, a member that sends heartbeats but never gives a partition up would keep it for good.
    if (this.written.assignmentOf(memberId).revoking.length === 0) return;
    this.removeAfter(member.rebalanceTimeoutMs, memberId, "revocation-missed", this.revocations);
  }

  close(): void {
    this.isClosed = true;
    for (const timer of [...this.sessions.values(), ...this.revocations.values()]) timer.cancel();
  }

  /**
   * A member may commit with an older epoch, but only partitions that it has held without a break since that epoch. No
   * other member can have read those meanwhile (KIP-1251).
   */
  private checkEpoch({ memberId, generationId: epoch }: Committer, partitions: readonly TopicPartition[]): number {
    const group = this.written;
    if (epoch < 0 && group.members.size === 0) return ErrorCode.NONE;
    if (!group.members.has(memberId)) return ErrorCode.UNKNOWN_MEMBER_ID;
    const current = group.assignmentOf(memberId);
    if (epoch === current.epoch) return ErrorCode.NONE;
    const heldSince = new Map([...current.assigned, ...current.revoking].map((held) => [keyOf(held), held.since]));
    const isUnbroken = ({ topic, partition }: TopicPartition): boolean => {
      const topicId = this.context.metadata.topics.get(topic)?.id ?? "";
      return (heldSince.get(keyOf({ topicId, partition })) ?? Infinity) <= epoch;
    };
    return epoch < current.epoch && partitions.every(isUnbroken) ? ErrorCode.NONE : ErrorCode.STALE_MEMBER_EPOCH;
  }

  private keepAlive(memberId: string): void {
    const sessionMs = this.context.config["group.consumer.session.timeout.ms"];
    this.removeAfter(sessionMs, memberId, "session-expired", this.sessions);
  }

  private removeAfter(ms: number, memberId: string, cause: RebalanceCause, timers: Map<string, Timer>): void {
    const { env } = this.context;
    // While the removal waits for the disk, the member may be heard from, which replaces this timer.
    const isDue = (): boolean => !this.isClosed && timers.get(memberId) === timer;
    const remove = async (): Promise<void> => {
      await this.decide((change) => isDue() && change.removeMember(memberId, cause));
      if (isDue()) this.removeAfter(RETRY_MS, memberId, cause, timers);
    };
    const timer = env.clock.setTimer(ms, () => background(env, remove()));
    timers.get(memberId)?.cancel();
    timers.set(memberId, timer);
  }

  private decide(make: (change: GroupChange) => unknown): Promise<number> {
    return this.context.store(() => {
      // The group was deleted, or changed its protocol, while this waited for the disk. The client will ask again.
      if (this.isClosed) return refused(ErrorCode.COORDINATOR_NOT_AVAILABLE);
      const change = new GroupChange(this.written, this.context.metadata);
      make(change);
      return change;
    });
  }
}
