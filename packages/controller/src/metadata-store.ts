import type { MetadataImage, MetadataRecord, MetadataUpdate } from "@tidemark/metadata";

/** The change from one metadata version to the next. No key is in both `put` and `remove`. */
export interface StoreChange {
  readonly version: number;
  readonly put: ReadonlyMap<string, MetadataRecord>;
  readonly remove: readonly string[];
}

/** Keeps the metadata across restarts of the controller. */
export interface MetadataStore {
  /** The records come in any order. An empty store is at version 0. */
  load(): Promise<{ version: number; records: MetadataRecord[] }>;
  /** Stores all of the change or none of it, and resolves once it would survive a power cut. */
  write(change: StoreChange): Promise<void>;
}

const partitionKey = (topic: string, partition: number): string => `partition/${topic}/${partition}`;

function keyOf(record: MetadataRecord): string {
  if (record.type === "cluster") return "cluster";
  if (record.type === "broker") return `broker/${record.id}`;
  return record.type === "partition" ? partitionKey(record.topic, record.partition) : `topic/${record.name}`;
}

export function storeChange(before: MetadataImage, { version, records }: MetadataUpdate): StoreChange {
  const put = new Map<string, MetadataRecord>();
  const remove: string[] = [];
  for (const record of records) {
    if (record.type !== "topic-removed") put.set(keyOf(record), record);
    else {
      const { partitions } = before.topics.get(record.name)!;
      remove.push(keyOf(record), ...partitions.map(({ topic, partition }) => partitionKey(topic, partition)));
    }
  }
  return { version, put, remove };
}

export async function loadUpdate(store: MetadataStore): Promise<MetadataUpdate> {
  const { version, records } = await store.load();
  // A partition can only be applied after its topic.
  const isPartition = (record: MetadataRecord): number => Number(record.type === "partition");
  return { version, full: true, records: records.toSorted((a, b) => isPartition(a) - isPartition(b)) };
}
