import { NO_BROKER_EPOCH, ErrorCode, partitionName, readBatchHeader } from "@tidemark/protocol";
import type { Fetch, Request, ResponseInit, TopicPartition } from "@tidemark/protocol";
import { Signal, type Clock } from "@tidemark/runtime";
import { DamagedLogError } from "../log/segment.ts";
import type { FollowerProgress } from "./follower-progress.ts";
import type { Change, Partition } from "./partition.ts";
import type { ReplicaManager } from "./replica-manager.ts";

type FetchRequest = Request<typeof Fetch>;
type Wanted = FetchRequest["topics"][number]["partitions"][number];
type Answer = Omit<ResponseInit<typeof Fetch>["topics"][number]["partitions"][number], "records"> & {
  records?: Buffer[];
};

interface Entry extends TopicPartition {
  wanted: Wanted;
  topicId: string | undefined;
  watched: Partition | undefined;
  readonly watcher: (change: Change) => void;
  /** Set while the leader accepts a follower's position. */
  follower: FollowerProgress | undefined;
  /** What the reader last heard. */
  told: { readonly highWatermark?: number; readonly logStartOffset?: number } | undefined;
}

export interface Reading {
  readonly answers: { readonly topic: string; readonly entry: Entry; readonly answer: Answer }[];
  bytes: number;
  /** An error or a divergence is sent at once, and so is a partition that has filled its share. */
  urgent: boolean;
}

/**
 * The partitions that one reader fetches. A consumer's session lasts one request. A follower's lasts as long as its
 * connection, so that the cost of a fetch follows the partitions that have news, not all that there are.
 */
export class FetchSession {
  /** Notified when there may be something new to read. */
  readonly news: Signal;
  private readonly entries = new Map<string, Entry>();
  private readonly dirty = new Set<Entry>();
  private brokerEpoch = NO_BROKER_EPOCH;
  private lastReadTime = -Infinity;

  constructor(
    private readonly replicas: ReplicaManager,
    private readonly clock: Clock,
    private readonly replicaId: number,
  ) {
    this.news = new Signal(clock);
  }

  update(request: FetchRequest): void {
    this.brokerEpoch = request.replicaEpoch ?? NO_BROKER_EPOCH;
    for (const { name: topic, partitions } of request.forgottenTopics) {
      for (const partition of partitions) this.remove(this.entries.get(partitionName({ topic, partition })));
    }
    for (const { name: topic, topicId, partitions } of request.topics) {
      for (const wanted of partitions) {
        const name = partitionName({ topic, partition: wanted.index });
        const entry = this.entries.get(name) ?? this.add(name, topic, wanted);
        entry.wanted = wanted;
        entry.topicId = topicId;
        this.markDirty(entry);
      }
    }
  }

  read(maxBytes: number): Reading {
    this.lastReadTime = this.clock.monotonic();
    const reading: Reading = { answers: [], bytes: 0, urgent: false };
    for (const entry of this.dirty) {
      const answer = this.readPartition(entry, maxBytes - reading.bytes, reading.bytes === 0);
      for (const batch of answer.records ?? []) reading.bytes += batch.length;
      reading.urgent ||= isUrgent(answer);
      if (isNews(answer, entry.told)) reading.answers.push({ topic: entry.topic, entry, answer });
      else if (this.isSettled(entry)) this.dirty.delete(entry);
    }
    return reading;
  }

  /** Partitions that the size limit left out stay at the front of the line. */
  markSent({ answers }: Reading): void {
    for (const { entry, answer } of answers) {
      // A follower ignores the high watermark in an answer that makes it truncate, so it must be told again.
      const { highWatermark, logStartOffset } = answer;
      entry.told = answer.divergingEpoch ? undefined : { highWatermark, logStartOffset };
      if (answer.errorCode !== ErrorCode.NONE) this.remove(entry);
      else if (answer.records?.length || this.isSettled(entry)) this.dirty.delete(entry);
    }
  }

  close(): void {
    for (const entry of this.entries.values()) this.remove(entry);
  }

  private readPartition(entry: Entry, maxBytes: number, atLeastOne: boolean): Answer {
    const { index, currentLeaderEpoch, fetchOffset } = entry.wanted;
    entry.follower = undefined;
    const leader = this.replicas.leaderOf(entry.topic, index, currentLeaderEpoch);
    if (typeof leader === "number") return { index, errorCode: leader };
    const { log, partition } = leader;
    if (entry.topicId !== undefined && entry.topicId !== partition.topicId) {
      return { index, errorCode: ErrorCode.UNKNOWN_TOPIC_OR_PARTITION };
    }
    if (entry.watched !== partition) (entry.watched = partition).watchers.add(entry.watcher);

    const isFollower = this.replicaId >= 0;
    const verdict = isFollower
      ? leader.followerFetched(this.replicaId, this.brokerEpoch, entry.wanted)
      : leader.checkPosition(entry.wanted);
    const { highWatermark, startOffset: logStartOffset } = log;
    const answer: Answer = { index, errorCode: 0, highWatermark, lastStableOffset: highWatermark, logStartOffset };
    if (typeof verdict !== "number") return { ...answer, divergingEpoch: verdict };
    if (verdict !== ErrorCode.NONE) return { index, errorCode: verdict };
    entry.follower = leader.isr.followers.get(this.replicaId);
    try {
      // Consumers see only what is committed, since the rest may yet be truncated away.
      const below = isFollower ? log.endOffset : highWatermark;
      answer.records = log.read(fetchOffset, {
        below,
        maxBytes: Math.min(maxBytes, entry.wanted.maxBytes),
        atLeastOne,
      });
      return answer;
    } catch (error) {
      if (error instanceof DamagedLogError) return { index, errorCode: ErrorCode.CORRUPT_MESSAGE };
      throw error;
    }
  }

  /** Whether reading again would change nothing. Any fetch by a follower outside the ISR may get it in. */
  private isSettled({ watched, wanted, follower }: Entry): boolean {
    if (watched === undefined) return true;
    return wanted.fetchOffset >= watched.log.endOffset && (!follower || watched.state.isr.includes(follower.id));
  }

  /** Every fetch that passed an idle partition by showed that its follower was alive. That is put on record here. */
  private markDirty(entry: Entry): void {
    if (this.dirty.has(entry)) return;
    entry.follower?.repeatLastFetch(this.lastReadTime);
    this.dirty.add(entry);
  }

  private add(name: string, topic: string, wanted: Wanted): Entry {
    const watcher = (change: Change): void => {
      this.markDirty(entry);
      // A follower is not woken for a new high watermark alone. It hears of that one fetch late.
      if (change !== (this.replicaId >= 0 ? "committed" : "appended")) this.news.notify();
    };
    const entry: Entry = {
      topic,
      partition: wanted.index,
      wanted,
      watcher,
      topicId: undefined,
      watched: undefined,
      follower: undefined,
      told: undefined,
    };
    this.entries.set(name, entry);
    return entry;
  }

  private remove(entry: Entry | undefined): void {
    if (entry === undefined) return;
    this.markDirty(entry);
    entry.watched?.watchers.delete(entry.watcher);
    this.entries.delete(partitionName(entry));
    this.dirty.delete(entry);
  }
}

function isUrgent({ errorCode, divergingEpoch, records, highWatermark }: Answer): boolean {
  const last = records?.at(-1);
  const hasMore = last !== undefined && readBatchHeader(last).lastOffset + 1 < highWatermark!;
  return errorCode !== ErrorCode.NONE || divergingEpoch !== undefined || hasMore;
}

function isNews(answer: Answer, told: Entry["told"]): boolean {
  return (
    answer.errorCode !== ErrorCode.NONE ||
    answer.divergingEpoch !== undefined ||
    answer.records!.length > 0 ||
    answer.highWatermark !== told?.highWatermark ||
    answer.logStartOffset !== told?.logStartOffset
  );
}
