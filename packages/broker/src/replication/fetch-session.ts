import type { MetadataImage } from "@tidemark/metadata";
import { ErrorCode } from "@tidemark/protocol";
import type { Fetch, Request, ResponseInit, TopicNameOrId } from "@tidemark/protocol";
import { Signal, type Clock, type FramePart } from "@tidemark/runtime";
import type { FollowerProgress } from "./follower-progress.ts";
import type { ReplicaChange, Replica } from "./replica.ts";

type FetchRequest = Request<typeof Fetch>;
type PartitionRequest = FetchRequest["topics"][number]["partitions"][number];
type PartitionAnswer = Omit<ResponseInit<typeof Fetch>["topics"][number]["partitions"][number], "records"> & {
  records?: FramePart[];
};

/** What a reader last asked of one partition. */
export interface PartitionFetch extends TopicNameOrId {
  /** The topic's name. It is undefined if the reader gave an id that this broker does not know. */
  readonly topic: string | undefined;
  readonly wanted: PartitionRequest;
}

export interface PartitionRead {
  readonly answer: PartitionAnswer;
  /** The offset after the answer's last batch, if it has any. */
  readonly endOffset?: number;
  /** The replica to watch for news, if this broker leads it. */
  readonly replica?: Replica;
  /** This is set if the reader is a follower whose position the leader accepts. */
  readonly follower?: FollowerProgress;
}

interface SessionPartition extends PartitionFetch {
  topic: string | undefined;
  wanted: PartitionRequest;
  watched: Replica | undefined;
  readonly watcher: (change: ReplicaChange) => void;
  /** This is set while the reader is a follower whose position the leader accepts. */
  follower: FollowerProgress | undefined;
  /** The offsets that the reader was last told. If either changes, the partition has news. */
  told: { readonly highWatermark?: number; readonly logStartOffset?: number } | undefined;
}

/** What one read of a session found. */
export interface FetchResult {
  readonly answers: { readonly entry: SessionPartition; readonly answer: PartitionAnswer }[];
  bytes: number;
  /**
   * Whether to answer without waiting for more: after an error or a divergence, or if the size limit cut a partition's
   * read short.
   */
  urgent: boolean;
}

/**
 * The leader's side of a fetch: the partitions that one reader asks for. A consumer's session lasts one request. A
 * follower's lasts as long as its connection, so a fetch costs time only for the partitions that have news.
 */
export class FetchSession {
  /** This is notified when there may be something new to read. */
  readonly news: Signal;
  private readonly entries = new Map<string, SessionPartition>();
  /** The partitions that may have news. A read visits only these. */
  private readonly dirty = new Set<SessionPartition>();
  private lastReadTime = -Infinity;

  constructor(
    private readonly clock: Clock,
    readonly replicaId: number,
  ) {
    this.news = new Signal(clock);
  }

  update(request: FetchRequest, metadata: MetadataImage): void {
    for (const topic of request.forgottenTopics) {
      for (const partition of topic.partitions) this.remove(this.entries.get(keyOf(topic, partition)));
    }
    for (const topic of request.topics) {
      for (const wanted of topic.partitions) {
        const entry = this.entries.get(keyOf(topic, wanted.index)) ?? this.add(topic, wanted);
        entry.wanted = wanted;
        entry.topic = metadata.nameOf(topic);
        this.markDirty(entry);
      }
    }
  }

  /** Calls `readPartition` for each partition that may have news, and tells it how many bytes the result has so far. */
  read(readPartition: (fetch: PartitionFetch, bytesSoFar: number) => PartitionRead): FetchResult {
    this.lastReadTime = this.clock.monotonic();
    const result: FetchResult = { answers: [], bytes: 0, urgent: false };
    for (const entry of this.dirty) {
      const { answer, endOffset, replica, follower } = readPartition(entry, result.bytes);
      entry.follower = follower;
      if (replica && entry.watched !== replica) (entry.watched = replica).watchers.add(entry.watcher);
      for (const batch of answer.records ?? []) result.bytes += batch.length;
      result.urgent ||= isUrgent(answer, endOffset);
      if (isNews(answer, entry.told)) result.answers.push({ entry, answer });
      else if (this.isSettled(entry)) this.dirty.delete(entry);
    }
    return result;
  }

  /**
   * Call this when a result is sent. Partitions that the size limit left out stay dirty, and so are read first next
   * time.
   */
  markSent({ answers }: FetchResult): void {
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

  /**
   * Whether reading the partition again would change nothing. That is never so for a follower outside the ISR, since
   * its next fetch may get it in.
   */
  private isSettled({ watched, wanted, follower }: SessionPartition): boolean {
    if (watched === undefined) return true;
    return wanted.fetchOffset >= watched.log.endOffset && (!follower || watched.state.isr.includes(follower.id));
  }

  /**
   * Fetches skip an idle partition, so its follower's last fetch time grows old. When the partition has news again, the
   * follower is first credited with its latest fetch, or it would seem to have lagged all that time.
   */
  private markDirty(entry: SessionPartition): void {
    if (this.dirty.has(entry)) return;
    entry.follower?.repeatLastFetch(this.lastReadTime);
    this.dirty.add(entry);
  }

  private add({ name, id }: TopicNameOrId, wanted: PartitionRequest): SessionPartition {
    const watcher = (change: ReplicaChange): void => {
      this.markDirty(entry);
      // A read causes this change, so it wakes nobody. Otherwise two fetches of one follower that disagree would wake
      // each other without end.
      if (change === "follower-moved") return;
      // An append wakes only followers, and a new high watermark wakes only consumers. A follower therefore hears of
      // the high watermark one fetch late.
      if (change !== (this.replicaId >= 0 ? "committed" : "appended")) this.news.notify();
    };
    const entry: SessionPartition = {
      name,
      id,
      topic: undefined,
      wanted,
      watcher,
      watched: undefined,
      follower: undefined,
      told: undefined,
    };
    this.entries.set(keyOf(entry, wanted.index), entry);
    return entry;
  }

  private remove(entry: SessionPartition | undefined): void {
    if (entry === undefined) return;
    this.markDirty(entry);
    entry.watched?.watchers.delete(entry.watcher);
    this.entries.delete(keyOf(entry, entry.wanted.index));
    this.dirty.delete(entry);
  }
}

const keyOf = ({ name, id }: TopicNameOrId, partition: number): string => `${name || id}-${partition}`;

/** Groups the answers by topic. A topic is given by its name or by its id, whichever the reader used. */
export function answersByTopic({ answers }: FetchResult): ResponseInit<typeof Fetch>["topics"] {
  const topics = new Map<string, TopicNameOrId & { partitions: PartitionAnswer[] }>();
  for (const { entry, answer } of answers) {
    const { name, id } = entry;
    if (!topics.get(name || id)?.partitions.push(answer)) topics.set(name || id, { name, id, partitions: [answer] });
  }
  return [...topics.values()];
}

function isUrgent(
  { errorCode, divergingEpoch, highWatermark }: PartitionAnswer,
  endOffset: number | undefined,
): boolean {
  const hasMore = endOffset !== undefined && endOffset < highWatermark!;
  return errorCode !== ErrorCode.NONE || divergingEpoch !== undefined || hasMore;
}

function isNews(answer: PartitionAnswer, told: SessionPartition["told"]): boolean {
  return (
    answer.errorCode !== ErrorCode.NONE ||
    answer.divergingEpoch !== undefined ||
    answer.records!.length > 0 ||
    answer.highWatermark !== told?.highWatermark ||
    answer.logStartOffset !== told?.logStartOffset
  );
}
