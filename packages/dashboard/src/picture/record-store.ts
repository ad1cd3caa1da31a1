import { Observer, unlessUnreadable, type DecidingMarker, type ReplicaRecord } from "@tidemark/cluster";
import type { OffsetRange } from "../model.ts";
import { epochAt, withPast, type LogShape } from "../sampling/epochs.ts";
import type { PartitionMoment, ReplicaMoment } from "../sampling/moment.ts";
import { readRecords } from "./read-records.ts";
import { showBytes } from "./shown-bytes.ts";

const MAX_REMEMBERED = 20_000;

interface Content extends Pick<ReplicaRecord, "marker" | "decidedBy"> {
  readonly epoch: number;
  readonly key: string | null;
  readonly value: string | null;
}

/** A record from memory. If it was never read, only its epoch is known. */
export type Recalled = Partial<Content> & { readonly epoch: number };

const isDecision = (one: Content["decidedBy"]): one is DecidingMarker => typeof one === "object";

/** Reads records from the replicas' files, and remembers the latest, so that they can be shown once truncated. */
export class RecordStore {
  private readonly seen = new Map<string, Content>();
  private readonly uncleaned = new WeakMap<ReplicaMoment, Map<number, boolean>>();

  constructor(private readonly observer: Observer) {}

  /** What one replica holds now, by offset. */
  read(partition: PartitionMoment, broker: number, spans: readonly OffsetRange[]): Map<number, Content> {
    const held = new Map<number, Content>();
    unlessUnreadable(() => {
      const files = this.observer.files(broker, partition.state);
      if (files.areOfAnotherTopic(partition.topicId)) return;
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

  /** The record that a log with these epochs had at `offset`. If it was never read, only its epoch is returned. */
  recall(
    partition: PartitionMoment,
    { epochs, leo }: Omit<LogShape, "logStartOffset">,
    offset: number,
  ): Recalled | undefined {
    // After a crash a log may start earlier again, at records whose epochs it has already forgotten.
    const epoch = epochAt(epochs, offset) ?? epochAt(withPast(epochs, partition.committed.epochs), offset);
    if (epoch === undefined) return undefined;
    const content = this.seen.get(nameOf(partition, epoch, offset));
    if (content?.decidedBy === undefined) return content ?? { epoch, decidedBy: "unknown" };
    // The record may have been read in another replica, or at another time. The marker that followed it there counts
    // only if this log has that marker too.
    const { decidedBy } = content;
    const isHere =
      isDecision(decidedBy) && decidedBy.offset < leo && epochAt(epochs, decidedBy.offset) === decidedBy.epoch;
    return isHere ? content : { ...content, decidedBy: "unknown" };
  }

  /**
   * Remembers, by offset, whether a compacted replica held a record at the time of this sample. Once compaction has run
   * again, the files can no longer say.
   */
  seenIn(replica: ReplicaMoment): Map<number, boolean> {
    if (!this.uncleaned.has(replica)) this.uncleaned.set(replica, new Map());
    return this.uncleaned.get(replica)!;
  }

  private remember(name: string, content: Content): void {
    const decidedBy = [content.decidedBy, this.seen.get(name)?.decidedBy].find(isDecision) ?? content.decidedBy;
    this.seen.delete(name);
    this.seen.set(name, decidedBy === content.decidedBy ? content : { ...content, decidedBy });
    if (this.seen.size > MAX_REMEMBERED) this.seen.delete(this.seen.keys().next().value!);
  }
}

function nameOf({ topicId, state }: PartitionMoment, epoch: number, offset: number): string {
  return `${topicId}/${state.partition}/${epoch}/${offset}`;
}
