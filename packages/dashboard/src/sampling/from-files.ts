// Reads a replica's offsets and epochs from its files, for when its broker does not answer.
import type { ReplicaFiles } from "@tidemark/cluster";
import { epochAt, type Epochs, type LogShape } from "./epochs.ts";

/** The epochs that begin after `from` and up to `to`. It bisects, so a long log costs only a few reads. */
function epochsBetween(epochOf: (offset: number) => number, from: number, to: number): Epochs {
  if (epochOf(from) === epochOf(to)) return [];
  if (to - from === 1) return [{ epoch: epochOf(to), startOffset: to }];
  const middle = Math.floor((from + to) / 2);
  return [...epochsBetween(epochOf, from, middle), ...epochsBetween(epochOf, middle, to)];
}

/** A broker may have appended or truncated after it last answered, so `earlier` is used only if the files agree. */
export function shapeInFiles(files: ReplicaFiles, earlier: LogShape | undefined, end = Infinity): LogShape {
  const leo = Math.min(files.leo(), end);
  // DeleteRecords moves the start of a log into a segment, which the files do not show.
  const logStartOffset = Math.max(files.logStartOffset, Math.min(earlier?.logStartOffset ?? 0, leo));
  const [known, last] = [earlier?.epochs ?? [], files.batchAt(leo - 1)?.header.leaderEpoch];
  if (last === undefined || last === epochAt(known, leo - 1)) return { logStartOffset, leo, epochs: known };
  const epochOf = (offset: number): number => files.batchAt(offset)?.header.leaderEpoch ?? last;
  const first = { epoch: epochOf(logStartOffset), startOffset: logStartOffset };
  return { logStartOffset, leo, epochs: [first, ...epochsBetween(epochOf, logStartOffset, leo - 1)] };
}
