import { MEMBER_STATES, type ConsumerGroupRecord, type ConsumerGroupValue } from "@tidemark/protocol";
import { flatten, type HeldPartition, type TopicIdPartition } from "./partitions.ts";

/** What a member says of itself, and what it subscribes to. */
export type StoredMember = ConsumerGroupValue<"member">;

/** The partitions that a member has been given. They follow its target, one heartbeat at a time. */
export interface CurrentAssignment {
  readonly state: (typeof MEMBER_STATES)[number];
  /** The member's epoch: that of the last target for which the member has given up all that it had to. */
  readonly epoch: number;
  /** The member still sends this epoch if the answer that raised its epoch was lost. */
  readonly previousEpoch: number;
  readonly assigned: readonly HeldPartition[];
  /**
   * The member has been told to give these partitions up, and has not yet confirmed it. No other member may have them.
   */
  readonly revoking: readonly HeldPartition[];
}

const NOTHING_YET: CurrentAssignment = { state: "stable", epoch: 0, previousEpoch: -1, assigned: [], revoking: [] };
const FIRST_EPOCH = 1;

function setOrDelete<Value>(map: Map<string, Value>, key: string, value: Value | null): void {
  if (value === null) map.delete(key);
  else map.set(key, value);
}

/**
 * One group, as replaying its records gives it. Three epochs drive the consumer protocol, each following the one
 * before:
 *
 *   the group's epoch rises when members, subscriptions or topics change;
 *   the target's epoch catches up once the assignor has said who should have which partition;
 *   a member's epoch catches up once it has given up the partitions that are no longer in its target.
 */
export class StoredConsumerGroup {
  members = new Map<string, StoredMember>();
  private groupEpoch: ConsumerGroupValue<"group-epoch"> | null = null;
  private target: ConsumerGroupValue<"target-epoch"> | null = null;
  private targets = new Map<string, readonly TopicIdPartition[]>();
  private assignments = new Map<string, CurrentAssignment>();

  constructor(readonly id: string) {}

  get epoch(): number {
    return this.groupEpoch?.epoch ?? FIRST_EPOCH;
  }

  get targetEpoch(): number {
    return this.target?.epoch ?? FIRST_EPOCH;
  }

  /** When the assignor last ran. */
  get assignedAt(): number {
    return this.target?.timestamp ?? -Infinity;
  }

  get state(): "Empty" | "Assigning" | "Reconciling" | "Stable" {
    if (this.members.size === 0) return "Empty";
    if (this.epoch > this.targetEpoch) return "Assigning";
    return [...this.members.keys()].every((memberId) => this.isReconciled(memberId)) ? "Stable" : "Reconciling";
  }

  /** Whether every record of the group has been followed by its tombstone. */
  get isDeleted(): boolean {
    return !this.groupEpoch && !this.target && this.members.size + this.targets.size + this.assignments.size === 0;
  }

  targetOf(memberId: string): readonly TopicIdPartition[] {
    return this.targets.get(memberId) ?? [];
  }

  assignmentOf(memberId: string): CurrentAssignment {
    return this.assignments.get(memberId) ?? NOTHING_YET;
  }

  isReconciled(memberId: string): boolean {
    const { state, epoch } = this.assignmentOf(memberId);
    return state === "stable" && epoch === this.targetEpoch;
  }

  /** The member id under which a static member runs. */
  memberIdOf(instanceId: string): string | undefined {
    return [...this.members].find(([, member]) => member.instanceId === instanceId)?.[0];
  }

  /** Compaction leaves only the last record of each key, so replaying a record must not rely on any other record. */
  replay(record: ConsumerGroupRecord): void {
    if (record.kind === "group-epoch") this.groupEpoch = record.value;
    else if (record.kind === "target-epoch") this.target = record.value;
    else if (record.kind === "member") setOrDelete(this.members, record.memberId, record.value);
    else if (record.kind === "target-assignment") {
      setOrDelete(this.targets, record.memberId, record.value && flatten(record.value.topics));
    } else {
      const { memberId, value } = record;
      const assignment = value && {
        ...value,
        state: MEMBER_STATES[value.state]!,
        assigned: flatten(value.assigned),
        revoking: flatten(value.revoking),
      };
      setOrDelete(this.assignments, memberId, assignment);
    }
  }

  copy(): StoredConsumerGroup {
    const [members, targets, assignments] = [new Map(this.members), new Map(this.targets), new Map(this.assignments)];
    return Object.assign(new StoredConsumerGroup(this.id), this, { members, targets, assignments });
  }

  /** The records that delete the group once it is empty. */
  tombstones(): ConsumerGroupRecord[] {
    return (["target-epoch", "group-epoch"] as const).map((kind) => ({ kind, groupId: this.id, value: null }));
  }
}
