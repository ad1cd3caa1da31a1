import { ErrorCode, errorName, ZERO_UUID, type Metadata, type Response, type TopicPartition } from "@tidemark/protocol";
import { background, formatAddress, type Address, type Environment } from "@tidemark/runtime";
import type { Brokers } from "./brokers.ts";
import { ConnectionError } from "./connection.ts";
import { errorOf, KafkaError } from "./errors.ts";
import type { ConnectionConfig } from "./options.ts";

export interface KnownLeader {
  readonly id: number;
  readonly epoch: number;
  readonly address: Address;
}

type TopicAnswer = Response<typeof Metadata>["topics"][number];

interface CachedTopic {
  /** The topic's id. It is zero until a broker gives one, and brokers before Kafka 2.8 never do. */
  id: string;
  /** The partitions, by index. The list is empty until the topic is known. */
  partitions: TopicAnswer["partitions"];
  errorCode: number;
  /** For each partition, the newest leader epoch that this client has heard of. */
  epochs: number[];
  /**
   * The addresses of the brokers that have answered with an epoch older than that in `epochs`. An answer that is up to
   * date empties this set.
   */
  readonly behind: Set<string>;
}

/**
 * Remembers who leads the partitions of the topics that a client uses. It has no timer, and asks the brokers only when
 * the client calls for that.
 */
export class MetadataCache {
  /** The error of the last refresh if waiting will not mend it, such as a failed login or a broker that is too old. */
  private refusal: KafkaError | undefined;
  private readonly topics = new Map<string, CachedTopic>();
  private refreshing = false;
  private wanted = false;
  private refreshedAt = -Infinity;
  private unreachable: string | undefined;

  constructor(
    private readonly env: Environment,
    private readonly brokers: Brokers,
    private readonly config: ConnectionConfig & { readonly "allow.auto.create.topics"?: boolean },
    private readonly onUpdate: () => void,
  ) {}

  /** Returns zero while the topic is unknown. The first call for a topic makes the cache keep track of it. */
  partitionCount(topic: string): number {
    const cached = this.topics.get(topic);
    if (cached) return cached.partitions.length;
    this.topics.set(topic, { id: ZERO_UUID, partitions: [], errorCode: ErrorCode.NONE, epochs: [], behind: new Set() });
    this.refresh();
    return 0;
  }

  /** Returns undefined unless the cache keeps track of a topic with this id. */
  nameOf(topicId: string): string | undefined {
    for (const [name, { id }] of this.topics) if (id === topicId) return name;
    return undefined;
  }

  leader({ topic, partition }: TopicPartition): KnownLeader | undefined {
    const cached = this.topics.get(topic);
    const known = cached?.partitions[partition];
    if (!known || known.leaderEpoch < cached.epochs[partition]!) return undefined;
    const address = this.brokers.addresses.get(known.leader);
    return address && { id: known.leader, epoch: known.leaderEpoch, address };
  }

  /**
   * Notes that this leader epoch exists. From now on, a leader of an older epoch counts as deposed. The cache must
   * already keep track of the topic.
   */
  noteEpoch({ topic, partition }: TopicPartition, leaderEpoch: number): void {
    const { epochs, behind } = this.topics.get(topic)!;
    if (leaderEpoch <= (epochs[partition] ?? -Infinity)) return;
    epochs[partition] = leaderEpoch;
    behind.clear();
  }

  /** Returns the error that keeps the client from using a topic however long it waits, if there is one. */
  refusalOf(topic: string): KafkaError | undefined {
    const errorCode = this.topics.get(topic)?.errorCode;
    if (errorCode !== ErrorCode.TOPIC_AUTHORIZATION_FAILED) return this.refusal;
    return errorOf({ errorCode }, `describe topic ${topic}`);
  }

  /** Returns a sentence for an error message, on why a topic is unknown or who leads one of its partitions. */
  explain(topic: string, partition = 0): string {
    const refusal = this.refusalOf(topic);
    if (refusal) return refusal.message;
    if (this.unreachable !== undefined) return `No broker answers. ${this.unreachable}.`;
    const { partitions, errorCode } = this.topics.get(topic)!;
    if (errorCode !== ErrorCode.NONE) return `The cluster has no topic ${topic} (${errorName(errorCode)}).`;
    if (partitions.length === 0) return "No broker has answered.";
    if (partition >= partitions.length) return `${topic} has only partitions 0 to ${partitions.length - 1}.`;
    const leader = this.leader({ topic, partition });
    return leader ? `Its leader is broker ${leader.id}.` : "The partition has no leader.";
  }

  /** When `refreshIfOld` will next ask. */
  get oldAt(): number {
    return this.refreshedAt + this.config["metadata.max.age.ms"];
  }

  refreshIfOld(now: number): void {
    if (!this.refreshing && now >= this.oldAt) this.refresh();
  }

  /**
   * Asks for fresh metadata, and calls `onUpdate` when the request has succeeded or failed. Requests are at least
   * `retry.backoff.ms` apart.
   */
  refresh(): void {
    this.wanted = true;
    if (!this.refreshing) background(this.env, this.refreshWhileWanted());
  }

  private async refreshWhileWanted(): Promise<void> {
    this.refreshing = true;
    while (this.wanted && !this.brokers.closed) {
      this.wanted = false;
      try {
        const mayCreate = this.config["allow.auto.create.topics"] ?? true;
        const { topics, from } = await this.brokers.metadata([...this.topics.keys()], mayCreate);
        for (const topic of topics) this.update(topic, from);
        this.refreshedAt = this.env.clock.monotonic();
        this.unreachable = this.refusal = undefined;
        // Ask another broker next time. One that is cut off from the controller would give the same old answer for
        // ever.
        this.brokers.moveOn();
      } catch (error) {
        if (error instanceof KafkaError) this.refusal = error;
        else if (!(error instanceof ConnectionError)) throw error;
        this.unreachable = error.message;
      }
      this.onUpdate();
      await this.brokers.backOff();
    }
    this.refreshing = false;
  }

  private update({ name, id, errorCode, partitions }: TopicAnswer, from: Address): void {
    const cached = this.topics.get(name);
    if (!cached) return;
    cached.errorCode = errorCode;
    const answer = partitions.toSorted((a, b) => a.index - b.index);
    const lacks = (epoch: number, index: number): boolean => epoch > (answer[index]?.leaderEpoch ?? -Infinity);
    if (cached.epochs.some(lacks)) cached.behind.add(formatAddress(from));
    else cached.behind.clear();

    // An older epoch usually means that the broker is behind, so the cache keeps what it had. But epochs start again
    // when a topic is deleted or made anew. A new topic id shows that this has happened, and so does an older epoch
    // from every broker.
    const hasNewId = id !== cached.id && id !== ZERO_UUID && cached.id !== ZERO_UUID;
    if (hasNewId || [...this.brokers.addresses.values()].every((one) => cached.behind.has(formatAddress(one)))) {
      cached.epochs = [];
      cached.behind.clear();
    } else {
      for (const old of cached.partitions) if (lacks(old.leaderEpoch, old.index)) answer[old.index] = old;
    }
    if (id !== ZERO_UUID) cached.id = id;
    cached.partitions = answer;
    for (const { index, leaderEpoch } of answer) this.noteEpoch({ topic: name, partition: index }, leaderEpoch);
  }
}
