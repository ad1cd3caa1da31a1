import type { ProducerConfig } from "@tidemark/metadata";
import type { NewRecord, TopicPartition } from "@tidemark/protocol";
import type { Environment } from "@tidemark/runtime";
import { checkTopicName } from "../errors.ts";
import type { MetadataCache } from "../metadata-cache.ts";
import { ProducerBatch } from "./batch.ts";
import { partitionForKey } from "./murmur2.ts";
import { PartitionQueue } from "./partition-queue.ts";
import type { ProducerRecord, RecordMetadata } from "./record.ts";
import type { Numbering } from "./sequencer.ts";

interface TopicQueues {
  readonly queues: PartitionQueue[];
  /** Records without a key stay with one partition for a batch's worth of bytes. */
  sticky: number;
  stickyBytesLeft: number;
}

/** Puts records into their partitions' batches, within `buffer.memory`. */
export class Accumulator {
  /** The queues that hold batches. */
  readonly active = new Set<PartitionQueue>();
  usedBytes = 0;
  private readonly topics = new Map<string, TopicQueues>();
  private readonly batchSize: number;

  constructor(
    private readonly env: Environment,
    private readonly config: ProducerConfig,
    private readonly metadata: MetadataCache,
    private readonly numberingOf: (partition: TopicPartition) => Numbering | undefined,
    private readonly onNewBatch: () => void,
  ) {
    this.batchSize = Math.min(config["batch.size"], config["max.request.size"]);
  }

  knowsPartition({ topic, partition = 0 }: ProducerRecord): boolean {
    return partition < this.metadata.partitionCount(topic);
  }

  /**
   * Adds a record to its partition's batch. Returns undefined if the record must wait for metadata or for buffer space.
   * `size` is an upper bound on the record's size.
   */
  append(record: ProducerRecord, size: number): Promise<RecordMetadata> | undefined {
    const topic = this.topics.get(record.topic) ?? this.addTopic(record.topic);
    if (!this.knowsPartition(record) || this.usedBytes + size > this.config["buffer.memory"]) return undefined;
    const partition = record.partition ?? this.choosePartition(record, topic);
    const queue = (topic.queues[partition] ??= this.newQueue(record.topic, partition));
    const { key, value, headers, timestamp = this.env.clock.now() } = record;
    const fields: NewRecord = { timestamp, key, value, headers };

    let batch = queue.unsent.at(-1);
    let sizeBefore = batch?.records.size ?? 0;
    if (!batch?.records.add(fields, this.batchSize)) {
      // If the last batch filled up, this one is likely to fill too, so it gets its full size at once.
      const capacity = Math.max(size, sizeBefore > 0 ? this.batchSize : 0);
      batch = new ProducerBatch(queue, this.env.clock.monotonic(), capacity, this.config["compression.type"]);
      batch.records.add(fields);
      sizeBefore = 0;
      queue.unsent.push(batch);
      this.active.add(queue);
      this.onNewBatch();
    }
    this.usedBytes += batch.records.size - sizeBefore;
    topic.stickyBytesLeft -= batch.records.size - sizeBefore;
    return batch.result();
  }

  private choosePartition({ topic, key }: ProducerRecord, state: TopicQueues): number {
    const count = this.metadata.partitionCount(topic);
    if (key !== undefined && key !== null) return partitionForKey(key, count);
    if (state.stickyBytesLeft > 0 && state.sticky < count) return state.sticky;
    const all = Array.from({ length: count }, (_, partition) => partition);
    const led = all.filter((partition) => this.metadata.leader({ topic, partition }));
    const choices = led.length > 0 ? led : all;
    state.stickyBytesLeft = this.batchSize;
    return (state.sticky = choices[Math.floor(this.env.random() * choices.length)]!);
  }

  private addTopic(name: string): TopicQueues {
    checkTopicName(name);
    const topic = { queues: [], sticky: 0, stickyBytesLeft: 0 };
    this.topics.set(name, topic);
    return topic;
  }

  private newQueue(topic: string, partition: number): PartitionQueue {
    return new PartitionQueue(topic, partition, this.config, this.numberingOf({ topic, partition }), (batch) => {
      this.usedBytes -= batch.records.size;
    });
  }
}
