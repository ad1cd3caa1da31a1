import { ErrorCode, partitionName } from "@tidemark/protocol";
import type { GroupRecord, TopicPartition } from "@tidemark/protocol";
import { background } from "@tidemark/runtime";
import { applyOffsetRecord, expiredOffsets, offsetTombstone, subscribedTopics } from "./group-offsets.ts";
import type { CommittedOffset, GroupOffsets } from "./group-offsets.ts";
import { Group, type GroupContext } from "./group.ts";
import type { OffsetsLog } from "./offsets-log.ts";

interface Entry {
  readonly group: Group;
  readonly offsets: GroupOffsets;
  /** Appended and not yet committed. A tombstone decided on meanwhile would land after them, and undo them. */
  writesInFlight: number;
}

/** The groups of one partition of __consumer_offsets, for as long as this broker leads it in one epoch. */
export class Shard {
  private readonly entries = new Map<string, Entry>();
  private readonly context: GroupContext;

  constructor(
    context: Omit<GroupContext, "store">,
    private readonly log: OffsetsLog,
    stored: readonly GroupRecord[],
  ) {
    this.context = { ...context, store: (groupId, value) => this.write(groupId, [{ kind: "group", groupId, value }]) };
    for (const record of stored) {
      const { group, offsets } = this.entry(record.groupId);
      if (record.kind === "offset") applyOffsetRecord(offsets, record);
      else group.restore(record.value!);
    }
  }

  groups(): Group[] {
    return [...this.entries.values()].map(({ group }) => group);
  }

  group(groupId: string): Group | undefined {
    return this.entries.get(groupId)?.group;
  }

  groupOrNew(groupId: string): Group {
    return this.entry(groupId).group;
  }

  offsets(groupId: string): ReadonlyMap<string, CommittedOffset> {
    return this.entries.get(groupId)?.offsets ?? new Map();
  }

  commit(groupId: string, commits: readonly CommittedOffset[]): Promise<number> {
    return this.write(
      groupId,
      commits.map(({ topic, partition, ...value }) => ({ kind: "offset", groupId, topic, partition, value })),
    );
  }

  /** Gives the error code for each topic. The offsets of a topic that the group reads cannot be deleted. */
  async deleteOffsets(group: Group, partitions: readonly TopicPartition[]): Promise<(topic: string) => number> {
    const subscribed = subscribedTopics(group);
    const inUse = (topic: string): boolean => subscribed?.has(topic) ?? true;
    const errorCode = await this.forget(
      group.id,
      partitions.filter(({ topic }) => !inUse(topic)),
    );
    return (topic) => (inUse(topic) ? ErrorCode.GROUP_SUBSCRIBED_TO_TOPIC : errorCode);
  }

  async deleteGroup(groupId: string): Promise<number> {
    const entry = this.entries.get(groupId);
    if (!entry) return ErrorCode.GROUP_ID_NOT_FOUND;
    if (entry.group.state !== "Empty") return ErrorCode.NON_EMPTY_GROUP;
    const tombstones = [...entry.offsets.values()].map((commit) => offsetTombstone(groupId, commit));
    const errorCode = await this.write(groupId, [...tombstones, { kind: "group", groupId, value: null }]);
    // A member may have joined, or a commit arrived, while the tombstones were replicated.
    if (errorCode === ErrorCode.NONE && this.isAbandoned(entry)) this.entries.delete(groupId);
    return errorCode;
  }

  /** Forgets the commits made or last used before `cutoff`, and the groups that are left with nothing. */
  expire(cutoff: number): void {
    for (const [groupId, entry] of this.entries) {
      if (entry.writesInFlight > 0) continue;
      const expired = expiredOffsets(entry.group, entry.offsets, cutoff);
      const abandoned = entry.group.unused && expired.length === entry.offsets.size;
      background(this.context.env, abandoned ? this.deleteGroup(groupId) : this.forget(groupId, expired));
    }
  }

  /** A later topic of the same name must not inherit the commits of a deleted one. */
  forgetTopics(isDeleted: (topic: string) => boolean): void {
    for (const [groupId, { offsets }] of this.entries) {
      const stale = [...offsets.values()].filter(({ topic }) => isDeleted(topic));
      for (const commit of stale) offsets.delete(partitionName(commit));
      background(this.context.env, this.forget(groupId, stale));
    }
  }

  close(): void {
    for (const { group } of this.entries.values()) group.close();
  }

  private isAbandoned({ group, offsets, writesInFlight }: Entry): boolean {
    return group.unused && offsets.size === 0 && writesInFlight === 0;
  }

  private entry(groupId: string): Entry {
    if (!this.entries.has(groupId)) {
      this.entries.set(groupId, { group: new Group(this.context, groupId), offsets: new Map(), writesInFlight: 0 });
    }
    return this.entries.get(groupId)!;
  }

  private forget(groupId: string, partitions: readonly TopicPartition[]): Promise<number> {
    return this.write(
      groupId,
      partitions.map((partition) => offsetTombstone(groupId, partition)),
    );
  }

  /** A commit shows in OffsetFetch only once the whole ISR holds it. */
  private async write(groupId: string, records: readonly GroupRecord[]): Promise<number> {
    if (records.length === 0) return ErrorCode.NONE;
    const entry = this.entry(groupId);
    entry.writesInFlight++;
    const errorCode = await this.log.append(records);
    entry.writesInFlight--;
    if (errorCode !== ErrorCode.NONE) return errorCode;
    for (const record of records) if (record.kind === "offset") applyOffsetRecord(entry.offsets, record);
    return errorCode;
  }
}
