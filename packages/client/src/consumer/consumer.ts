import type { consumerConfigs, ConsumerConfig } from "@tidemark/metadata";
import { partitionName, type TopicPartition } from "@tidemark/protocol";
import { BadInputError, Signal, type Environment } from "@tidemark/runtime";
import { Brokers } from "../brokers.ts";
import { checkTopicName, checkWhole, KafkaError } from "../errors.ts";
import { MetadataCache } from "../metadata-cache.ts";
import type { ClientOptions } from "../options.ts";
import { ClassicMembership } from "./classic-membership.ts";
import { checkHeartbeats, resolveConsumerConfig } from "./config.ts";
import { ConsumerMembership } from "./consumer-membership.ts";
import { Coordinator, NO_GENERATION, type Commit, type GroupMetadata } from "./coordinator.ts";
import { Cursor, type ConsumerRecord } from "./cursor.ts";
import { LogTruncationError, type Truncation } from "./errors.ts";
import type { ConsumerEvent } from "./events.ts";
import { Fetcher } from "./fetcher.ts";
import { isRebalance, type GroupMembership } from "./membership.ts";

type Start = number | "earliest" | "latest";

export type ConsumerOptions = ClientOptions<typeof consumerConfigs> & {
  /**
   * The topics to read. Without a `group.id` the consumer reads all their partitions, and with one those that the group
   * assigns.
   */
  readonly topics?: readonly string[];
  /**
   * The exact partitions to read. With a `group.id` the consumer commits its offsets to that group, but does not join
   * it.
   */
  readonly partitions?: readonly (TopicPartition & { readonly offset?: Start })[];
  /** If this is given, it is called in place of throwing a `LogTruncationError`. */
  readonly onTruncation?: (truncation: Truncation) => void;
  /** Called for each rebalance, commit and offset reset. An error that it throws comes out of the next poll. */
  readonly onEvent?: (event: ConsumerEvent) => void;
};

function checkPosition({ topic, partition }: TopicPartition, offset: Start = 0): void {
  checkTopicName(topic);
  checkWhole("A partition", partition);
  if (offset !== "earliest" && offset !== "latest") checkWhole("An offset", offset, Number.MAX_SAFE_INTEGER);
}

const positionsOf = (cursors: Iterable<Cursor>): Commit[] =>
  [...cursors].flatMap(({ topic, partition, position, lastEpoch }) =>
    typeof position === "number" ? [{ topic, partition, offset: position, leaderEpoch: lastEpoch }] : [],
  );

/**
 * Reads records. The consumer gives up partitions and commits automatically only while the application asks for more
 * records, since asking shows that the application has finished with the earlier ones.
 */
export class Consumer implements AsyncIterable<ConsumerRecord> {
  private readonly config: ConsumerConfig;
  private readonly topics: readonly string[];
  private readonly chosen: ConsumerOptions["partitions"];
  private readonly brokers: Brokers;
  private readonly metadata: MetadataCache;
  private readonly fetcher: Fetcher;
  private readonly coordinator: Coordinator | undefined;
  private readonly membership: GroupMembership | undefined;
  private readonly changed: Signal;
  private readonly failures: unknown[] = [];
  private readonly seeks = new Map<string, Start>();
  private readonly onEvent: ConsumerOptions["onEvent"];
  /** The positions in partitions that are being given up, until they are committed. */
  private revoked: Commit[] = [];
  private state: "unassigned" | "assigning" | "assigned" = "unassigned";
  private closing = false;
  private waiters = 0;
  private askedAt: number;
  private commitAt = Infinity;

  constructor(
    private readonly env: Environment,
    { bootstrapServers, topics, partitions, onTruncation, onEvent, ...settings }: ConsumerOptions,
  ) {
    const config = (this.config = resolveConsumerConfig(settings));
    if (!Array.isArray(topics ?? partitions) || (topics && partitions) || (topics ?? partitions)!.length === 0) {
      throw new BadInputError("Give a consumer either a list of topics or a list of partitions.");
    }
    topics?.forEach(checkTopicName);
    for (const one of partitions ?? []) checkPosition(one, one.offset);
    for (const one of partitions ?? []) if (one.offset !== undefined) this.seeks.set(partitionName(one), one.offset);
    this.chosen = partitions;
    this.onEvent = onEvent;
    this.topics = [...new Set(topics ?? partitions!.map(({ topic }) => topic))];
    this.askedAt = env.clock.monotonic();
    this.changed = new Signal(env.clock);

    const wake = (): void => this.changed.notify();
    const fail = (error: unknown): void => this.fail(error);
    const truncated = onTruncation ?? ((truncation: Truncation): void => fail(new LogTruncationError(truncation)));
    const brokers = (this.brokers = new Brokers(env, bootstrapServers, config));
    const metadata = (this.metadata = new MetadataCache(env, brokers, config, wake));
    const reset = (event: ConsumerEvent): void => this.tell(event);
    this.fetcher = new Fetcher(env, config, metadata, brokers.versions, { wake, fail, truncated, reset });
    if (config["group.id"] === "") return;
    const coordinator = (this.coordinator = new Coordinator(env, config, brokers));
    if (!topics) return;
    checkHeartbeats(config);
    const isStuck = (): boolean =>
      this.waiters === 0 && env.clock.monotonic() - this.askedAt > config["max.poll.interval.ms"];
    const Protocol = config["group.protocol"] === "classic" ? ClassicMembership : ConsumerMembership;
    this.membership = new Protocol(env, config, this.topics, { brokers, metadata, coordinator }, { wake, isStuck });
  }

  /**
   * Resolves with up to `max.poll.records` records, as soon as there are any. The list is empty after the time-out, or
   * once the consumer is closed.
   */
  async poll(timeoutMs = Infinity): Promise<ConsumerRecord[]> {
    const records: ConsumerRecord[] = [];
    let record = this.takeNow() ?? (await this.takeWithin(timeoutMs));
    try {
      while (record && records.push(record) < this.config["max.poll.records"]) record = this.fetcher.take();
    } catch (error) {
      this.fail(error);
    }
    // Send the next fetch now, so that it is under way while the application handles these records.
    if (records.length > 0 && !this.closing) this.fetcher.request(this.env.clock.monotonic());
    return records;
  }

  /**
   * Yields records until the consumer is closed. Leaving the loop early loses no record, and does not close the
   * consumer.
   */
  [Symbol.asyncIterator](): AsyncIterator<ConsumerRecord, undefined> {
    return {
      next: async () => {
        const value = this.takeNow() ?? (await this.takeWithin(Infinity));
        return value ? { done: false, value } : { done: true, value };
      },
    };
  }

  /**
   * Returns the next offset to read in each of the consumer's partitions, or undefined until all are known. Under the
   * consumer protocol a member gains partitions while it reads others, so there the list has those that are known so
   * far.
   */
  positions(): (TopicPartition & { offset: number })[] | undefined {
    const known = positionsOf(this.fetcher.cursors.values());
    const readsOn = this.membership instanceof ConsumerMembership && known.length > 0;
    if (!readsOn && (this.state !== "assigned" || known.length < this.fetcher.cursors.size)) return undefined;
    if (!this.chosen && this.topics.some((topic) => this.metadata.partitionCount(topic) === 0)) return undefined;
    const positions = known.map(({ topic, partition, offset }) => ({ topic, partition, offset }));
    return positions.sort(
      (a, b) => this.topics.indexOf(a.topic) - this.topics.indexOf(b.topic) || a.partition - b.partition,
    );
  }

  /** Identifies this member, for `Producer.sendOffsetsToTransaction`. */
  groupMetadata(): GroupMetadata {
    if (!this.coordinator) throw new BadInputError("Only a consumer with a group.id has a group.");
    // Generation -1 means a consumer outside the group, whose commits the coordinator does not check. So a member that
    // is between two generations gives 0, which is checked.
    const { generationId, memberId } = this.membership?.generation ?? NO_GENERATION;
    const isBetween = this.membership !== undefined && generationId < 0;
    return { groupId: this.coordinator.groupId, generationId: isBetween ? 0 : generationId, memberId };
  }

  /**
   * Moves the position in a partition. If the consumer does not have the partition yet, this takes effect when it is
   * assigned.
   */
  seek(partition: TopicPartition, offset: Start): void {
    checkPosition(partition, offset);
    if (!this.topics.includes(partition.topic))
      throw new BadInputError(`The consumer does not read ${partition.topic}.`);
    const cursor = this.fetcher.cursors.get(partitionName(partition));
    if (cursor) cursor.seek(offset);
    else this.seeks.set(partitionName(partition), offset);
    this.changed.notify();
  }

  /**
   * Commits the position after the records that were handed out. If `offsets` is given, it commits those instead: each
   * is the next offset to read.
   */
  async commit(offsets: readonly Commit[] = this.commits()): Promise<void> {
    if (!this.coordinator) throw new BadInputError("Only a consumer with a group.id can commit.");
    for (const one of offsets) checkPosition(one, one.offset);
    await this.commitWithin(this.config["default.api.timeout.ms"], offsets);
  }

  /** Commits if `enable.auto.commit` is on, and leaves the group. With `force` it does neither, like a crash. */
  async close({ force = false } = {}): Promise<void> {
    const isFirst = !this.closing;
    this.closing = true;
    this.changed.notify();
    if (!force && isFirst) {
      await this.autoCommit(this.config["request.timeout.ms"]);
      await this.membership?.leave();
    } else if (!force) await this.changed.until(() => this.brokers.closed);
    this.brokers.close();
    this.membership?.stopHeartbeats();
    this.coordinator?.close();
    this.fetcher.close();
    this.changed.notify();
  }

  private takeNow(): ConsumerRecord | undefined {
    if (this.closing) return undefined;
    if (this.failures.length > 0) throw this.failures.shift();
    if (this.coordinator) this.askedAt = this.env.clock.monotonic();
    if (this.state === "unassigned" || (this.state === "assigned" && this.membership?.mustJoin)) {
      this.assign().catch((error: unknown) => {
        this.state = "unassigned";
        this.fail(error);
      });
    }
    if (this.askedAt >= this.commitAt) void this.autoCommit(0);
    // A member that is fenced in the middle of a rebalance hands out no more of the partitions that it had kept.
    return this.membership?.generation === NO_GENERATION ? undefined : this.fetcher.take();
  }

  private async takeWithin(timeoutMs: number): Promise<ConsumerRecord | undefined> {
    const deadline = this.env.clock.monotonic() + timeoutMs;
    this.waiters++;
    try {
      while (!this.closing) {
        const now = this.env.clock.monotonic();
        this.followTopics(now);
        const record = this.takeNow();
        if (record) return record;
        const retryAt = this.fetcher.request(now);
        // Wake up for the next metadata refresh too. A member without partitions has no fetch to wake it, and it may be
        // the member that must notice a new partition.
        const refreshAt = Math.max(this.metadata.oldAt, now + Math.max(1, this.config["retry.backoff.ms"]));
        await this.changed.wait(Math.ceil(Math.min(deadline, retryAt, refreshAt, this.commitAt) - now));
        if (this.env.clock.monotonic() >= deadline) return this.takeNow();
      }
      return undefined;
    } finally {
      this.waiters--;
    }
  }

  /** Notices topics that appear or grow. */
  private followTopics(now: number): void {
    const counts = this.topics.map((topic) => this.metadata.partitionCount(topic));
    if (counts.includes(0)) this.metadata.refresh();
    for (const topic of this.topics) {
      const refusal = this.metadata.refusalOf(topic);
      if (!refusal) continue;
      // Ask again, so that a later poll notices if the refusal has ended.
      this.metadata.refresh();
      throw refusal;
    }
    this.metadata.refreshIfOld(now);
    this.membership?.noticeNewPartitions();
    if (this.membership || this.chosen || this.fetcher.cursors.size >= counts.reduce((a, b) => a + b)) return;
    for (const [index, topic] of this.topics.entries()) {
      for (let partition = 0; partition < counts[index]!; partition++) this.addCursor({ topic, partition });
    }
  }

  private async assign(): Promise<void> {
    const { coordinator, membership } = this;
    this.state = "assigning";
    if (membership) {
      this.dropAllBut(membership.revoke());
      if (this.revoked.length > 0) await this.autoCommit(this.config["request.timeout.ms"]);
      if (this.closing) return;
      this.revoked = [];
    }
    const all = membership ? await membership.join() : (this.chosen ?? []);
    const partitions = all.filter((one) => !this.fetcher.cursors.has(partitionName(one)));
    const commits =
      coordinator && partitions.length > 0
        ? await this.brokers.retry(Infinity, () => coordinator.committed(partitions))
        : [];
    const byName = new Map(commits.map((commit) => [partitionName(commit), commit]));
    for (const one of partitions) this.addCursor(one, byName.get(partitionName(one)));
    const starts = partitions.map(({ topic, partition }) => {
      return { topic, partition, committed: byName.get(partitionName({ topic, partition }))?.offset ?? null };
    });
    if (starts.length > 0) this.tell({ kind: "assigned", partitions: starts });
    this.state = "assigned";
    this.scheduleCommit();
    this.changed.notify();
  }

  private dropAllBut(kept: readonly TopicPartition[]): void {
    const names = new Set(kept.map(partitionName));
    const dropped = [...this.fetcher.cursors.values()].filter((cursor) => !names.has(partitionName(cursor)));
    this.revoked = positionsOf(dropped);
    for (const cursor of dropped) this.fetcher.drop(cursor);
    const partitions = dropped.map(({ topic, partition }) => ({ topic, partition }));
    if (partitions.length > 0) this.tell({ kind: "revoked", partitions });
  }

  private addCursor({ topic, partition }: TopicPartition, commit?: Commit): void {
    const name = partitionName({ topic, partition });
    if (this.fetcher.cursors.has(name)) return;
    // This call makes the cache keep track of the topic, which `noteEpoch` needs.
    this.metadata.partitionCount(topic);
    const cursor = new Cursor(topic, partition);
    const sought = this.seeks.get(name);
    if (sought !== undefined) cursor.seek(sought);
    else if (commit) cursor.seek(commit.offset, commit.leaderEpoch);
    else cursor.reset(this.config["auto.offset.reset"]);
    // The commit's leader epoch may come from an election that the brokers asked so far have not heard of.
    if (cursor.lastEpoch >= 0) this.metadata.noteEpoch(cursor, cursor.lastEpoch);
    this.seeks.delete(name);
    this.fetcher.cursors.set(name, cursor);
  }

  private commits(): Commit[] {
    return [...this.revoked, ...positionsOf(this.fetcher.cursors.values())];
  }

  private scheduleCommit(): void {
    if (!this.coordinator || !this.config["enable.auto.commit"]) return;
    this.commitAt = this.env.clock.monotonic() + Math.max(1, this.config["auto.commit.interval.ms"]);
  }

  /**
   * A failed automatic commit is not reported. Unless a later commit succeeds, the partition's next owner reads those
   * records again.
   */
  private async autoCommit(timeoutMs: number): Promise<void> {
    if (!this.coordinator || !this.config["enable.auto.commit"]) return;
    this.scheduleCommit();
    await Promise.allSettled([this.commitWithin(timeoutMs, this.commits())]);
  }

  private async commitWithin(timeoutMs: number, offsets: readonly Commit[]): Promise<void> {
    if (offsets.length === 0) return;
    const generation = this.membership?.generation ?? NO_GENERATION;
    const lost =
      "The group has rebalanced, so nothing was committed. Whoever has the partitions reads those records again.";
    if (this.membership && (this.membership.joining || generation === NO_GENERATION)) {
      throw new KafkaError("REBALANCE_IN_PROGRESS", lost);
    }
    try {
      await this.brokers.retry(timeoutMs, () => this.coordinator!.commit(generation, offsets));
    } catch (error) {
      this.membership?.noticeError(error, generation);
      throw isRebalance(error) ? new KafkaError((error as KafkaError).code, lost) : error;
    }
    this.tell({ kind: "committed", partitions: offsets });
  }

  private tell(event: ConsumerEvent): void {
    try {
      this.onEvent?.(event);
    } catch (error) {
      this.fail(error);
    }
  }

  private fail(error: unknown): void {
    this.failures.push(error);
    this.changed.notify();
  }
}
