import type { BrokerConfig, Emit, RebalanceCause } from "@tidemark/metadata";
import { ConsumerSubscription, ErrorCode, MalformedError, Reader, type GroupMetadataValue } from "@tidemark/protocol";
import { background, randomId, type Environment, type Timer } from "@tidemark/runtime";
import type { CommittedOffset, Committer, MemberIds } from "../group-offsets.ts";
import { Member, Members, NO_BYTES, selectProtocol, sharedProtocols } from "./member.ts";
import type { JoinResult, MemberDetails, SyncResult } from "./member.ts";

const MIN_REBALANCE_TIMEOUT_MS = 100;

export interface ClassicGroupContext {
  readonly env: Environment;
  readonly config: BrokerConfig;
  readonly emit: Emit;
  /** Writes the group to __consumer_offsets. Resolves with an error code once the write is committed or has failed. */
  store(value: GroupMetadataValue): Promise<number>;
}

interface JoinRequest extends MemberDetails, MemberIds {
  readonly groupInstanceId: string | null;
  readonly protocolType: string;
  /** From JoinGroup v4 a newcomer first gets its id, so that a retried join does not count as a second member. */
  readonly requireKnownMemberId: boolean;
  /** From JoinGroup v9 the group's leader can be told to keep the current assignment. */
  readonly canSkipAssignment: boolean;
}

interface SyncRequest extends Committer {
  /** From SyncGroup v5 a member says which protocol it believes that the group has chosen. */
  readonly protocolType: string | null;
  readonly protocolName: string | null;
  readonly assignments: readonly { memberId: string; assignment: Buffer }[];
}

/**
 * The membership of one group, under Kafka's classic protocol.
 *
 *   Empty ─join→ PreparingRebalance ─all have joined→ CompletingRebalance ─the assignment is stored→ Stable
 *                        ↑──────────── a member comes, goes or changes its subscription ──────────────┘
 */
export class ClassicGroup {
  readonly kind = "classic";
  state: "Empty" | "PreparingRebalance" | "CompletingRebalance" | "Stable" = "Empty";
  /** When the group last became empty or stable. */
  stateTimestamp: number;
  /** The protocol type is the empty string for a group that only stores offsets. */
  protocolType = "";
  protocol: string | null = null;
  readonly members = new Members();
  generation = 0;
  private leader: string | null = null;
  /** The member ids that were given to newcomers which have not yet joined with them. */
  private readonly pendingIds = new Map<string, Timer>();
  /** During a rebalance, this timer first ends the wait for joins, and then the wait for syncs. */
  private deadline: Timer | undefined;
  private initialDelay: Timer | undefined;

  constructor(
    private readonly context: ClassicGroupContext,
    readonly id: string,
  ) {
    this.stateTimestamp = context.env.clock.now();
  }

  /** A new coordinator carries on with the stored generation, so a failover alone causes no rebalance. */
  restore(stored: GroupMetadataValue): void {
    this.state = stored.members.length > 0 ? "Stable" : "Empty";
    this.stateTimestamp = stored.currentStateTimestamp;
    this.protocolType = stored.protocolType;
    this.protocol = stored.protocol;
    this.generation = stored.generation;
    this.leader = stored.leader;
    for (const { memberId, groupInstanceId, subscription, assignment, ...rest } of stored.members) {
      const protocols = [{ name: stored.protocol!, metadata: subscription }];
      this.keepAlive(this.members.add(new Member(memberId, groupInstanceId, { ...rest, protocols }, assignment)));
    }
  }

  get isEmpty(): boolean {
    return this.state === "Empty";
  }

  /** Whether a newcomer has been given its id, and is about to join with it. */
  get awaitsMember(): boolean {
    return this.pendingIds.size > 0;
  }

  join(request: JoinRequest): JoinResult | Promise<JoinResult> {
    const { memberId, groupInstanceId, protocolType, protocols } = request;
    const typeFits = this.members.size === 0 ? protocolType !== "" : protocolType === this.protocolType;
    if (!typeFits || sharedProtocols(protocols, this.members.values()).size === 0) {
      return { errorCode: ErrorCode.INCONSISTENT_GROUP_PROTOCOL, memberId };
    }
    if (groupInstanceId === null && this.dropPendingId(memberId)) return this.admit(memberId, request);
    if (memberId !== "") {
      const member = this.members.find(request);
      return member.kind === "refused" ? { errorCode: member.errorCode, memberId } : this.rejoin(member, request);
    }

    const newId = `${(groupInstanceId ?? request.clientId).slice(0, 255)}-${randomId(this.context.env.random)}`;
    const earlierRun = this.members.ofInstance(request);
    if (earlierRun) return this.replace(earlierRun, newId, request);
    if (groupInstanceId !== null || !request.requireKnownMemberId) return this.admit(newId, request);
    const expiry = this.context.env.clock.setTimer(request.sessionTimeoutMs, () => this.leave({ memberId: newId }));
    this.pendingIds.set(newId, expiry);
    return { errorCode: ErrorCode.MEMBER_ID_REQUIRED, memberId: newId };
  }

  sync(request: SyncRequest): SyncResult | Promise<SyncResult> {
    const errorCode = this.heartbeat(request);
    if (errorCode !== ErrorCode.NONE) return { errorCode };
    const { protocolType, protocolName } = request;
    if (
      (protocolType ?? this.protocolType) !== this.protocolType ||
      (protocolName ?? this.protocol) !== this.protocol
    ) {
      return { errorCode: ErrorCode.INCONSISTENT_GROUP_PROTOCOL };
    }
    const member = this.members.get(request.memberId)!;
    member.synced = true;
    if (this.state === "Stable") return this.syncResult(member);
    const answer = member.syncs.add();
    if (member.id === this.leader) {
      const assigned = new Map(request.assignments.map(({ memberId, assignment }) => [memberId, assignment]));
      for (const each of this.members.values()) each.assignment = Buffer.from(assigned.get(each.id) ?? NO_BYTES);
      background(this.context.env, this.completeSync());
    }
    return answer;
  }

  heartbeat(request: Committer): number {
    return this.hearFrom(request, "PreparingRebalance");
  }

  /** Members may commit while a rebalance is prepared: that is how they hand over what they have read. */
  checkCommit(request: Committer): number {
    if (request.generationId < 0 && this.state === "Empty") return ErrorCode.NONE;
    return this.hearFrom(request, "CompletingRebalance");
  }

  /**
   * A transactional producer need not name the member that it commits for. If it names one that has been replaced, it
   * is refused.
   */
  checkTransactionalCommit(request: Committer): number {
    const isAnonymous = request.memberId === "" && request.groupInstanceId === null;
    if (request.generationId < 0 && (isAnonymous || this.state === "Empty")) return ErrorCode.NONE;
    const member = this.members.find(request);
    if (member.kind !== "member") return member.errorCode;
    return request.generationId === this.generation ? ErrorCode.NONE : ErrorCode.ILLEGAL_GENERATION;
  }

  /** A static member does not leave when it closes. An operator may remove it, by its instance id alone. */
  leave(ids: MemberIds): number {
    const member = (ids.memberId === "" && this.members.ofInstance(ids)) || this.members.find(ids);
    if (member.kind === "member") this.remove(member, "member-left");
    else if (this.dropPendingId(ids.memberId)) this.tryCompleteJoin();
    else return member.errorCode;
    return ErrorCode.NONE;
  }

  /**
   * The topics that the members read. Undefined if their subscriptions cannot be decoded, so any topic may be in use.
   */
  subscribedTopics(): Set<string> | undefined {
    if (this.members.size > 0 && this.protocolType !== "consumer") return undefined;
    const topicsOf = ({ metadata }: { metadata: Buffer }): string[] =>
      ConsumerSubscription.read(new Reader(metadata), { version: 0, flexible: false }).topics;
    try {
      return new Set([...this.members.values()].flatMap(({ details }) => details.protocols.flatMap(topicsOf)));
    } catch (error) {
      if (error instanceof MalformedError) return undefined;
      throw error;
    }
  }

  /** KIP-211: a commit never expires while the group reads its topic, however old it is. */
  expiredOffsets(all: CommittedOffset[], cutoff: number): CommittedOffset[] {
    if (this.state === "Empty" && this.protocolType !== "") return this.stateTimestamp <= cutoff ? all : [];
    const subscribed = this.state === "Empty" || this.state === "Stable" ? this.subscribedTopics() : undefined;
    return subscribed ? all.filter((commit) => commit.commitTimestamp <= cutoff && !subscribed.has(commit.topic)) : [];
  }

  /** Answers every waiting request with NOT_COORDINATOR, so that its member looks for the new coordinator. */
  close(): void {
    for (const timer of [this.deadline, this.initialDelay, ...this.pendingIds.values()]) timer?.cancel();
    for (const member of this.members.values()) this.members.remove(member, ErrorCode.NOT_COORDINATOR);
    this.state = "Empty";
  }

  private hearFrom(request: Committer, refusedIn: ClassicGroup["state"]): number {
    const member = this.members.find(request);
    if (member.kind === "refused") return member.errorCode;
    if (request.generationId !== this.generation) return ErrorCode.ILLEGAL_GENERATION;
    this.keepAlive(member);
    return this.state === refusedIn ? ErrorCode.REBALANCE_IN_PROGRESS : ErrorCode.NONE;
  }

  private dropPendingId(id: string): boolean {
    this.pendingIds.get(id)?.cancel();
    return this.pendingIds.delete(id);
  }

  private admit(id: string, request: JoinRequest): Promise<JoinResult> {
    const member = this.members.add(new Member(id, request.groupInstanceId, request));
    this.protocolType = request.protocolType;
    // Consumers tend to start together. Waiting for more of them saves a rebalance for each.
    const delayMs = this.context.config["group.initial.rebalance.delay.ms"];
    if (delayMs > 0 && (this.state === "Empty" || this.initialDelay)) {
      this.initialDelay?.cancel();
      this.initialDelay = this.context.env.clock.setTimer(delayMs, () => {
        this.initialDelay = undefined;
        this.tryCompleteJoin();
      });
    }
    return this.awaitGeneration(member, "member-joined");
  }

  private rejoin(member: Member, request: JoinRequest): JoinResult | Promise<JoinResult> {
    // A member that repeats its join has only missed the answer. The leader of a stable group is different: it joins
    // again when it wants a new assignment.
    const settled = this.state === "CompletingRebalance" || (this.state === "Stable" && member.id !== this.leader);
    if (settled && member.hasProtocols(request.protocols)) return this.joinResult(member);
    member.details = request;
    return this.awaitGeneration(member, "member-rejoined");
  }

  /** A static member that has restarted gets its partitions back without a rebalance, if the group is stable. */
  private async replace(earlierRun: Member, id: string, request: JoinRequest): Promise<JoinResult> {
    const { generation, leader } = this;
    this.context.emit({ kind: "member-replaced", group: this.id, instance: earlierRun.instanceId!, member: id });
    this.members.remove(earlierRun, ErrorCode.FENCED_INSTANCE_ID);
    const member = this.members.add(new Member(id, earlierRun.instanceId, request, earlierRun.assignment));
    member.synced = earlierRun.synced;
    if (leader === earlierRun.id) this.leader = id;
    this.keepAlive(member);
    if (this.state !== "Stable" || selectProtocol([...this.members.values()]) !== this.protocol) {
      return this.awaitGeneration(member, "member-rejoined");
    }

    const answer = member.joins.add();
    // The next coordinator must know the new id, or it would fence the wrong run.
    const errorCode = await this.store();
    // A rebalance that began meanwhile answers the join, and so does a removal.
    if (this.state !== "Stable" || this.generation !== generation || !member.joins.any) return answer;
    this.keepAlive(member);
    if (errorCode !== ErrorCode.NONE) member.joins.answer({ errorCode });
    else if (request.canSkipAssignment)
      member.joins.answer({ ...this.joinResult(member), skipAssignment: id === this.leader });
    // An older client must not learn that it is the leader, or it would make an assignment that no other member hears
    // of.
    else member.joins.answer({ ...this.joinResult(member), leader: leader!, members: [] });
    return answer;
  }

  private awaitGeneration(member: Member, cause: RebalanceCause): Promise<JoinResult> {
    const answer = member.joins.add();
    this.rebalance(cause, member.id);
    return answer;
  }

  /**
   * Restarts a member's session. A member whose request waits here cannot send heartbeats, so it does not expire, and
   * its session starts again when it is answered.
   */
  private keepAlive(member: Member): void {
    member.session?.cancel();
    member.session = this.context.env.clock.setTimer(member.details.sessionTimeoutMs, () => {
      if (!member.joins.any && !member.syncs.any) this.remove(member, "session-expired");
    });
  }

  private remove(member: Member, cause: RebalanceCause): void {
    this.evict([member]);
    this.rebalance(cause, member.id);
  }

  private evict(members: readonly Member[]): void {
    for (const member of members) this.members.remove(member, ErrorCode.UNKNOWN_MEMBER_ID);
  }

  private rebalance(cause: RebalanceCause, member: string): void {
    if (this.state !== "PreparingRebalance") {
      this.context.emit({ kind: "group-rebalancing", group: this.id, generation: this.generation, cause, member });
      this.state = "PreparingRebalance";
      this.answerSyncs(ErrorCode.REBALANCE_IN_PROGRESS);
      this.afterRebalanceTimeout(() => this.completeJoin());
    }
    this.tryCompleteJoin();
  }

  private afterRebalanceTimeout(expire: () => void): void {
    let longest = 0;
    for (const { details } of this.members.values()) longest = Math.max(longest, details.rebalanceTimeoutMs);
    this.deadline?.cancel();
    // This wait may be repeated, so it has a minimum. Otherwise a time-out of 0 would make it spin.
    this.deadline = this.context.env.clock.setTimer(Math.max(longest, MIN_REBALANCE_TIMEOUT_MS), expire);
  }

  private tryCompleteJoin(): void {
    if (this.state !== "PreparingRebalance" || this.initialDelay || this.pendingIds.size > 0) return;
    if ([...this.members.values()].every((member) => member.joins.any)) this.completeJoin();
  }

  private completeJoin(): void {
    for (const timer of [this.deadline, this.initialDelay]) timer?.cancel();
    this.initialDelay = undefined;
    // A static member that misses a rebalance keeps its place, and is given partitions, until its session ends.
    this.evict([...this.members.values()].filter((member) => !member.joins.any && member.instanceId === null));
    const members = [...this.members.values()];
    const joined = members.filter((member) => member.joins.any);
    if (members.length > 0 && joined.length === 0) return this.afterRebalanceTimeout(() => this.completeJoin());
    this.generation++;
    this.protocol = members.length > 0 ? selectProtocol(members) : null;
    if (!joined.some(({ id }) => id === this.leader)) this.leader = joined[0]?.id ?? null;
    if (members.length === 0) {
      this.settle("Empty");
      return background(this.context.env, this.store());
    }
    this.state = "CompletingRebalance";
    for (const member of members) {
      member.synced = false;
      member.joins.answer(this.joinResult(member));
      this.keepAlive(member);
    }
    // Heartbeats alone would let a leader that never sends the assignment block the group for good.
    this.afterRebalanceTimeout(() => {
      const silent = [...this.members.values()].filter((member) => !member.synced);
      this.evict(silent);
      if (silent[0]) this.rebalance("sync-missed", silent[0].id);
    });
  }

  private joinResult({ id }: Member): JoinResult {
    const members = id === this.leader ? [...this.members.values()] : [];
    return {
      errorCode: ErrorCode.NONE,
      generationId: this.generation,
      protocolType: this.protocolType,
      protocolName: this.protocol!,
      leader: this.leader!,
      memberId: id,
      members: members.map((member) => ({
        memberId: member.id,
        groupInstanceId: member.instanceId,
        metadata: member.metadataFor(this.protocol)!,
      })),
    };
  }

  private syncResult({ assignment }: Member): SyncResult {
    return { errorCode: ErrorCode.NONE, protocolType: this.protocolType, protocolName: this.protocol, assignment };
  }

  /** No member learns an assignment before it is committed, or the next coordinator could contradict it. */
  private async completeSync(): Promise<void> {
    const { generation } = this;
    const errorCode = await this.store();
    if (this.state !== "CompletingRebalance" || this.generation !== generation) return;
    if (errorCode === ErrorCode.NONE) this.settle("Stable");
    this.answerSyncs(errorCode);
    if (errorCode !== ErrorCode.NONE) this.rebalance("store-failed", this.leader!);
  }

  private answerSyncs(errorCode: number): void {
    for (const member of this.members.values()) {
      if (member.syncs.any) this.keepAlive(member);
      member.syncs.answer(errorCode === ErrorCode.NONE ? this.syncResult(member) : { errorCode });
    }
  }

  private settle(state: "Empty" | "Stable"): void {
    const { id: group, generation } = this;
    this.context.emit({ kind: "group-settled", group, protocol: "classic", generation, members: this.members.size });
    this.state = state;
    this.stateTimestamp = this.context.env.clock.now();
  }

  private store(): Promise<number> {
    const { protocolType, generation, protocol, leader } = this;
    const members = [...this.members.values()].map((member) => ({
      ...member.details,
      memberId: member.id,
      groupInstanceId: member.instanceId,
      subscription: member.metadataFor(protocol)!,
      assignment: member.assignment,
    }));
    const currentStateTimestamp = this.context.env.clock.now();
    return this.context.store({ protocolType, generation, protocol, leader, currentStateTimestamp, members });
  }
}
