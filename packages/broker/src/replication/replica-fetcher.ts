import { Connection, ConnectionError } from "@tidemark/client";
import { followerClientId, type BrokerConfig, type MetadataImage } from "@tidemark/metadata";
import { ApiVersions, ErrorCode, Fetch, FOLLOWER_FETCH_VERSION, partitionName } from "@tidemark/protocol";
import type { Response } from "@tidemark/protocol";
import { background, Signal, type Environment } from "@tidemark/runtime";
import { fetchedPartition, FetcherSession, type FetchedPartition } from "./fetcher-session.ts";
import type { Follower } from "./follower.ts";
import { shortestLagLimit } from "./isr.ts";
import { askLeaderRange } from "./leader-range.ts";

const FIRST_BACKOFF_MS = 10;

export interface FetcherContext {
  readonly id: number;
  readonly env: Environment;
  readonly config: BrokerConfig;
  readonly metadata: MetadataImage;
  brokerEpoch(): number;
}

type PartitionAnswer = Response<typeof Fetch>["topics"][number]["partitions"][number];

/** Copies every partition that one other broker leads, over one connection, with the same Fetch that consumers use. */
export class ReplicaFetcher {
  private readonly entries = new Map<string, FetchedPartition>();
  private readonly session = new FetcherSession();
  private readonly wake: Signal;
  private connection: Connection | undefined;
  /** Whether a fetch is waiting at the leader for news. */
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
      this.session.forget(entry);
      this.entries.delete(name);
    }
    for (const follower of wanted) {
      const entry = fetchedPartition(follower);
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
    this.session.restart(this.entries.values());
    return (this.connection = connection);
  }

  private async fetch(connection: Connection): Promise<void> {
    const { config, env } = this.context;
    // A wait beyond the lag limit would make a healthy follower look silent.
    const maxWaitMs = Math.min(config["replica.fetch.wait.max.ms"], this.shortestLagMs);
    const request = this.session.nextRequest(this.context, this.context.brokerEpoch(), maxWaitMs);
    const timeoutMs = maxWaitMs + config["replica.socket.timeout.ms"];
    this.parked = true;
    const response = await connection
      .request(Fetch, request, timeoutMs, FOLLOWER_FETCH_VERSION)
      .finally(() => (this.parked = false));
    if (response.errorCode !== ErrorCode.NONE) return connection.close("the leader has lost the fetch session");
    this.session.noteAnswered(response.sessionId);

    const hasRecords = response.topics.some(({ partitions }) => partitions.some(({ records }) => records.length > 0));
    const busy = hasRecords ? env.disk.busy() : undefined;
    if (busy) await busy;
    const unfinished: Promise<void>[] = [];
    for (const { id: topic, partitions } of response.topics) {
      for (const answer of partitions) {
        // A new leader epoch brings a new entry, which is not in the session yet. That drops answers of the old epoch.
        const entry = this.entries.get(partitionName({ topic, partition: answer.index }));
        const rest = entry?.inSession ? this.apply(entry, answer, connection) : undefined;
        if (rest) unfinished.push(rest);
      }
    }
    if (unfinished.length > 0) await Promise.all(unfinished);
  }

  /** Returns any work that must finish first, since the next fetch tells the leader that we have these records. */
  private apply(entry: FetchedPartition, answer: PartitionAnswer, connection: Connection): Promise<void> | undefined {
    if (answer.errorCode === ErrorCode.OFFSET_OUT_OF_RANGE) return this.handleOutOfRange(entry, connection);
    // The leader is in a later epoch than we are. Our next metadata will replace this entry.
    if (answer.errorCode === ErrorCode.FENCED_LEADER_EPOCH) this.session.forget(entry);
    else if (answer.errorCode !== ErrorCode.NONE || !entry.follower.apply(answer)) this.retryLater(entry);
    else {
      entry.failures = 0;
      const startMoved = entry.follower.log.startOffset !== entry.reportedStart;
      if (answer.records.length > 0 || answer.divergingEpoch || startMoved) this.session.noteMoved(entry);
      if (answer.records.length > 0) return entry.follower.log.files.flusher.flushIfDue();
    }
    return undefined;
  }

  private async handleOutOfRange(entry: FetchedPartition, connection: Connection): Promise<void> {
    const range = await askLeaderRange(connection, entry.follower, this.context.config["replica.socket.timeout.ms"]);
    if (!this.isCurrent(entry)) return;
    if (range) entry.follower.applyOutOfRange(range.start, range.end);
    this.retryLater(entry);
  }

  private retryLater(entry: FetchedPartition): void {
    this.session.forget(entry);
    this.context.env.clock.setTimer(this.backoffMs(++entry.failures), () => {
      if (this.isCurrent(entry)) this.resume(entry);
    });
  }

  private resume(entry: FetchedPartition): void {
    this.session.noteMoved(entry);
    this.wake.notify();
    // The parked fetch lacks this partition. The leader answers it as soon as another request arrives, so send one.
    if (this.parked) this.connection?.request(ApiVersions, {}, 2 ** 31 - 1).catch(() => {});
    this.parked = false;
  }

  private isCurrent(entry: FetchedPartition): boolean {
    return this.entries.get(partitionName(entry)) === entry;
  }

  /** The backoff starts short, since most failures only mean that the leader hears of its election after we do. */
  private backoffMs(failures: number): number {
    return Math.min(FIRST_BACKOFF_MS * 2 ** (failures - 1), this.context.config["replica.fetch.backoff.ms"]);
  }
}
