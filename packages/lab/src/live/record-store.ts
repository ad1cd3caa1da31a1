import { decodeRecords, MalformedError, type StoredRecord, type TopicPartition } from "@tidemark/protocol";
import { DiskError } from "@tidemark/runtime";
import type { Cluster } from "../cluster.ts";
import { ReplicaFiles } from "../replica-files/replica-files.ts";
import { epochAt, type Epochs } from "./epochs.ts";
import type { Span } from "./model.ts";
import type { PartitionMoment } from "./moment.ts";

const MAX_SHOWN_BYTES = 200;
const MAX_REMEMBERED = 20_000;

export interface Content {
  readonly epoch: number;
  readonly key: string | null;
  readonly value: string | null;
}

export function replicaFiles(cluster: Cluster, partition: TopicPartition, broker: number): ReplicaFiles {
  return new ReplicaFiles({ broker, ...cluster.dataFolder(broker) }, partition);
}

/** The files change under the reader, and may be damaged on purpose. Neither may stop the view. */
export function unlessUnreadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof DiskError || error instanceof MalformedError) return undefined;
    throw error;
  }
}

function* recordsIn(files: ReplicaFiles, { from, to }: Span): Generator<StoredRecord> {
  for (const { bytes, header } of files.batches(from)) {
    if (header.baseOffset >= to) return;
    yield* decodeRecords(bytes, header).filter(({ offset }) => offset >= from && offset < to);
    if (header.lastOffset + 1 >= to) return;
  }
}

function shorten(bytes: Buffer | null): string | null {
  return bytes && bytes.toString("utf8", 0, MAX_SHOWN_BYTES) + (bytes.length > MAX_SHOWN_BYTES ? "…" : "");
}

/** Reads records from the replicas' files, and remembers the latest, so that they can be shown once truncated. */
export class RecordStore {
  private readonly seen = new Map<string, Content>();

  constructor(private readonly cluster: Cluster) {}

  /** What one replica holds now, by offset. */
  read(partition: PartitionMoment, broker: number, spans: readonly Span[]): Map<number, Content> {
    const held = new Map<number, Content>();
    unlessUnreadable(() => {
      const files = replicaFiles(this.cluster, partition.state, broker);
      for (const span of spans) {
        for (const { offset, leaderEpoch: epoch, key, value } of recordsIn(files, span)) {
          const content = { epoch, key: shorten(key), value: shorten(value) };
          held.set(offset, content);
          this.remember(nameOf(partition, epoch, offset), content);
        }
      }
    });
    return held;
  }

  /** The record that a log with these epochs had at `offset`, if it was ever read. */
  recall(partition: PartitionMoment, epochs: Epochs, offset: number): Content | { epoch: number } | undefined {
    const epoch = epochAt(epochs, offset);
    return epoch === undefined ? undefined : (this.seen.get(nameOf(partition, epoch, offset)) ?? { epoch });
  }

  private remember(name: string, content: Content): void {
    this.seen.delete(name);
    this.seen.set(name, content);
    if (this.seen.size > MAX_REMEMBERED) this.seen.delete(this.seen.keys().next().value!);
  }
}

function nameOf({ topicId, state }: PartitionMoment, epoch: number, offset: number): string {
  return `${topicId}/${state.partition}/${epoch}/${offset}`;
}
