import { join } from "node:path";
import type { TopicConfig } from "@tidemark/metadata";
import { partitionName, type TopicPartition } from "@tidemark/protocol";
import type { Environment } from "@tidemark/runtime";
import { readChecked, writeChecked } from "./checked-file.ts";
import type { LogContext } from "./log-files.ts";
import { Log } from "./log.ts";

const CHECKPOINT_FILE = "high-watermarks";
const CLEAN_SHUTDOWN_FILE = "clean-shutdown";
/**
 * A replica's topic id is stored as the name of an empty file, because a power cut can empty a small file and yet keep
 * the records beside it. Kafka flushes its `partition.metadata` instead, which here would hold up the whole broker for
 * each new partition.
 */
export const TOPIC_ID_SUFFIX = ".topic-id";
/** Data of format 1 keeps the topic id inside a file of this name. */
const TOPIC_ID_FILE = "topic-id";
const TAIL_CACHE_BYTES = 16 << 20;

type Checkpoint = [name: string, topicId: string, highWatermark: number, startOffset: number];

/** A broker's data folder: a folder for each replica, and the checkpoint of their high watermarks. */
export class LogFolder {
  /** The broker epoch of the last run that stopped with everything flushed. */
  readonly cleanShutdownEpoch: number | undefined;
  private readonly env: Environment;
  private readonly context: LogContext;
  private readonly logs = new Map<string, { log: Log; topicId: string }>();
  private readonly checkpoints: Map<string, Checkpoint>;
  private lastWritten: Checkpoint[] = [];

  constructor(
    private readonly dir: string,
    context: Omit<LogContext, "tailBudget">,
  ) {
    const env = (this.env = context.env);
    this.context = { ...context, tailBudget: { freeBytes: TAIL_CACHE_BYTES } };
    const checkpoints = readChecked<Checkpoint[]>(env.disk, join(dir, CHECKPOINT_FILE)) ?? [];
    this.checkpoints = new Map(checkpoints.map((checkpoint) => [checkpoint[0], checkpoint]));
    this.cleanShutdownEpoch = readChecked<number>(env.disk, join(dir, CLEAN_SHUTDOWN_FILE));
  }

  openLog({ topic, partition }: TopicPartition, topicId: string, config: TopicConfig): Log {
    const { disk } = this.env;
    const name = partitionName({ topic, partition });
    const dir = join(this.dir, name);
    const marker = disk.list(dir).find((file) => file.endsWith(TOPIC_ID_SUFFIX));
    const storedId = marker?.slice(0, -TOPIC_ID_SUFFIX.length) ?? readChecked<string>(disk, join(dir, TOPIC_ID_FILE));
    // The topic was deleted and made again while this broker was away.
    if (storedId !== undefined && storedId !== topicId) this.remove({ topic, partition });
    if (marker !== topicId + TOPIC_ID_SUFFIX) {
      disk.makeFolder(dir);
      disk.writeFile(join(dir, topicId + TOPIC_ID_SUFFIX), Buffer.alloc(0));
    }
    const log = new Log(this.context, { topic, partition }, dir, config);
    const [, checkpointedId, highWatermark = 0, startOffset = 0] = this.checkpoints.get(name) ?? [];
    if (checkpointedId === topicId) {
      log.setHighWatermark(highWatermark);
      log.advanceStart(startOffset);
    }
    this.checkpoints.delete(name);
    this.logs.set(name, { log, topicId });
    return log;
  }

  deleteLog(id: TopicPartition): void {
    const name = partitionName(id);
    const { log } = this.logs.get(name)!;
    log.files.abandon();
    log.dropCachedTail();
    this.remove(id);
    this.logs.delete(name);
  }

  /**
   * Removes the replicas that were deleted or moved while this broker was away. Call it once all other logs are open.
   */
  deleteStrays(): void {
    const { disk } = this.env;
    for (const name of disk.list(this.dir)) {
      const [, topic, partition] = /^(.+)-(0|[1-9]\d*)$/.exec(name) ?? [];
      if (topic === undefined || this.logs.has(name)) continue;
      const isReplica = disk
        .list(join(this.dir, name))
        .some((file) => file.endsWith(TOPIC_ID_SUFFIX) || file === TOPIC_ID_FILE);
      if (isReplica) this.remove({ topic, partition: Number(partition) });
    }
  }

  /**
   * Saves every replica's high watermark and log start. This runs on a timer, so a replica that crashes restarts with
   * an old high watermark.
   */
  checkpoint(): void {
    const all: Checkpoint[] = [];
    for (const [name, { log, topicId }] of this.logs) all.push([name, topicId, log.highWatermark, log.startOffset]);
    const isSame = (one: Checkpoint, at: number): boolean => one.every((part, n) => part === this.lastWritten[at]![n]);
    if (all.length === this.lastWritten.length && all.every(isSame)) return;
    writeChecked(this.env.disk, join(this.dir, CHECKPOINT_FILE), all);
    this.lastWritten = all;
  }

  async closeLogs(): Promise<void> {
    await Promise.all([...this.logs.values()].map(({ log }) => log.close()));
    this.checkpoint();
  }

  /**
   * The file is never removed. An old one does no harm, since the controller believes it only if it names the broker's
   * latest epoch.
   */
  markCleanShutdown(brokerEpoch: number): void {
    writeChecked(this.env.disk, join(this.dir, CLEAN_SHUTDOWN_FILE), brokerEpoch, { durable: true });
  }

  private remove(id: TopicPartition): void {
    this.context.emit({ kind: "replica-deleted", ...id });
    this.env.disk.remove(join(this.dir, partitionName(id)));
  }
}
