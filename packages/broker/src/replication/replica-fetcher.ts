import { Connection, ConnectionError } from "@tidemark/client";
import { followerClientId, type BrokerConfig, type MetadataImage } from "@tidemark/metadata";
import { ApiVersions, EARLIEST_TIMESTAMP, ErrorCode, Fetch, groupByTopic, LATEST_TIMESTAMP } from "@tidemark/protocol";
import { FOLLOWER_FETCH_VERSION, ListOffsets, partitionName } from "@tidemark/protocol";
import type { RequestInit, Response, TopicPartition } from "@tidemark/protocol";
import { background, Signal, type Environment } from "@tidemark/runtime";
import type { Follower } from "./follower.ts";
import { shortestLagLimit } from "./isr.ts";

const FIRST_BACKOFF_MS = 10;

export interface FetcherContext {
  readonly id: number;
  readonly env: Environment;
  readonly config: BrokerConfig;
  readonly metadata: MetadataImage;
  brokerEpoch(): number;
}

interface Entry extends TopicPartition {
  /** The topic's id. A fetch gives that, so that no follower copies a deleted topic into a new one of the same name. */
  readonly topic: string;
  readonly follower: Follower;
  /** Whether the leader's session holds this entry, so that an answer under its name is meant for it. */
  inSession: boolean;
  failures: number;
  /** The log start that the leader last heard of. */
  reportedStart: number;
}

type Answer = Response<typeof Fetch>["topics"][number]["partitions"][number];

const byId = <P>({ name, partitions }: { name: string; partitions: P[] }): { id: string; partitions: P[] } => ({
  id: name,
  partitions,
});

/**
 * Copies every partition that one other broker leads, over one connection, with the same Fetch that consumers use.
 * The leader keeps a session, so each request names only the partitions that have moved.
 */
export class ReplicaFetcher {
  private readonly entries = new Map<string, Entry>();
  private readonly moved = new Set<Entry>();
  private forgotten: Entry[] = [];
  private readonly wake: Signal;
  private connection: Connection | undefined;
  private session = { id: 0, epoch: 0 };
  private parked = false;
  private stopped = false;
  private shortestLagMs = Infinity;

  constructor(
    private readonly context: FetcherContext,
    private readonly leader: number,
  ) {
    this.wake = new Signal(context.env.clock);
    background(context.env, this.run());
  }

  /** Replaces the set of replicas to copy. */
  follow(followers: readonly Follower[]): void {
    const wanted = new Set(followers);
    for (const [name, entry] of this.entries) {
      if (wanted.delete(entry.follower)) continue;
      this.forget(entry);
      this.entries.delete(name);
    }
    for (const follower of wanted) {
      const { topicId: topic, id } = follower.partition;
      const entry = { topic, partition: id.partition, follower, inSession: false, failures: 0, reportedStart: -1 };
      this.entries.set(partitionName(entry), entry);
      this.resume(entry);
    }
    this.shortestLagMs = shortestLagLimit(followers);
  }

  stop(): void {
    this.stopped = true;
    this.entries.clear();
    this.connection?.close();
    this.wake.notify();
  }

  private async run(): Promise<void> {
    for (let failures = 0; !this.stopped;) {
      try {
        await this.fetch(this.connection ?? (await this.connect()));
        failures = 0;
      } catch (error) {
        if (!(error instanceof ConnectionError)) throw error;
        this.connection = undefined;
        if (!this.stopped) await this.wake.wait(this.backoffMs(++failures));
      }
    }
  }

  private async connect(): Promise<Connection> {
    const { env, metadata, config, id } = this.context;
    const { host, port } = metadata.brokers.get(this.leader)!;
    const options = { peer: this.leader, timeoutMs: config["replica.socket.timeout.ms"] };
    const connection = await Connection.open(env, { host, port }, { ...options, clientId: followerClientId(id) });
    if (this.stopped) connection.close();
    this.session = { id: 0, epoch: 0 };
    this.forgotten = [];
    for (const entry of this.entries.values()) this.moved.add(entry);
    return (this.connection = connection);
  }

  private async fetch(connection: Connection): Promise<void> {
    const request = this.nextRequest();
    const timeoutMs = request.maxWaitMs + this.context.config["replica.socket.timeout.ms"];
    this.parked = true;
    const response = await connection
      .request(Fetch, request, timeoutMs, FOLLOWER_FETCH_VERSION)
      .finally(() => (this.parked = false));
    if (response.errorCode !== ErrorCode.NONE) return connection.close("the leader has lost the fetch session");
    this.session = { id: response.sessionId, epoch: (this.session.epoch % (2 ** 31 - 1)) + 1 };

    const hasRecords = response.topics.some(({ partitions }) => partitions.some(({ records }) => records.length > 0));
    const busy = hasRecords ? this.context.env.disk.busy() : undefined;
    if (busy) await busy;
    const unfinished: Promise<void>[] = [];
    for (const { id: topic, partitions } of response.topics) {
      for (const answer of partitions) {
        // An entry lives for one leader epoch, so an answer from before a change of leader finds none.
        const entry = this.entries.get(partitionName({ topic, partition: answer.index }));
        const rest = entry?.inSession ? this.apply(entry, answer, connection) : undefined;
        if (rest) unfinished.push(rest);
      }
    }
    if (unfinished.length > 0) await Promise.all(unfinished);
  }

  private nextRequest(): RequestInit<typeof Fetch> {
    const { id, config } = this.context;
    const topics = groupByTopic(this.moved, (entry) => {
      entry.inSession = true;
      const { fetchOffset, lastFetchedEpoch } = entry.follower.position();
      const { partition: index, follower } = entry;
      const maxBytes = config["replica.fetch.max.bytes"];
      const logStartOffset = (entry.reportedStart = follower.log.startOffset);
      return { index, currentLeaderEpoch: follower.epoch, fetchOffset, lastFetchedEpoch, logStartOffset, maxBytes };
    });
    this.moved.clear();
    return {
      replicaState: { replicaId: id, brokerEpoch: this.context.brokerEpoch() },
      // A wait beyond the lag limit would make a healthy follower look silent.
      maxWaitMs: Math.min(config["replica.fetch.wait.max.ms"], this.shortestLagMs),
      minBytes: 1,
      maxBytes: config["replica.fetch.response.max.bytes"],
      sessionId: this.session.id,
      sessionEpoch: this.session.epoch,
      topics: topics.map(byId),
      forgottenTopics: groupByTopic(this.forgotten.splice(0), (entry) => entry.partition).map(byId),
    };
  }

  /** Returns whatever must finish before the next fetch, which will tell the leader that we have these records. */
  private apply(entry: Entry, answer: Answer, connection: Connection): Promise<void> | undefined {
    if (answer.errorCode === ErrorCode.OFFSET_OUT_OF_RANGE) return this.findRange(entry, connection);
    // The leader is ahead of our metadata, which will bring a new entry.
    if (answer.errorCode === ErrorCode.FENCED_LEADER_EPOCH) this.forget(entry);
    else if (answer.errorCode !== ErrorCode.NONE || !entry.follower.apply(answer)) this.retryLater(entry);
    else {
      entry.failures = 0;
      const startMoved = entry.follower.log.startOffset !== entry.reportedStart;
      if (answer.records.length > 0 || answer.divergingEpoch || startMoved) this.moved.add(entry);
      if (answer.records.length > 0) return entry.follower.log.files.flusher.flushIfDue();
    }
    return undefined;
  }

  private async findRange(entry: Entry, connection: Connection): Promise<void> {
    const ask = async (timestamp: number): Promise<number | undefined> => {
      const partitions = [{ index: entry.partition, currentLeaderEpoch: entry.follower.epoch, timestamp }];
      const request = { replicaId: this.context.id, topics: [{ name: entry.follower.partition.id.topic, partitions }] };
      const { topics } = await connection.request(
        ListOffsets,
        request,
        this.context.config["replica.socket.timeout.ms"],
      );
      const answer = topics[0]?.partitions[0];
      return answer?.errorCode === ErrorCode.NONE ? answer.offset : undefined;
    };
    const [start, end] = await Promise.all([ask(EARLIEST_TIMESTAMP), ask(LATEST_TIMESTAMP)]);
    if (!this.isCurrent(entry)) return;
    if (start !== undefined && end !== undefined) entry.follower.applyOutOfRange(start, end);
    this.retryLater(entry);
  }

  private retryLater(entry: Entry): void {
    this.forget(entry);
    this.context.env.clock.setTimer(this.backoffMs(++entry.failures), () => {
      if (this.isCurrent(entry)) this.resume(entry);
    });
  }

  private resume(entry: Entry): void {
    this.moved.add(entry);
    this.wake.notify();
    // The leader answers a parked fetch as soon as another request arrives, so send one. The next fetch has this entry.
    if (this.parked) this.connection?.request(ApiVersions, {}, 2 ** 31 - 1).catch(() => {});
    this.parked = false;
  }

  private forget(entry: Entry): void {
    if (entry.inSession) this.forgotten.push(entry);
    entry.inSession = false;
    this.moved.delete(entry);
  }

  private isCurrent(entry: Entry): boolean {
    return this.entries.get(partitionName(entry)) === entry;
  }

  /** Starts short, since most failures only mean that the leader hears of its election a moment after us. */
  private backoffMs(failures: number): number {
    return Math.min(FIRST_BACKOFF_MS * 2 ** (failures - 1), this.context.config["replica.fetch.backoff.ms"]);
  }
}
