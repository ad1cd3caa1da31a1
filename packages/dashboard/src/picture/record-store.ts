import { Observer, unlessUnreadable } from "@tidemark/cluster";
import { epochAt, type Epochs } from "../live/epochs.ts";
import type { PartitionMoment } from "../live/moment.ts";
import type { Span } from "../model.ts";
import { readRecords, type PlacedRecord } from "./read-records.ts";
import { showBytes } from "./shown-bytes.ts";

const MAX_REMEMBERED = 20_000;

export interface Content extends Pick<PlacedRecord, "marker" | "decidedBy"> {
  readonly epoch: number;
  readonly key: string | null;
  readonly value: string | null;
}

/** Reads records from the replicas' files, and remembers the latest, so that they can be shown once truncated. */
export class RecordStore {
  private readonly seen = new Map<string, Content>();

  constructor(private readonly observer: Observer) {}

  /** What one replica holds now, by offset. */
  read(partition: PartitionMoment, broker: number, spans: readonly Span[]): Map<number, Content> {
    const held = new Map<number, Content>();
    unlessUnreadable(() => {
      const files = this.observer.files(broker, partition.state);
      for (const span of spans) {
        for (const { offset, leaderEpoch: epoch, key, value, marker, decidedBy } of readRecords(
          files,
          span.from,
          span.to,
        )) {
          const content = marker
            ? { epoch, key: null, value: marker.toUpperCase(), marker }
            : { epoch, key: showBytes(key), value: showBytes(value), decidedBy };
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
