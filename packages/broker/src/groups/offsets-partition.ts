import type { BrokerConfig, Emit, MetadataImage } from "@tidemark/metadata";
import { ErrorCode, type GroupRecord, type ProducerSequence, type TopicPartition } from "@tidemark/protocol";
import { background, type Environment } from "@tidemark/runtime";
import { StateLog, type WriteShape } from "../coordinator/state-log.ts";
import { refused, type Refused } from "../refused.ts";
import type { Leader } from "../replication/leader.ts";
import type { WriteQueue } from "../replication/write-queue.ts";
import { ClassicGroup, type ClassicGroupContext } from "./classic/classic-group.ts";
import { ConsumerGroup, type ConsumerGroupContext } from "./consumer/consumer-group.ts";
import type { Subscriptions } from "./consumer/subscriptions.ts";
import { isForCurrentTopic, offsetTombstone, type CommittedOffset } from "./group-offsets.ts";
import { encodeOffsetsRecord, StoredGroups, type OffsetsRecord } from "./stored-groups.ts";

export interface OffsetsContext {
  readonly env: Environment;
  readonly config: BrokerConfig;
  readonly emit: Emit;
  readonly metadata: MetadataImage;
  readonly writeQueue: WriteQueue;
}

/** A group's members all speak one of two protocols. The group keeps its commits when it changes protocol. */
export type Group = ClassicGroup | ConsumerGroup;

/** The groups of one partition of __consumer_offsets, for as long as this broker leads it in one epoch. */
export class OffsetsPartition {
  readonly kind = "loaded";
  private readonly log: StateLog<StoredGroups>;
  private readonly byId = new Map<string, Group>();

  constructor(
    private readonly context: OffsetsContext,
    private readonly subscriptions: Subscriptions,
    readonly leader: Leader,
  ) {
    this.log = new StateLog(leader, context.writeQueue, new StoredGroups(), new StoredGroups());
    for (const [groupId, { classic, consumer }] of this.log.committed.groups) {
      const group = consumer ? this.consumerGroupToJoin(groupId) : this.classicGroupToJoin(groupId);
      if (classic && group?.kind === "classic") group.restore(classic);
    }
    for (const { groupId } of this.log.committed.pendingCommits()) this.noteGroup(groupId);
    this.log.committed.onReplay = (record) => this.noteCommitted(record);
    this.log.written.onReplay = (record) => {
      const group = this.group(record.groupId);
      if (group?.kind === "consumer" && "memberId" in record) group.follow(record.memberId);
    };
  }

  groups(): Group[] {
    return [...this.byId.values()];
  }

  group(groupId: string): Group | undefined {
    return this.byId.get(groupId);
  }

  /**
   * Returns the group, after creating it or switching an empty group to the classic protocol if need be. Undefined if
   * the group has members of the consumer protocol.
   */
  classicGroupToJoin(groupId: string): ClassicGroup | undefined {
    const { env, config, emit } = this.context;
    const store: ClassicGroupContext["store"] = (value) =>
      this.write((written) => [...consumerTombstones(written, groupId), { kind: "group", groupId, value }]);
    const group = this.groupToJoin(groupId, "classic", () => new ClassicGroup({ env, config, emit, store }, groupId));
    return group.kind === "classic" ? group : undefined;
  }

  /**
   * Returns the group, after creating it or switching an empty group to the consumer protocol if need be. Undefined if
   * the group has members of the classic protocol.
   */
  consumerGroupToJoin(groupId: string): ConsumerGroup | undefined {
    const group = this.groupToJoin(groupId, "consumer", () => {
      const { context, subscriptions, log } = this;
      const { env, config, metadata } = context;
      const stored: ConsumerGroupContext["stored"] = (state) => log[state].groups.get(groupId)?.consumer;
      const store: ConsumerGroupContext["store"] = (decide) => this.storeConsumerGroup(groupId, decide);
      return new ConsumerGroup({ env, config, metadata, subscriptions, stored, store }, groupId);
    });
    return group.kind === "consumer" ? group : undefined;
  }

  /** A group's commits, by partition name. A commit shows only once the whole ISR holds it. */
  offsets(groupId: string): ReadonlyMap<string, CommittedOffset> {
    const stored = this.log.committed.groups.get(groupId)?.offsets ?? [];
    return new Map([...stored].filter(([, commit]) => isForCurrentTopic(commit, this.context.metadata)));
  }

  /** `check` is called just before the append, so that no change of the group's members comes between the two. */
  async commit(groupId: string, commits: readonly CommittedOffset[], check: () => number): Promise<number> {
    const entries = commits.map((commit) => this.recordFor(groupId, commit));
    let refusal: number = ErrorCode.NONE;
    const unlessRefused = (): typeof entries => {
      refusal = check();
      return refusal === ErrorCode.NONE ? entries : [];
    };
    return (await this.write(unlessRefused, { isOneBatch: true })) || refusal;
  }

  /** Stores commits that take effect only when their transaction's commit marker reaches this partition. */
  commitInTransaction(
    groupId: string,
    commits: readonly CommittedOffset[],
    producer: ProducerSequence,
    check: () => number,
  ): Promise<number> {
    const decide = (): OffsetsRecord[] | Refused => {
      const errorCode = check();
      if (errorCode !== ErrorCode.NONE) return refused(errorCode);
      // A topic may have been deleted while the transaction's coordinator was asked.
      const live = commits.filter((commit) => isForCurrentTopic(commit, this.context.metadata));
      return live.map((commit) => this.recordFor(groupId, commit));
    };
    return this.write(decide, { producer: { ...producer, transactional: true }, isOneBatch: true });
  }

  /** Whether a transaction may be about to change what `offsets` gives for this partition. */
  isUnstable(groupId: string, partition: TopicPartition): boolean {
    return this.log.written.isPending(groupId, partition) || this.log.committed.isPending(groupId, partition);
  }

  /**
   * Resolves with a function that gives each topic's error code. The offsets of a topic that the group reads cannot be
   * deleted.
   */
  async deleteOffsets(group: Group, partitions: readonly TopicPartition[]): Promise<(topic: string) => number> {
    const subscribed = group.subscribedTopics();
    const inUse = (topic: string): boolean => subscribed?.has(topic) ?? true;
    const unused = partitions.filter(({ topic }) => !inUse(topic));
    const errorCode = await this.write(() => unused.map((partition) => offsetTombstone(group.id, partition)));
    return (topic) => (inUse(topic) ? ErrorCode.GROUP_SUBSCRIBED_TO_TOPIC : errorCode);
  }

  async deleteGroup(groupId: string): Promise<number> {
    if (!this.group(groupId) && !this.log.written.groups.has(groupId)) return ErrorCode.GROUP_ID_NOT_FOUND;
    let isInUse = false;
    const errorCode = await this.write((written) => {
      isInUse = this.group(groupId)?.isEmpty === false;
      // Commits that the ISR does not hold yet need tombstones too, or they would bring the group back.
      const commits = [
        ...written.commits(groupId),
        ...written.pendingCommits().filter((one) => one.groupId === groupId),
      ];
      return isInUse ? [] : groupTombstones(written, groupId, commits);
    });
    return isInUse ? ErrorCode.NON_EMPTY_GROUP : errorCode;
  }

  /** Forgets the commits made or last used before `cutoff`, and the groups that are left with nothing. */
  expire(cutoff: number): void {
    this.writeInBackground((written) =>
      this.groups().flatMap((group) => {
        const commits = written.commits(group.id);
        const expired = group.expiredOffsets(commits, cutoff).filter((one) => !written.isPending(group.id, one));
        for (const { topic, partition, offset } of this.log.canAppend ? expired : []) {
          this.context.emit({ kind: "commit-expired", group: group.id, topic, partition, offset });
        }
        if (isUnused(group) && expired.length === commits.length) return groupTombstones(written, group.id, expired);
        return expired.map((commit) => offsetTombstone(group.id, commit));
      }),
    );
  }

  /** Deletes the commits of deleted topics. A commit that lacks a topic id is written again with the id. */
  matchTopics(): void {
    this.writeInBackground((written) =>
      [...written.groups.keys()].flatMap((groupId) =>
        written.commits(groupId).flatMap((commit) => {
          // A record written now would lie after the open transaction's commit, and so would override it.
          if (written.isPending(groupId, commit)) return [];
          if (!isForCurrentTopic(commit, this.context.metadata)) return offsetTombstone(groupId, commit);
          return commit.topicId === undefined ? this.recordFor(groupId, commit) : [];
        }),
      ),
    );
  }

  close(): void {
    this.log.close();
    for (const group of this.byId.values()) group.close();
  }

  private recordFor(groupId: string, { topic, partition, ...value }: CommittedOffset): OffsetsRecord {
    const topicId = this.context.metadata.topics.get(topic)!.id;
    return { kind: "offset", groupId, topic, partition, value, topicId };
  }

  private groupToJoin(groupId: string, kind: Group["kind"], create: () => Group): Group {
    const group = this.group(groupId);
    if (group && (group.kind === kind || !group.isEmpty)) return group;
    group?.close();
    return this.byId.set(groupId, create()).get(groupId)!;
  }

  /**
   * Even a heartbeat that changes nothing waits for the ISR, since its answer may reflect an earlier change that is not
   * committed yet.
   */
  private async storeConsumerGroup(
    groupId: string,
    decide: Parameters<ConsumerGroupContext["store"]>[0],
  ): Promise<number> {
    let isWritten = false;
    const entries = (written: StoredGroups): readonly OffsetsRecord[] | Refused => {
      const change = decide();
      if ("errorCode" in change) return change;
      if (!(isWritten = change.records.length > 0)) return [];
      if (this.log.canAppend) change.events.forEach((event) => this.context.emit(event));
      const classic = written.groups.get(groupId)?.classic ? [{ kind: "group", groupId, value: null } as const] : [];
      return [...classic, ...change.records];
    };
    // A decision is one batch, so that no later coordinator finds only half of it.
    const errorCode = await this.write(entries, { isOneBatch: true });
    return errorCode || isWritten ? errorCode : this.log.awaitWritten(this.timeoutMs);
  }

  /** Makes sure that the group is known. A group that only stores offsets counts as a classic group. */
  private noteGroup(groupId: string): void {
    if (!this.byId.has(groupId)) this.classicGroupToJoin(groupId);
  }

  private noteCommitted({ kind, groupId, value }: GroupRecord): void {
    if (value !== null) return this.noteGroup(groupId);
    const group = this.group(groupId);
    // A member may have joined, or a commit arrived, while the group's tombstone was replicated.
    if (kind !== "group" || !group || !isUnused(group) || this.log.written.groups.has(groupId)) return;
    group.close();
    this.byId.delete(groupId);
  }

  private get timeoutMs(): number {
    return this.context.config["offsets.commit.timeout.ms"];
  }

  private write(
    decide: (written: StoredGroups) => readonly OffsetsRecord[] | Refused,
    shape?: WriteShape,
  ): Promise<number> {
    const encoded = (written: StoredGroups): ReturnType<typeof encodeOffsetsRecord>[] | Refused => {
      const decided = decide(written);
      return "errorCode" in decided ? decided : decided.map(encodeOffsetsRecord);
    };
    return this.log.write(encoded, this.timeoutMs, shape);
  }

  private writeInBackground(decide: (written: StoredGroups) => readonly OffsetsRecord[]): void {
    background(this.context.env, this.write(decide));
  }
}

const isUnused = (group: Group): boolean => group.isEmpty && !(group.kind === "classic" && group.awaitsMember);

const consumerTombstones = (written: StoredGroups, groupId: string): GroupRecord[] =>
  written.groups.get(groupId)?.consumer?.tombstones() ?? [];

function groupTombstones(written: StoredGroups, groupId: string, commits: readonly TopicPartition[]): GroupRecord[] {
  const ofCommits = commits.map((commit) => offsetTombstone(groupId, commit));
  return [...ofCommits, ...consumerTombstones(written, groupId), { kind: "group", groupId, value: null }];
}
