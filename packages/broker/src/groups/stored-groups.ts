import {
  decodeGroupRecord,
  encodeGroupRecord,
  isControl,
  isTransactional,
  markerTypeOf,
  partitionName,
} from "@tidemark/protocol";
import type {
  BatchHeader,
  GroupMetadataValue,
  GroupRecord,
  NewRecord,
  OffsetCommitKey,
  StoredRecord,
  TopicPartition,
} from "@tidemark/protocol";
import type { Replayed } from "../coordinator/state-log.ts";
import { StoredConsumerGroup } from "./consumer/stored-group.ts";
import type { CommittedOffset, GroupOffsets } from "./group-offsets.ts";

/** A commit's topic id is a header of its record, so that its value stays in a format that Kafka's tools print. */
const TOPIC_ID_HEADER = "topic-id";

export type OffsetsRecord = GroupRecord & { readonly topicId?: string };

export function encodeOffsetsRecord(record: OffsetsRecord): Omit<NewRecord, "timestamp"> {
  const headers = record.topicId === undefined ? [] : [{ key: TOPIC_ID_HEADER, value: record.topicId }];
  return { ...encodeGroupRecord(record), headers };
}

interface StoredGroup {
  /** A group has `classic` or `consumer`, by its protocol. A group that only stores offsets has neither. */
  classic?: GroupMetadataValue;
  consumer?: StoredConsumerGroup;
  readonly offsets: GroupOffsets;
}

/** A decoded record, with its offset in the log. */
type ReplayedRecord = OffsetsRecord & { readonly recordOffset: number };

const pendingKey = (groupId: string, partition: TopicPartition): string => `${partitionName(partition)} ${groupId}`;

/** The groups of one partition of __consumer_offsets, as replaying its records gives them. */
export class StoredGroups implements Replayed {
  readonly groups = new Map<string, StoredGroup>();
  /**
   * This is called for each replayed record. For a transaction's record it is called again when the transaction
   * commits.
   */
  onReplay: ((record: GroupRecord) => void) | undefined;
  /** The commits of open transactions, by producer id. They take effect with a commit marker. */
  private readonly pending = new Map<number, Map<string, ReplayedRecord & { kind: "offset" }>>();

  commits(groupId: string): CommittedOffset[] {
    return [...(this.groups.get(groupId)?.offsets.values() ?? [])];
  }

  isPending(groupId: string, partition: TopicPartition): boolean {
    return [...this.pending.values()].some((commits) => commits.has(pendingKey(groupId, partition)));
  }

  /** The commits of all groups that wait for their transaction to end. */
  pendingCommits(): OffsetCommitKey[] {
    return [...this.pending.values()].flatMap((commits) => [...commits.values()]);
  }

  replay(stored: StoredRecord, batch: BatchHeader): void {
    const { producerId } = batch;
    if (isControl(batch)) return this.endTransaction(producerId, markerTypeOf(stored) === "commit");
    const topicId = stored.headers.find(({ key }) => key === TOPIC_ID_HEADER)?.value?.toString();
    const record = { ...decodeGroupRecord(stored.key!, stored.value), topicId, recordOffset: stored.offset };
    if (record.kind === "offset" && isTransactional(batch)) {
      const commits = this.pending.get(producerId) ?? new Map();
      this.pending.set(producerId, commits.set(pendingKey(record.groupId, record), record));
      return this.onReplay?.(record);
    }
    if (record.kind === "offset" && record.value === null) {
      for (const commits of this.pending.values()) commits.delete(pendingKey(record.groupId, record));
    }
    this.apply(record);
  }

  private endTransaction(producerId: number, isCommitted: boolean): void {
    const records = isCommitted ? [...(this.pending.get(producerId)?.values() ?? [])] : [];
    this.pending.delete(producerId);
    for (const record of records) {
      // The record that lies later in the log wins, as it will when the log is compacted.
      const current = this.groups.get(record.groupId)?.offsets.get(partitionName(record));
      if ((current?.recordOffset ?? -1) < record.recordOffset) this.apply(record);
    }
  }

  private apply(record: ReplayedRecord): void {
    const group: StoredGroup = this.groups.get(record.groupId) ?? { offsets: new Map() };
    if (record.kind === "group") group.classic = record.value ?? undefined;
    else if (record.kind !== "offset") {
      (group.consumer ??= new StoredConsumerGroup(record.groupId)).replay(record);
      if (group.consumer.isDeleted) group.consumer = undefined;
    } else if (record.value === null) group.offsets.delete(partitionName(record));
    else {
      const { topic, partition, value, topicId, recordOffset } = record;
      group.offsets.set(partitionName(record), { topic, partition, ...value, topicId, recordOffset });
    }

    if (group.classic || group.consumer || group.offsets.size > 0) this.groups.set(record.groupId, group);
    else this.groups.delete(record.groupId);
    this.onReplay?.(record);
  }
}
