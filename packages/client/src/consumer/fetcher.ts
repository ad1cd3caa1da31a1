import type { ConsumerConfig } from "@tidemark/metadata";
import { EARLIEST_TIMESTAMP, ErrorCode, Fetch, groupByTopic, LATEST_TIMESTAMP, ListOffsets } from "@tidemark/protocol";
import { IsolationLevel, OffsetForLeaderEpoch, partitionName } from "@tidemark/protocol";
import type { TopicPartition } from "@tidemark/protocol";
import { background, type Environment } from "@tidemark/runtime";
import { byPartition } from "../answers.ts";
import { ConnectionPool } from "../connection-pool.ts";
import { ConnectionError, type Connection } from "../connection.ts";
import { check, isTransient, KafkaError } from "../errors.ts";
import type { KnownLeader, MetadataCache } from "../metadata-cache.ts";
import type { KnownVersions } from "../versions.ts";
import type { ConsumerRecord, Cursor } from "./cursor.ts";
import type { Truncation } from "./errors.ts";
import type { OffsetReset } from "./events.ts";

/** A cursor as it stood when a request was made for it. */
interface AskedCursor extends TopicPartition {
  readonly cursor: Cursor;
  readonly version: number;
  readonly leaderEpoch: number;
}

interface FetcherHooks {
  wake(): void;
  fail(error: unknown): void;
  truncated(truncation: Truncation): void;
  reset(reset: OffsetReset): void;
}

/**
 * Keeps one request in flight to each leader. The request finds a position, checks a position after a leader change, or
 * fetches.
 */
export class Fetcher {
  readonly cursors = new Map<string, Cursor>();
  private readonly withRecords = new Set<Cursor>();
  private current: Cursor | undefined;
  private readonly busyLeaders = new Set<number>();
  private readonly pool: ConnectionPool;
  private readonly isolationLevel: number;

  constructor(
    private readonly env: Environment,
    private readonly config: ConsumerConfig,
    private readonly metadata: MetadataCache,
    versions: KnownVersions,
    private readonly hooks: FetcherHooks,
  ) {
    this.pool = new ConnectionPool(env, config, versions);
    this.isolationLevel = IsolationLevel[config["isolation.level"]];
  }

  take(): ConsumerRecord | undefined {
    for (;;) {
      const record = this.current?.take();
      if (record) return record;
      if (this.current) this.withRecords.delete(this.current);
      this.current = this.withRecords.values().next().value;
      if (!this.current) return undefined;
    }
  }

  /** Drops a partition, with what was fetched for it. */
  drop(cursor: Cursor): void {
    cursor.seek("none");
    this.cursors.delete(partitionName(cursor));
  }

  /** Starts the requests that are needed. Returns the time at which a back-off ends. */
  request(now: number): number {
    let nextRetry = Infinity;
    const byLeader = new Map<number, { leader: KnownLeader; cursors: { cursor: Cursor; leaderEpoch: number }[] }>();
    for (const cursor of this.cursors.values()) {
      const leader = this.metadata.leader(cursor);
      if (cursor.retryAt > now) nextRetry = Math.min(nextRetry, cursor.retryAt);
      else if (!leader) this.metadata.refresh();
      else if (!this.busyLeaders.has(leader.id)) {
        if (!byLeader.has(leader.id)) byLeader.set(leader.id, { leader, cursors: [] });
        byLeader.get(leader.id)!.cursors.push({ cursor, leaderEpoch: leader.epoch });
      }
    }
    for (const { leader, cursors } of byLeader.values()) {
      // Wait until all of this leader's fetched records are handed out. The leader would hold a fetch for only the
      // quiet partitions until its time-out, and the next fetch for a busy partition would wait behind it.
      if (cursors.some(({ cursor }) => cursor.hasRecords)) continue;
      const asked = cursors.map(({ cursor, leaderEpoch }) => {
        return { topic: cursor.topic, partition: cursor.partition, cursor, leaderEpoch, version: ++cursor.version };
      });
      background(this.env, this.ask(leader, asked));
    }
    return nextRetry;
  }

  close(): void {
    this.pool.close();
  }

  private async ask(leader: KnownLeader, all: AskedCursor[]): Promise<void> {
    this.busyLeaders.add(leader.id);
    try {
      const connection = await this.pool.get(leader.address);
      const asked = all.filter(({ cursor, version }) => cursor.version === version);
      const unplaced = asked.filter(({ cursor }) => typeof cursor.position !== "number");
      const unchecked = asked.filter(
        ({ cursor, leaderEpoch }) => cursor.lastEpoch >= 0 && cursor.validatedIn !== leaderEpoch,
      );
      if (unplaced.length > 0) await this.findPositions(connection, leader.id, unplaced);
      else if (unchecked.length > 0) await this.validatePositions(connection, unchecked);
      else if (asked.length > 0) await this.fetch(connection, asked);
    } catch (error) {
      if (error instanceof KafkaError) this.hooks.fail(error);
      else if (!(error instanceof ConnectionError)) throw error;
      for (const { cursor } of all) this.backOff(cursor);
    }
    this.busyLeaders.delete(leader.id);
    this.hooks.wake();
  }

  private async findPositions(connection: Connection, leader: number, asked: AskedCursor[]): Promise<void> {
    const topics = groupByTopic(asked, ({ cursor, leaderEpoch }) => ({
      index: cursor.partition,
      currentLeaderEpoch: leaderEpoch,
      timestamp: cursor.position === "earliest" ? EARLIEST_TIMESTAMP : LATEST_TIMESTAMP,
    }));
    const { isolationLevel } = this;
    const response = await connection.request(
      ListOffsets,
      { isolationLevel, topics },
      this.config["request.timeout.ms"],
    );
    this.handle(asked, byPartition(response), ({ topic, partition, cursor, leaderEpoch }, answer) => {
      check(answer, `find where to start in ${partitionName(cursor)}`);
      const { position: policy, resetFrom: from } = cursor;
      if (policy !== "earliest" && policy !== "latest") {
        const message = `There is no offset for ${partitionName(cursor)}, and auto.offset.reset is none. Seek to one.`;
        throw new KafkaError("NO_OFFSET", message);
      }
      cursor.seek(answer.offset);
      if (from === undefined) return;
      this.hooks.reset({ kind: "reset", topic, partition, policy, from, to: answer.offset, leader, leaderEpoch });
    });
  }

  /**
   * Checks the positions after a leader change. The new leader may have other records at offsets that the consumer has
   * read, and a fetch alone would never show that.
   */
  private async validatePositions(connection: Connection, asked: AskedCursor[]): Promise<void> {
    const topics = groupByTopic(asked, ({ cursor, leaderEpoch }) => ({
      index: cursor.partition,
      currentLeaderEpoch: leaderEpoch,
      leaderEpoch: cursor.lastEpoch,
    }));
    const response = await connection.request(OffsetForLeaderEpoch, { topics }, this.config["request.timeout.ms"]);
    this.handle(asked, byPartition(response), ({ topic, partition, cursor, leaderEpoch }, answer) => {
      check(answer, `check the position in ${partitionName(cursor)}`);
      const position = cursor.position as number;
      if (answer.endOffset < 0) this.reset(cursor);
      else if (!cursor.rewindTo(answer.leaderEpoch, answer.endOffset)) cursor.validatedIn = leaderEpoch;
      else this.hooks.truncated({ topic, partition, position, divergedAt: cursor.position as number });
    });
  }

  private async fetch(connection: Connection, asked: AskedCursor[]): Promise<void> {
    const topics = groupByTopic(asked, ({ cursor, leaderEpoch }) => ({
      index: cursor.partition,
      currentLeaderEpoch: leaderEpoch,
      fetchOffset: cursor.position as number,
      maxBytes: this.config["max.partition.fetch.bytes"],
    }));
    const { "fetch.max.wait.ms": maxWaitMs, "fetch.min.bytes": minBytes, "fetch.max.bytes": maxBytes } = this.config;
    const timeoutMs = maxWaitMs + this.config["request.timeout.ms"];
    const request = { maxWaitMs, minBytes, maxBytes, isolationLevel: this.isolationLevel, topics };
    const response = await connection.request(Fetch, request, timeoutMs);
    this.handle(asked, byPartition(response), ({ cursor, leaderEpoch }, answer) => {
      if (answer.errorCode === ErrorCode.OFFSET_OUT_OF_RANGE) return this.reset(cursor);
      check(answer, `read ${partitionName(cursor)}`);
      cursor.validatedIn = leaderEpoch;
      cursor.receive(answer.records, answer.abortedTransactions ?? []);
      if (!cursor.hasRecords) return;
      this.withRecords.add(cursor);
      // A leader fills its answer in the order of the request. So a partition that got records moves to the back, and
      // none starves.
      this.cursors.delete(partitionName(cursor));
      this.cursors.set(partitionName(cursor), cursor);
    });
  }

  private handle<A extends TopicPartition>(
    asked: AskedCursor[],
    answers: A[],
    use: (asked: AskedCursor, answer: A) => void,
  ): void {
    const byName = new Map(answers.map((answer) => [partitionName(answer), answer]));
    for (const one of asked) {
      if (one.cursor.version !== one.version) continue;
      const answer = byName.get(partitionName(one));
      try {
        if (answer) use(one, answer);
        else this.backOff(one.cursor);
      } catch (error) {
        this.backOff(one.cursor);
        if (!isTransient(error)) this.hooks.fail(error);
      }
    }
  }

  private reset(cursor: Cursor): void {
    const policy = this.config["auto.offset.reset"];
    if (policy !== "none") return cursor.reset(policy);
    const where = `Offset ${cursor.position} is outside the log of ${partitionName(cursor)}`;
    throw new KafkaError("OFFSET_OUT_OF_RANGE", `${where}, and auto.offset.reset is none. Seek to another.`);
  }

  private backOff(cursor: Cursor): void {
    cursor.retryAt = this.env.clock.monotonic() + Math.max(1, this.config["retry.backoff.ms"]);
    this.metadata.refresh();
  }
}
