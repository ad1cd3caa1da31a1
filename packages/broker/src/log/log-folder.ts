import { join } from "node:path";
import { partitionName, type Emit, type TopicConfig, type TopicPartition } from "@tidemark/protocol";
import type { Environment } from "@tidemark/runtime";
import { readChecked, writeChecked } from "./checked-file.ts";
import { Log, type LogContext } from "./log.ts";

const CHECKPOINT_FILE = "high-watermarks";
const CLEAN_SHUTDOWN_FILE = "clean-shutdown";
const TOPIC_ID_FILE = "topic-id";
const TAIL_CACHE_BYTES = 16 << 20;

type Checkpoint = [name: string, topicId: string, highWatermark: number, startOffset: number];

/** A broker's data folder: a folder for each replica, and the checkpoint of their high watermarks. */
export class LogFolder {
  /** The broker epoch of the last run, if that one ended with everything flushed. */
  readonly cleanShutdownEpoch: number | undefined;
  private readonly context: LogContext;
  private readonly logs = new Map<string, { log: Log; topicId: string }>();
  private readonly checkpoints: Map<string, Checkpoint>;
  private lastWritten: Checkpoint[] = [];

  constructor(
    private readonly env: Environment,
    emit: Emit,
    private readonly dir: string,
  ) {
    this.context = { env, emit, tailBudget: { freeBytes: TAIL_CACHE_BYTES } };
    const checkpoints = readChecked<Checkpoint[]>(env.disk, join(dir, CHECKPOINT_FILE)) ?? [];
    this.checkpoints = new Map(checkpoints.map((checkpoint) => [checkpoint[0], checkpoint]));
    this.cleanShutdownEpoch = readChecked<number>(env.disk, join(dir, CLEAN_SHUTDOWN_FILE));
  }

  openLog({ topic, partition }: TopicPartition, topicId: string, config: TopicConfig): Log {
    const { disk } = this.env;
    const name = partitionName({ topic, partition });
    const dir = join(this.dir, name);
    const storedId = readChecked<string>(disk, join(dir, TOPIC_ID_FILE));
    // The topic was deleted and made again while this broker was away.
    if (storedId !== undefined && storedId !== topicId) disk.remove(dir);
    if (storedId !== topicId) {
      disk.makeFolder(dir);
      writeChecked(disk, join(dir, TOPIC_ID_FILE), topicId);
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

  deleteLog(name: string): void {
    this.logs.get(name)!.log.delete();
    this.logs.delete(name);
  }

  /** Removes the replicas that were deleted or moved while this broker was away. Call once the rest are open. */
  deleteStrays(): void {
    const { disk } = this.env;
    for (const name of disk.list(this.dir)) {
      if (this.logs.has(name) || !/-\d+$/.test(name)) continue;
      const dir = join(this.dir, name);
      if (disk.list(dir).includes(TOPIC_ID_FILE)) disk.remove(dir);
    }
  }

  /** High watermarks are saved only now and then, so a restarted replica has an old one. */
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

  /** A marker left from an earlier run does no harm: the controller believes only the latest epoch. */
  markCleanShutdown(brokerEpoch: number): void {
    writeChecked(this.env.disk, join(this.dir, CLEAN_SHUTDOWN_FILE), brokerEpoch, { durable: true });
  }
}
