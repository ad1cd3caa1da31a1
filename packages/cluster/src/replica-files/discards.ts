// The ledger must know what a replica once held, but retention deletes the records that would show a loss, and
// truncation deletes the records that would show its cause. So while a topic is watched, records that are about to
// leave a replica's files are first put aside, in a folder beside the broker's own. Like the faults, this code wraps a
// broker from outside.
import { basename, dirname, join } from "node:path";
import type { Emit, EventBody, TruncationCause } from "@tidemark/metadata";
import { offsetFileName, offsetsOfFiles, partitionName, SEGMENT_SUFFIX, SegmentScanner } from "@tidemark/protocol";
import type { ScannedBatch, TopicPartition } from "@tidemark/protocol";
import { DiskError, type Clock, type Disk } from "@tidemark/runtime";
import { ReplicaFiles, type ReplicaSource } from "./replica-files.ts";

export const DISCARDS_FOLDER = "discards";
const NOTE = "note.json";

/** Retention or compaction removed records in [`from`, `to`). The log's history stays the same. */
export interface LogCleaning {
  readonly how: "retention" | "compaction";
  readonly from: number;
  readonly to: number;
}

/** The log was cut back to `from`, and other records may take those offsets. */
export interface LogCut {
  readonly how: TruncationCause | "power-cut" | "disk-wiped" | "restarted" | "replica-deleted";
  readonly from: number;
  /** If the log started over, this says which leader it now copies, and from which offset. */
  readonly origin?: { readonly leader: number; readonly offset: number };
}

export type Discard = (LogCleaning | LogCut) & { readonly partition: number; readonly time: number };

const folderOf = ({ dir }: ReplicaSource, topic: string): string =>
  join(dirname(dir), DISCARDS_FOLDER, basename(dir), topic);

/** Keeps what this broker discards of a topic, until the function that it returns is called. */
export function watchDiscards(source: ReplicaSource, topic: string): () => void {
  source.disk.makeFolder(folderOf(source, topic));
  return () => source.disk.remove(folderOf(source, topic));
}

/**
 * Puts a replica's records in [`from`, `to`) aside, if their topic is watched. They count as discarded only once the
 * returned function has been called with the reason. Pass `isCutInPlace` if a file will be shortened and not deleted.
 */
export function putAside(
  source: ReplicaSource,
  place: TopicPartition,
  { from = 0, to = Infinity, isCutInPlace = false },
): (discard: Omit<Discard, "partition">) => void {
  const [{ disk }, folder] = [source, folderOf(source, place.topic)];
  if (!disk.list(dirname(folder)).includes(place.topic)) return () => {};
  const entry = join(folder, offsetFileName(Number(disk.list(folder).at(-1) ?? 0) + 1, ""));
  const fileAt = (offset: number): string => join(entry, offsetFileName(offset, SEGMENT_SUFFIX));
  disk.makeFolder(entry);
  if (isCutInPlace) {
    let copy;
    for (const { header, bytes } of new ReplicaFiles(source, place).batches(from)) {
      (copy ??= disk.open(fileAt(header.baseOffset))).append([bytes]);
    }
    copy?.close();
  } else {
    // A file that is deleted whole needs no copy, since a hard link keeps its contents.
    const replica = join(source.dir, partitionName(place));
    const bases = offsetsOfFiles(disk.list(replica), SEGMENT_SUFFIX);
    for (const base of bases.filter((offset, at) => offset < to && (bases[at + 1] ?? Infinity) > from)) {
      disk.link(join(replica, offsetFileName(base, SEGMENT_SUFFIX)), fileAt(base));
    }
  }
  const { partition } = place;
  return (discard) => disk.writeFile(join(entry, NOTE), Buffer.from(JSON.stringify({ ...discard, partition })));
}

/** Hands over what a broker has discarded of a topic since the last call, oldest first, and then deletes it. */
export function takeDiscards(
  source: ReplicaSource,
  topic: string,
  take: (discard: Discard, batches: Iterable<ScannedBatch>) => void,
): void {
  const [{ disk }, folder] = [source, folderOf(source, topic)];
  for (const entry of disk.list(folder).map((name) => join(folder, name))) {
    const note = disk.readFile(join(entry, NOTE));
    // An entry without a note is still being written, or its broker was killed before it deleted anything.
    if (note === undefined) continue;
    take(JSON.parse(note.toString()) as Discard, batchesIn(disk, entry));
    disk.remove(entry);
  }
}

function* batchesIn(disk: Disk, folder: string): Generator<ScannedBatch> {
  for (const offset of offsetsOfFiles(disk.list(folder), SEGMENT_SUFFIX)) {
    const file = disk.open(join(folder, offsetFileName(offset, SEGMENT_SUFFIX)));
    try {
      yield* new SegmentScanner(file, { offset, position: 0 });
    } finally {
      file.close();
    }
  }
}

function announcedBy(event: EventBody): LogCleaning | LogCut | undefined {
  if (event.kind === "segment-deleted") return { how: "retention", from: event.from, to: event.to };
  if (event.kind === "log-compacted") return { how: "compaction", from: event.from, to: event.to };
  if (event.kind === "replica-deleted") return { how: "replica-deleted", from: 0 };
  if (event.kind === "log-truncated") return { how: event.cause, from: event.to };
  if (event.kind === "log-restarted")
    return { how: "restarted", from: 0, origin: { leader: event.leader, offset: event.to } };
  return undefined;
}

/**
 * Wraps a broker's `emit`, so that records are put aside before they are deleted. This works because a broker emits the
 * event for a deletion before it deletes anything.
 */
export function keepingDiscards(emit: Emit, source: ReplicaSource, clock: Pick<Clock, "now">): Emit {
  return (event) => {
    const discard = announcedBy(event);
    try {
      if (discard && "partition" in event) {
        const range = { ...discard, isCutInPlace: event.kind === "log-truncated" };
        putAside(source, event, range)({ ...discard, time: clock.now() });
      }
    } catch (error) {
      // The watch may end at this very moment and remove its folder. The broker must not take that for a failed disk.
      if (!(error instanceof DiskError)) throw error;
    }
    emit(event);
  };
}
