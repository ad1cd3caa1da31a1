import type { ProducerConfig } from "@tidemark/metadata";
import { ApiVersions, ErrorCode, errorName, groupByTopic, partitionName, Produce } from "@tidemark/protocol";
import { background, type Environment } from "@tidemark/runtime";
import type { Brokers } from "../brokers.ts";
import { ConnectionPool } from "../connection-pool.ts";
import { ConnectionError, type Connection } from "../connection.ts";
import { hasCode, KafkaError } from "../errors.ts";
import type { KnownLeader, MetadataCache } from "../metadata-cache.ts";
import type { ProducerBatch } from "./batch.ts";
import type { PartitionQueue } from "./partition-queue.ts";

const WIRE_ACKS = { all: -1, "1": 1, "0": 0 };

/** The producer's connection to one leader, and how many requests are in flight on it. */
interface LeaderLink {
  readonly broker: number;
  connection?: Connection;
  connecting: boolean;
  inFlight: number;
}

interface Attempt {
  readonly topic: string;
  readonly partition: number;
  readonly queue: PartitionQueue;
  readonly batch: ProducerBatch;
}

interface SenderHooks {
  /** Called when something has happened that may let more batches go. */
  wake(): void;
  /** Returns the Produce request, limited to the versions that this producer may send. */
  produceApi(): typeof Produce;
  /**
   * Called when a broker has taken a request. The broker takes more at `until`, which is now unless it throttles the
   * producer.
   */
  onServed?(broker: number, until: number): void;
  /** Called when a broker refuses the producer for good, as after a failed login. */
  onRefused(broker: number, error: KafkaError): void;
  onAttemptError?(errorName: string, recordCount: number, topic: string): void;
}

/** Carries batches to their leaders, and hands each answer to the batch's queue. */
export class Sender {
  private readonly links = new Map<number, LeaderLink>();
  private readonly pool: ConnectionPool;

  constructor(
    private readonly env: Environment,
    private readonly config: ProducerConfig,
    private readonly brokers: Brokers,
    private readonly metadata: MetadataCache,
    private readonly hooks: SenderHooks,
  ) {
    this.pool = new ConnectionPool(env, config, brokers.versions);
  }

  /** Sends all that may go now. Returns the time at which a batch will next be due. */
  drain(queues: Set<PartitionQueue>, now: number, skipLinger: boolean): number {
    let nextDue = Infinity;
    // A request holds at most one batch of each partition, so a backlog takes several rounds.
    for (let sentAny = true; sentAny;) {
      const requests = new Map<LeaderLink, { attempts: Attempt[]; size: number }>();
      for (const queue of queues) {
        const leader = this.metadata.leader(queue);
        if (!leader) this.metadata.refresh();
        const link = leader && this.linkWithRoom(leader);
        const batch = link && queue.next(leader.epoch);
        if (!batch) continue;
        const dueAt = skipLinger ? batch.retryAt : queue.dueAt(batch);
        if (dueAt > now) {
          nextDue = Math.min(nextDue, dueAt);
          continue;
        }
        const request = requests.get(link) ?? { attempts: [], size: 0 };
        if (request.size > 0 && request.size + batch.records.size > this.config["max.request.size"]) continue;
        queue.startAttempt(batch);
        request.attempts.push({ topic: queue.topic, partition: queue.partition, queue, batch });
        request.size += batch.records.size;
        requests.set(link, request);
      }
      for (const [link, { attempts }] of requests) {
        // The partitions that were served move to the back, so that none starves when requests are full.
        for (const { queue } of attempts) if (queues.delete(queue)) queues.add(queue);
        background(this.env, this.send(link, attempts));
      }
      sentAny = requests.size > 0;
    }
    return nextDue;
  }

  /**
   * Waits until the brokers have read all writes with acks=0, since closing would drop what a socket still holds. It
   * sends one more request on each connection: the answer shows that all before it was read.
   */
  async awaitUnacknowledged(): Promise<void> {
    if (this.config.acks !== "0") return;
    const timeoutMs = this.config["request.timeout.ms"];
    const connections = [...this.links.values()].flatMap(({ connection }) => connection ?? []);
    await Promise.allSettled(connections.map((connection) => connection.request(ApiVersions, {}, timeoutMs, 0)));
  }

  close(): void {
    this.pool.close();
  }

  private linkWithRoom(leader: KnownLeader): LeaderLink | undefined {
    let link = this.links.get(leader.id);
    if (!link) this.links.set(leader.id, (link = { broker: leader.id, connecting: false, inFlight: 0 }));
    if (link.connection && !link.connection.closed) {
      const isFull = link.inFlight >= this.config["max.in.flight.requests.per.connection"];
      return isFull || link.connection.congested() ? undefined : link;
    }
    if (!link.connecting) background(this.env, this.connect(link, leader));
    return undefined;
  }

  private async connect(link: LeaderLink, leader: KnownLeader): Promise<void> {
    link.connecting = true;
    try {
      const connection = (link.connection = await this.pool.get(leader.address));
      connection.onChange = () => {
        // With acks=0, a closed connection is the only sign that the leader has moved.
        if (connection.closed) this.metadata.refresh();
        this.hooks.wake();
      };
    } catch (error) {
      if (error instanceof KafkaError) this.hooks.onRefused(leader.id, error);
      else if (!(error instanceof ConnectionError)) throw error;
      this.metadata.refresh();
      await this.brokers.backOff();
    }
    link.connecting = false;
    this.hooks.wake();
  }

  private async send(link: LeaderLink, attempts: Attempt[]): Promise<void> {
    const timeoutMs = this.config["request.timeout.ms"];
    const topics = groupByTopic(attempts, ({ partition, batch }) => ({ index: partition, records: batch.bytes! }));
    const transactionalId = this.config["transactional.id"] || null;
    const request = { transactionalId, acks: WIRE_ACKS[this.config.acks], timeoutMs, topics };
    const connection = link.connection!;
    const answers = new Map<string, { errorCode: number; baseOffset: number }>();
    const noAnswer = { errorCode: ErrorCode.NETWORK_EXCEPTION as number, baseOffset: -1 };
    link.inFlight++;
    try {
      if (request.acks === 0) {
        connection.send(Produce, request);
        noAnswer.errorCode = ErrorCode.NONE;
      } else {
        for (const { name, partitions } of (await connection.request(this.hooks.produceApi(), request, timeoutMs))
          .topics) {
          for (const answer of partitions) answers.set(partitionName({ topic: name, partition: answer.index }), answer);
        }
      }
    } catch (error) {
      if (hasCode(error, "UNSUPPORTED_VERSION")) noAnswer.errorCode = ErrorCode.UNSUPPORTED_VERSION;
      else if (!(error instanceof ConnectionError)) throw error;
      else if (error.reason === "timed-out") noAnswer.errorCode = ErrorCode.REQUEST_TIMED_OUT;
    }
    link.inFlight--;
    if (this.brokers.closed) return;
    for (const attempt of attempts) this.conclude(attempt, answers.get(partitionName(attempt)) ?? noAnswer);
    if (!connection.closed) {
      this.hooks.onServed?.(link.broker, Math.max(this.env.clock.monotonic(), connection.throttledUntil));
    }
    this.hooks.wake();
  }

  private conclude(
    { queue, batch }: Attempt,
    { errorCode, baseOffset }: { errorCode: number; baseOffset: number },
  ): void {
    if (errorCode === ErrorCode.NONE || errorCode === ErrorCode.DUPLICATE_SEQUENCE_NUMBER) {
      return queue.acknowledge(batch, baseOffset);
    }
    // Any error may come from a leader that has been replaced and does not know it yet, so look for the leader again.
    this.metadata.refresh();
    queue.failAttempt(batch, errorCode, this.env.clock.monotonic());
    this.hooks.onAttemptError?.(errorName(errorCode), batch.records.recordCount, queue.topic);
  }
}
