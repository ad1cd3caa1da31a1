import type { EventBody, MetadataImage, RebalanceCause } from "@tidemark/metadata";
import { encodeGroupRecord, MEMBER_STATES, type ConsumerGroupRecord, type TopicPartition } from "@tidemark/protocol";
import { areSame, nest, without, type TopicIdPartition } from "./partitions.ts";
import type { CurrentAssignment, StoredMember, StoredConsumerGroup } from "./stored-group.ts";

/** One decision about a group: the records to append, the events that tell of it, and the group as it will then be. */
export class GroupChange {
  readonly records: ConsumerGroupRecord[] = [];
  private readonly told: EventBody[] = [];
  private readonly groupId: string;
  group: StoredConsumerGroup;

  constructor(
    private readonly before: StoredConsumerGroup,
    private readonly metadata: MetadataImage,
  ) {
    [this.group, this.groupId] = [before, before.id];
  }

  get events(): EventBody[] {
    const { before, group } = this;
    const isSettled = ({ state }: StoredConsumerGroup): boolean => state === "Stable" || state === "Empty";
    if (this.records.length === 0 || !isSettled(group) || (isSettled(before) && before.epoch === group.epoch)) {
      return this.told;
    }
    const { id, epoch: generation, members } = group;
    return [
      ...this.told,
      { kind: "group-settled", group: id, protocol: "consumer", generation, members: members.size },
    ];
  }

  putMember(memberId: string, value: StoredMember): void {
    const record = { kind: "member", groupId: this.groupId, memberId, value } as const;
    const stored = encodeGroupRecord({ ...record, value: this.group.members.get(memberId) ?? null });
    if (!stored.value?.equals(encodeGroupRecord(record).value!)) this.add(record);
  }

  /** Raises the group's epoch. The next heartbeat of any member then runs the assignor. */
  raiseEpoch(cause: RebalanceCause, member: string): void {
    const { groupId, group, before } = this;
    const { clientId } = group.members.get(member) ?? before.members.get(member)!;
    this.told.push({ kind: "group-rebalancing", group: groupId, generation: group.epoch, cause, member, clientId });
    this.add({ kind: "group-epoch", groupId, value: { epoch: group.epoch + 1 } });
  }

  /** `timestamp` is when the assignor ran. */
  putTargets(targets: ReadonlyMap<string, readonly TopicIdPartition[]>, timestamp: number | undefined): void {
    for (const [memberId, target] of targets) {
      if (!areSame(target, this.group.targetOf(memberId))) this.putTarget(memberId, target);
    }
    this.add({ kind: "target-epoch", groupId: this.groupId, value: { epoch: this.group.epoch, timestamp } });
  }

  putAssignment(memberId: string, next: CurrentAssignment): void {
    const last = this.group.assignmentOf(memberId);
    const [given, taken] = [without(next.assigned, last.assigned), without(last.assigned, next.assigned)];
    const isMoved = given.length + taken.length > 0;
    const isSame = (["state", "epoch", "previousEpoch"] as const).every((field) => next[field] === last[field]);
    if (isSame && !isMoved && areSame(next.revoking, last.revoking)) return;
    if (isMoved) {
      const { clientId } = this.group.members.get(memberId)!;
      const moved = { given: this.named(given), taken: this.named(taken) };
      this.told.push({ kind: "member-assigned", group: this.groupId, member: memberId, clientId, ...moved });
    }
    this.addAssignment(memberId, next);
  }

  /**
   * The member's partitions are free at once. If it is still running, it is now unknown to the group and cannot commit.
   */
  removeMember(memberId: string, cause: RebalanceCause): void {
    this.addTombstones(memberId);
    this.raiseEpoch(cause, memberId);
    // Nobody is left to send the heartbeat that would bring the target up to date.
    if (this.group.members.size === 0) this.putTargets(new Map(), undefined);
  }

  /** Lets a static member's next run take over from the run that has left. No partition moves. */
  replaceMember(oldId: string, newId: string): void {
    const { group } = this;
    const [member, target, assignment] = [group.members.get(oldId)!, group.targetOf(oldId), group.assignmentOf(oldId)];
    this.told.push({ kind: "member-replaced", group: this.groupId, instance: member.instanceId!, member: newId });
    this.addTombstones(oldId);
    this.putMember(newId, member);
    this.putTarget(newId, target);
    this.addAssignment(newId, { ...assignment, epoch: 0, previousEpoch: 0 });
  }

  private putTarget(memberId: string, target: readonly TopicIdPartition[]): void {
    this.add({ kind: "target-assignment", groupId: this.groupId, memberId, value: { topics: nest(target) } });
  }

  private addAssignment(memberId: string, { state, assigned, revoking, ...epochs }: CurrentAssignment): void {
    const value = {
      ...epochs,
      state: MEMBER_STATES.indexOf(state),
      assigned: nest(assigned),
      revoking: nest(revoking),
    };
    this.add({ kind: "current-assignment", groupId: this.groupId, memberId, value });
  }

  private addTombstones(memberId: string): void {
    for (const kind of ["current-assignment", "target-assignment", "member"] as const) {
      this.add({ kind, groupId: this.groupId, memberId, value: null });
    }
  }

  /** The coordinator's own state changes only when the log does, so this works on a copy. */
  private add(record: ConsumerGroupRecord): void {
    if (this.records.length === 0) this.group = this.before.copy();
    this.records.push(record);
    this.group.replay(record);
  }

  private named(partitions: readonly TopicIdPartition[]): TopicPartition[] {
    return partitions.map(({ topicId, partition }) => ({
      topic: this.metadata.topicWithId(topicId)?.name ?? topicId,
      partition,
    }));
  }
}
