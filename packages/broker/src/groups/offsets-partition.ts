import type { MetadataImage } from "@tidemark/metadata";
import { ErrorCode, type GroupRecord, type ProducerSequence, type TopicPartition } from "@tidemark/protocol";
import { background } from "@tidemark/runtime";
import { StateLog, type WriteShape } from "../coordinator/state-log.ts";
import { refused, type Refused } from "../refused.ts";
import type { Leader } from "../replication/leader.ts";
import type { Writer } from "../replication/writer.ts";
import { expiredOffsets, isForCurrentTopic, offsetTombstone, subscribedTopics } from "./group-offsets.ts";
import type { CommittedOffset } from "./group-offsets.ts";
import { Group, type GroupContext } from "./group.ts";
import { encodeEntry, StoredGroups, type Entry } from "./stored-groups.ts";

export interface OffsetsContext extends Omit<GroupContext, "store"> {
  readonly metadata: MetadataImage;
  readonly writer: Writer;
}

/** The groups of one partition of __consumer_offsets, for as long as this broker leads it in one epoch. */
export class OffsetsPartition {
  readonly kind = "loaded";
  private readonly log: StateLog<StoredGroups>;
  /** Membership lives in memory, and is stored once for each generation. Commits live in `log` alone. */
  private readonly memberships = new Map<string, Group>();

  constructor(
    private readonly context: OffsetsContext,
    readonly leader: Leader,
  ) {
    this.log = new StateLog(leader, context.writer, new StoredGroups(), new StoredGroups());
    for (const [groupId, { membership }] of this.log.committed.groups) {
      const group = this.groupOrNew(groupId);
      if (membership) group.restore(membership);
    }
    for (const { groupId } of this.log.committed.pendingCommits()) this.groupOrNew(groupId);
    this.log.committed.onReplay = (record) => this.noteCommitted(record);
  }

  groups(): Group[] {
    return [...this.memberships.values()];
  }

  group(groupId: string): Group | undefined {
    return this.memberships.get(groupId);
  }

  groupOrNew(groupId: string): Group {
    if (!this.memberships.has(groupId)) {
      const { env, config, emit } = this.context;
      const store: GroupContext["store"] = (_, value) => this.write(() => [{ kind: "group", groupId, value }]);
      this.memberships.set(groupId, new Group({ env, config, emit, store }, groupId));
    }
    return this.memberships.get(groupId)!;
  }

  /** By partition name. A commit shows only once the whole ISR holds it. */
  offsets(groupId: string): ReadonlyMap<string, CommittedOffset> {
    const stored = this.log.committed.groups.get(groupId)?.offsets ?? [];
    return new Map([...stored].filter(([, commit]) => isForCurrentTopic(commit, this.context.metadata)));
  }

  commit(groupId: string, commits: readonly CommittedOffset[]): Promise<number> {
    const entries = commits.map((commit) => this.entryFor(groupId, commit));
    return this.write(() => entries, { isOneBatch: true });
  }

  /** The commits count once the transaction's marker is here. `check` is called just before the append. */
  commitInTransaction(
    groupId: string,
    commits: readonly CommittedOffset[],
    producer: ProducerSequence,
    check: () => number,
  ): Promise<number> {
    const decide = (): ReturnType<typeof encodeEntry>[] | Refused => {
      const errorCode = check();
      if (errorCode !== ErrorCode.NONE) return refused(errorCode);
      // A topic may have been deleted while the transaction's coordinator was asked.
      const live = commits.filter((commit) => isForCurrentTopic(commit, this.context.metadata));
      return live.map((commit) => encodeEntry(this.entryFor(groupId, commit)));
    };
    const timeoutMs = this.context.config["offsets.commit.timeout.ms"];
    return this.log.write(decide, timeoutMs, { producer: { ...producer, transactional: true }, isOneBatch: true });
  }

  /** Whether a transaction may be about to change what `offsets` gives for this partition. */
  isUnstable(groupId: string, partition: TopicPartition): boolean {
    return this.log.written.isPending(groupId, partition) || this.log.committed.isPending(groupId, partition);
  }

  /** Gives the error code for each topic. The offsets of a topic that the group reads cannot be deleted. */
  async deleteOffsets(group: Group, partitions: readonly TopicPartition[]): Promise<(topic: string) => number> {
    const subscribed = subscribedTopics(group);
    const inUse = (topic: string): boolean => subscribed?.has(topic) ?? true;
    const unused = partitions.filter(({ topic }) => !inUse(topic));
    const errorCode = await this.write(() => unused.map((partition) => offsetTombstone(group.id, partition)));
    return (topic) => (inUse(topic) ? ErrorCode.GROUP_SUBSCRIBED_TO_TOPIC : errorCode);
  }

  async deleteGroup(groupId: string): Promise<number> {
    const group = this.group(groupId);
    if (!group && !this.log.written.groups.has(groupId)) return ErrorCode.GROUP_ID_NOT_FOUND;
    if (group && group.state !== "Empty") return ErrorCode.NON_EMPTY_GROUP;
    // Commits that the ISR does not hold yet need tombstones too, or they would bring the group back.
    return this.write((written) =>
      groupTombstones(groupId, [
        ...written.commits(groupId),
        ...written.pendingCommits().filter((one) => one.groupId === groupId),
      ]),
    );
  }

  /** Forgets the commits made or last used before `cutoff`, and the groups that are left with nothing. */
  expire(cutoff: number): void {
    this.writeInBackground((written) =>
      this.groups().flatMap((group) => {
        const commits = written.commits(group.id);
        const expired = expiredOffsets(group, commits, cutoff).filter((one) => !written.isPending(group.id, one));
        if (group.unused && expired.length === commits.length) return groupTombstones(group.id, expired);
        return expired.map((commit) => offsetTombstone(group.id, commit));
      }),
    );
  }

  /** Deletes the commits of deleted topics, and writes those that lack a topic id again with one. */
  matchTopics(): void {
    this.writeInBackground((written) =>
      [...written.groups.keys()].flatMap((groupId) =>
        written.commits(groupId).flatMap((commit) => {
          // A record written now would lie after the pending one, and so override it.
          if (written.isPending(groupId, commit)) return [];
          if (!isForCurrentTopic(commit, this.context.metadata)) return offsetTombstone(groupId, commit);
          return commit.topicId === undefined ? this.entryFor(groupId, commit) : [];
        }),
      ),
    );
  }

  close(): void {
    this.log.close();
    for (const group of this.memberships.values()) group.close();
  }

  private entryFor(groupId: string, { topic, partition, ...value }: CommittedOffset): Entry {
    const topicId = this.context.metadata.topics.get(topic)!.id;
    return { kind: "offset", groupId, topic, partition, value, topicId };
  }

  private noteCommitted({ kind, groupId, value }: GroupRecord): void {
    if (value !== null) return void this.groupOrNew(groupId);
    // A member may have joined, or a commit arrived, while the group's tombstone was replicated.
    const isGone = kind === "group" && this.group(groupId)?.unused && !this.log.written.groups.has(groupId);
    if (isGone) this.memberships.delete(groupId);
  }

  private write(decide: (written: StoredGroups) => readonly Entry[], shape?: WriteShape): Promise<number> {
    const timeoutMs = this.context.config["offsets.commit.timeout.ms"];
    return this.log.write((state) => decide(state).map(encodeEntry), timeoutMs, shape);
  }

  private writeInBackground(decide: (written: StoredGroups) => readonly Entry[]): void {
    background(this.context.env, this.write(decide));
  }
}

function groupTombstones(groupId: string, commits: readonly TopicPartition[]): GroupRecord[] {
  return [...commits.map((commit) => offsetTombstone(groupId, commit)), { kind: "group", groupId, value: null }];
}
