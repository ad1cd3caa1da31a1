import { ConfigError, consumerConfigs, type ConsumerConfig } from "@tidemark/metadata";
import { partitionName, type TopicPartition } from "@tidemark/protocol";
import { BadInputError, Signal, type Environment } from "@tidemark/runtime";
import { Brokers } from "../brokers.ts";
import { checkTopicName, checkWhole, KafkaError } from "../errors.ts";
import { MetadataCache } from "../metadata-cache.ts";
import { readConfig, type ClientOptions } from "../options.ts";
import { Coordinator, NO_GENERATION, type Commit, type GroupMetadata } from "./coordinator.ts";
import { Cursor, type ConsumerRecord } from "./cursor.ts";
import { LogTruncationError, type Truncation } from "./errors.ts";
import { Fetcher } from "./fetcher.ts";
import { isRebalance, Membership } from "./membership.ts";

type Start = number | "earliest" | "latest";

export type ConsumerOptions = ClientOptions<typeof consumerConfigs> & {
  /** Reads all of these topics' partitions or, with a `group.id`, those that the group assigns. */
  readonly topics?: readonly string[];
  /** Reads exactly these. A `group.id` then only keeps the offsets. */
  readonly partitions?: readonly (TopicPartition & { readonly offset?: Start })[];
  /** Takes the place of a `LogTruncationError`. */
  readonly onTruncation?: (truncation: Truncation) => void;
};

function checkPlace({ topic, partition }: TopicPartition, offset: Start = 0): void {
  checkTopicName(topic);
  checkWhole("A partition", partition);
  if (offset !== "earliest" && offset !== "latest") checkWhole("An offset", offset, Number.MAX_SAFE_INTEGER);
}

/**
 * Reads records. Partitions change hands and offsets are committed only while the application asks for more, which
 * shows that it has dealt with those it had.
 */
export class Consumer implements AsyncIterable<ConsumerRecord> {
  private readonly config: ConsumerConfig;
  private readonly topics: readonly string[];
  private readonly chosen: ConsumerOptions["partitions"];
  private readonly brokers: Brokers;
  private readonly metadata: MetadataCache;
  private readonly fetcher: Fetcher;
  private readonly coordinator: Coordinator | undefined;
  private readonly membership: Membership | undefined;
  private readonly changed: Signal;
  private readonly failures: unknown[] = [];
  private readonly seeks = new Map<string, Start>();
  private state: "unassigned" | "assigning" | "assigned" = "unassigned";
  private closing = false;
  private waiters = 0;
  private askedAt: number;
  private commitAt = Infinity;

  constructor(
    private readonly env: Environment,
    { bootstrapServers, topics, partitions, onTruncation, ...settings }: ConsumerOptions,
  ) {
    const config = (this.config = readConfig(consumerConfigs, settings));
    if (!Array.isArray(topics ?? partitions) || (topics && partitions) || (topics ?? partitions)!.length === 0) {
      throw new BadInputError("Give a consumer either a list of topics or a list of partitions.");
    }
    topics?.forEach(checkTopicName);
    for (const one of partitions ?? []) checkPlace(one, one.offset);
    for (const one of partitions ?? []) if (one.offset !== undefined) this.seeks.set(partitionName(one), one.offset);
    this.chosen = partitions;
    this.topics = [...new Set(topics ?? partitions!.map(({ topic }) => topic))];
    this.askedAt = env.clock.monotonic();
    this.changed = new Signal(env.clock);

    const wake = (): void => this.changed.notify();
    const fail = (error: unknown): void => this.fail(error);
    const truncated = onTruncation ?? ((truncation: Truncation): void => fail(new LogTruncationError(truncation)));
    const brokers = (this.brokers = new Brokers(env, bootstrapServers, config));
    const metadata = (this.metadata = new MetadataCache(env, brokers, config, wake));
    this.fetcher = new Fetcher(env, config, metadata, brokers.versions, { wake, fail, truncated });
    if (config["group.id"] === "") return;
    const coordinator = (this.coordinator = new Coordinator(env, config, brokers));
    if (!topics) return;
    if (config["heartbeat.interval.ms"] >= config["session.timeout.ms"]) {
      throw new ConfigError("heartbeat.interval.ms", "heartbeat.interval.ms must be below session.timeout.ms.");
    }
    const idleMs = (): number => (this.waiters > 0 ? 0 : env.clock.monotonic() - this.askedAt);
    this.membership = new Membership(env, config, this.topics, { brokers, metadata, coordinator }, { wake, idleMs });
  }

  /** Up to `max.poll.records`, as soon as there are any. None after the time-out, or once the consumer is closed. */
  async poll(timeoutMs = Infinity): Promise<ConsumerRecord[]> {
    const records: ConsumerRecord[] = [];
    let record = this.takeNow() ?? (await this.takeWithin(timeoutMs));
    try {
      while (record && records.push(record) < this.config["max.poll.records"]) record = this.fetcher.take();
    } catch (error) {
      this.fail(error);
    }
    // The next fetch travels while the application works.
    if (records.length > 0 && !this.closing) this.fetcher.request(this.env.clock.monotonic());
    return records;
  }

  /** Ends when the consumer is closed. Leaving the loop early loses no record, and does not close the consumer. */
  [Symbol.asyncIterator](): AsyncIterator<ConsumerRecord, undefined> {
    return {
      next: async () => {
        const value = this.takeNow() ?? (await this.takeWithin(Infinity));
        return value ? { done: false, value } : { done: true, value };
      },
    };
  }

  /** The next offset to be handed out in each of its partitions. Undefined until it knows them all. */
  positions(): (TopicPartition & { offset: number })[] | undefined {
    const known = this.commits();
    if (this.state !== "assigned" || known.length < this.fetcher.cursors.size) return undefined;
    if (!this.chosen && this.topics.some((topic) => this.metadata.partitionCount(topic) === 0)) return undefined;
    const positions = known.map(({ topic, partition, offset }) => ({ topic, partition, offset }));
    return positions.sort(
      (a, b) => this.topics.indexOf(a.topic) - this.topics.indexOf(b.topic) || a.partition - b.partition,
    );
  }

  /** For `Producer.sendOffsetsToTransaction`. */
  groupMetadata(): GroupMetadata {
    if (!this.coordinator) throw new BadInputError("Only a consumer with a group.id has a group.");
    // Between two generations it must not pass for a consumer outside the group, whose commits nobody checks.
    const { generationId, memberId } = this.membership?.generation ?? NO_GENERATION;
    const isBetween = this.membership !== undefined && generationId < 0;
    return { groupId: this.coordinator.groupId, generationId: isBetween ? 0 : generationId, memberId };
  }

  /** For a partition that the consumer does not have yet, it takes effect when that is assigned. */
  seek(partition: TopicPartition, offset: Start): void {
    checkPlace(partition, offset);
    if (!this.topics.includes(partition.topic))
      throw new BadInputError(`The consumer does not read ${partition.topic}.`);
    const cursor = this.fetcher.cursors.get(partitionName(partition));
    if (cursor) cursor.seek(offset);
    else this.seeks.set(partitionName(partition), offset);
    this.changed.notify();
  }

  /** Commits the position after all that was handed out, or else `offsets`: the next to read in each partition. */
  async commit(offsets: readonly Commit[] = this.commits()): Promise<void> {
    if (!this.coordinator) throw new BadInputError("Only a consumer with a group.id can commit.");
    for (const one of offsets) checkPlace(one, one.offset);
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
    return this.state === "assigned" ? this.fetcher.take() : undefined;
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
        const retryAt = this.state === "assigned" ? this.fetcher.request(now) : Infinity;
        await this.changed.wait(Math.ceil(Math.min(deadline, retryAt, this.commitAt) - now));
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
      // So that a later poll can find it lifted.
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
      await this.autoCommit(this.config["request.timeout.ms"]);
      if (this.closing) return;
      this.fetcher.clear();
    }
    const partitions = membership ? await membership.join() : (this.chosen ?? []);
    const commits = coordinator ? await this.brokers.retry(Infinity, () => coordinator.committed(partitions)) : [];
    const byName = new Map(commits.map((commit) => [partitionName(commit), commit]));
    for (const one of partitions) this.addCursor(one, byName.get(partitionName(one)));
    this.state = "assigned";
    this.scheduleCommit();
    this.changed.notify();
  }

  private addCursor({ topic, partition }: TopicPartition, commit?: Commit): void {
    const name = partitionName({ topic, partition });
    if (this.fetcher.cursors.has(name)) return;
    this.metadata.partitionCount(topic);
    const cursor = new Cursor(topic, partition);
    const sought = this.seeks.get(name);
    if (sought === undefined && commit) cursor.seek(commit.offset, commit.leaderEpoch);
    else cursor.seek(sought ?? this.config["auto.offset.reset"]);
    // A commit may tell of an election that the brokers asked so far have missed.
    if (cursor.lastEpoch >= 0) this.metadata.noteEpoch(cursor, cursor.lastEpoch);
    this.seeks.delete(name);
    this.fetcher.cursors.set(name, cursor);
  }

  private commits(): Commit[] {
    return [...this.fetcher.cursors.values()].flatMap(({ topic, partition, position, lastEpoch }) =>
      typeof position === "number" ? [{ topic, partition, offset: position, leaderEpoch: lastEpoch }] : [],
    );
  }

  private scheduleCommit(): void {
    if (!this.coordinator || !this.config["enable.auto.commit"]) return;
    this.commitAt = this.env.clock.monotonic() + Math.max(1, this.config["auto.commit.interval.ms"]);
  }

  /** A failure is no error: the records are read again by whoever gets the partition, unless a later commit succeeds. */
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
  }

  private fail(error: unknown): void {
    this.failures.push(error);
    this.changed.notify();
  }
}
