import type { ConsumerConfig } from "@tidemark/metadata";
import { ErrorCode, Heartbeat, JoinGroup, LeaveGroup, SyncGroup } from "@tidemark/protocol";
import type { RequestInit, Response, TopicPartition } from "@tidemark/protocol";
import { background, type Environment, type Timer } from "@tidemark/runtime";
import { check, closedError, hasCode, isTransient } from "../errors.ts";
import { NO_GENERATION, type Generation } from "./coordinator.ts";
import {
  isRebalance,
  isUnknownMember,
  type GroupMembership,
  type MembershipHooks,
  type MembershipPeers,
} from "./membership.ts";
import { decodeAssignment, decodeSubscription, encodeAssignment, encodeSubscription } from "./protocol.ts";
import { assignRanges } from "./range-assignor.ts";

/** JoinGroup has no field for a message, so the client must say what this error means. */
const INCONSISTENT = "Its members have another group.protocol, or do not offer the range assignor.";

// The coordinator holds a join until the rebalance timeout, and its answer needs time to arrive.
const JOIN_GRACE_MS = 5000;

/** One member's side of the classic group protocol: join, sync, heartbeat, leave. */
export class ClassicMembership implements GroupMembership {
  generation: Generation = NO_GENERATION;
  joining = false;
  /** Whether the assignment is out of date, so that the member must join again. */
  private stale = true;
  private left = false;
  /** If this member made the group's assignment, the number of partitions that each topic had at the time. */
  private assignedFor = new Map<string, number>();
  private heartbeatTimer: Timer | undefined;

  constructor(
    private readonly env: Environment,
    private readonly config: ConsumerConfig,
    private readonly topics: readonly string[],
    private readonly peers: MembershipPeers,
    private readonly hooks: MembershipHooks,
  ) {}

  get mustJoin(): boolean {
    return this.stale;
  }

  /**
   * Keeps nothing. Under the classic protocol every member gives up all its partitions, and the group's leader assigns
   * them anew.
   */
  revoke(): TopicPartition[] {
    return [];
  }

  /** Only the member that made the assignment can notice that a topic has appeared or grown since. */
  noticeNewPartitions(): void {
    for (const [topic, count] of this.assignedFor)
      if (this.peers.metadata.partitionCount(topic) > count) this.stale = true;
  }

  noticeError(error: unknown, generation: Generation): void {
    if (generation !== this.generation || !isRebalance(error)) return;
    if (isUnknownMember(error)) this.generation = NO_GENERATION;
    this.stale = true;
    this.hooks.wake();
  }

  /** Resolves with this member's partitions, however many rounds that takes. */
  async join(): Promise<TopicPartition[]> {
    this.stopHeartbeats();
    this.joining = true;
    this.left = false;
    try {
      for (;;) {
        try {
          return await this.peers.brokers.retry(Infinity, () => this.joinOnce());
        } catch (error) {
          if (!isRebalance(error) && !hasCode(error, "MEMBER_ID_REQUIRED")) throw error;
          this.noticeError(error, this.generation);
        }
      }
    } finally {
      this.joining = false;
    }
  }

  async leave(): Promise<void> {
    const { memberId } = this.generation;
    this.stopHeartbeats();
    this.generation = NO_GENERATION;
    this.stale = true;
    this.left = true;
    if (memberId === "") return;
    const { coordinator } = this.peers;
    if (this.joining) coordinator.hangUp();
    await Promise.allSettled([coordinator.call(LeaveGroup, { groupId: coordinator.groupId, memberId }, () => {})]);
  }

  stopHeartbeats(): void {
    this.heartbeatTimer?.cancel();
    this.heartbeatTimer = undefined;
  }

  private async joinOnce(): Promise<TopicPartition[]> {
    if (this.left) throw closedError();
    const { coordinator } = this.peers;
    const { groupId } = coordinator;
    const rebalanceTimeoutMs = this.config["max.poll.interval.ms"];
    const timeoutMs = rebalanceTimeoutMs + JOIN_GRACE_MS;
    const request = {
      groupId,
      memberId: this.generation.memberId,
      sessionTimeoutMs: this.config["session.timeout.ms"],
      rebalanceTimeoutMs,
      protocolType: "consumer",
      protocols: [{ name: "range", metadata: encodeSubscription(this.topics) }],
    };
    const readJoin = (response: Response<typeof JoinGroup>): Response<typeof JoinGroup> => {
      const { errorCode, generationId, memberId } = response;
      if (errorCode === ErrorCode.NONE || errorCode === ErrorCode.MEMBER_ID_REQUIRED)
        this.generation = { generationId, memberId };
      const errorMessage = errorCode === ErrorCode.INCONSISTENT_GROUP_PROTOCOL ? INCONSISTENT : null;
      check({ errorCode, errorMessage }, `join group ${groupId}`);
      return response;
    };
    const joined = await coordinator.call(JoinGroup, request, readJoin, timeoutMs);

    this.assignedFor = new Map();
    const assignments = joined.leader === joined.memberId ? await this.assign(joined.members) : [];
    const readSync = (response: Response<typeof SyncGroup>): TopicPartition[] => {
      check(response, `join group ${groupId}`);
      return decodeAssignment(response.assignment);
    };
    const partitions = await coordinator.call(
      SyncGroup,
      { groupId, ...this.generation, assignments },
      readSync,
      timeoutMs,
    );
    this.stale = false;
    this.scheduleHeartbeat(this.config["heartbeat.interval.ms"]);
    return partitions;
  }

  private async assign(
    members: Response<typeof JoinGroup>["members"],
  ): Promise<RequestInit<typeof SyncGroup>["assignments"]> {
    const subscriptions = new Map(
      members
        .toSorted((a, b) => (a.memberId < b.memberId ? -1 : 1))
        .map(({ memberId, metadata }) => [memberId, new Set(decodeSubscription(metadata))]),
    );
    const names = [...new Set([...subscriptions.values()].flatMap((topics) => [...topics]))];
    const { topics } = await this.peers.brokers.metadata(names);
    const known = (name: string): number => this.peers.metadata.partitionCount(name);
    this.assignedFor = new Map(topics.map(({ name, partitions }) => [name, Math.max(partitions.length, known(name))]));
    return [...assignRanges(subscriptions, this.assignedFor)].map(([memberId, partitions]) => {
      return { memberId, assignment: encodeAssignment(partitions) };
    });
  }

  private scheduleHeartbeat(delayMs: number): void {
    if (this.peers.brokers.closed) return;
    const timer = this.env.clock.setTimer(delayMs, () => background(this.env, this.heartbeat(timer)));
    this.heartbeatTimer = timer;
  }

  private async heartbeat(timer: Timer): Promise<void> {
    if (this.hooks.isStuck()) return this.leave();
    const { generation } = this;
    const { coordinator, brokers } = this.peers;
    const { groupId } = coordinator;
    // If the coordinator is silent, the member needs the other half of its session to find the next one.
    const timeoutMs = Math.min(this.config["request.timeout.ms"], Math.ceil(this.config["session.timeout.ms"] / 2));
    let delayMs = this.config["heartbeat.interval.ms"];
    try {
      await coordinator.call(
        Heartbeat,
        { groupId, ...generation },
        (answer) => check(answer, `stay in group ${groupId}`),
        timeoutMs,
      );
    } catch (error) {
      if (isTransient(error)) {
        brokers.moveOn();
        delayMs = Math.max(1, this.config["retry.backoff.ms"]);
      } else if (generation === this.generation) {
        this.noticeError(error, generation);
        // A heartbeat reports no error to the application. If the error lasts, the join will get it too, and report it.
        this.stale = true;
        this.hooks.wake();
      }
    }
    if (this.heartbeatTimer === timer) this.scheduleHeartbeat(delayMs);
  }
}
