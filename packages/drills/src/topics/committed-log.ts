import type { StoredRecord } from "@tidemark/protocol";
import type { DrillWatch } from "../runner/drill-watch.ts";
import { PartitionReader, type ReadProgress } from "./partition-reader.ts";

export interface SeenRecord {
  readonly partition: number;
  readonly offset: number;
  /** When a consumer first saw it. */
  readonly seenAt: number;
}

/** Follows a topic as a read_committed consumer would, and keeps what `parse` makes of each record. */
export class CommittedLog<Entry> {
  /** Whether the last `catchUp` reached the end of every partition, and met no open transaction. */
  isReadToEnd = false;
  /** How far the last `catchUp` got in each partition. An entry is undefined if the leader did not answer. */
  readonly progress: (ReadProgress | undefined)[] = [];
  /** A counter that rises whenever `entries` changes. */
  version = 0;
  private readonly parts: { reader: PartitionReader; entries: (Entry & SeenRecord)[] }[] = [];
  /** When each record was first seen. A record keeps that time if the reader starts over and sees it again. */
  private readonly firstSeen = new Map<string, number>();

  constructor(
    private readonly watch: DrillWatch,
    readonly topic: string,
    private readonly parse: (record: StoredRecord) => readonly Entry[],
  ) {}

  /** All entries, sorted by partition and then by offset. */
  get entries(): (Entry & SeenRecord)[] {
    return this.parts.flatMap(({ entries }) => entries);
  }

  async catchUp(): Promise<void> {
    let isReadToEnd = true;
    for (const { partition, leader } of this.watch.image.topics.get(this.topic)?.partitions ?? []) {
      const read = await (this.parts[partition] ??= this.open(partition)).reader.catchUp(leader);
      this.progress[partition] = read;
      isReadToEnd &&= read !== undefined && !read.hasOpenTransaction;
    }
    this.isReadToEnd = isReadToEnd;
  }

  private open(partition: number): (typeof this.parts)[number] {
    const { probe, cluster } = this.watch;
    const entries: (Entry & SeenRecord)[] = [];
    const take = (record: StoredRecord): void => {
      const { offset, leaderEpoch } = record;
      this.version++;
      const place = `${partition}/${offset}/${leaderEpoch}`;
      const seenAt = this.firstSeen.get(place) ?? cluster.env.clock.now();
      this.firstSeen.set(place, seenAt);
      for (const entry of this.parse(record)) entries.push({ ...entry, partition, offset, seenAt });
    };
    const startOver = (from: number): void => {
      this.version++;
      while ((entries.at(-1)?.offset ?? -1) >= from) entries.pop();
    };
    return { reader: new PartitionReader(probe, { topic: this.topic, partition }, take, startOver), entries };
  }
}
