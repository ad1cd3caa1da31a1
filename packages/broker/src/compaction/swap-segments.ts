// Compaction writes its result to a draft segment, and then swaps the draft for the segments that it was made from.
import assert from "node:assert/strict";
import type { Log } from "../log/log.ts";
import { DRAFT_SUFFIX, Segment } from "../log/segment.ts";
import { snapshotEndingAt, transactionsOf } from "../transactions/transaction-index.ts";

/** An empty segment that is no part of the log until it is passed to `swapInDraft`. */
export const newDraft = (log: Log, baseOffset: number): Segment => new Segment(log.files, baseOffset, DRAFT_SUFFIX);

/**
 * Puts a flushed draft in the place of the segments that it covers. After a crash at any point, recovery finds either
 * the old segments or the draft. `droppedMarkers` holds the offsets of the transaction markers that the draft lacks.
 */
export function swapInDraft(log: Log, draft: Segment, droppedMarkers: ReadonlySet<number>): void {
  const { files } = log;
  const { baseOffset: from, endOffset: to } = draft.summary;
  const first = files.segments.findIndex(({ baseOffset }) => baseOffset === from);
  const next = files.segments.findIndex(({ baseOffset }) => baseOffset === to);
  assert(first >= 0 && next > first, "a draft covers whole segments, and not the active one");
  const snapshot = snapshotEndingAt(log, to);
  files.allowGaps();
  files.context.emit({ kind: "log-compacted", ...files.id, from, to });
  // A snapshot names positions in a file, so the snapshots of the old segments must be gone before the rename.
  files.snapshots.discard((endOffset) => endOffset > from && endOffset <= to);
  renameOver(log, draft, files.segments[first]!);
  const segment = new Segment(files, from);
  segment.resumeFrom(draft.summary);
  for (const replaced of files.segments.splice(first, next - first, segment).slice(1)) replaced.delete();

  const index = transactionsOf(log);
  if (droppedMarkers.size > 0) index.forgetMarkers((offset) => droppedMarkers.has(offset));
  if (snapshot === undefined) return;
  // A snapshot lists the aborts of its own segment, and the new segment spans several old ones.
  const transactions = snapshot.transactions && { ...snapshot.transactions, aborted: index.markedIn(from, to) };
  files.snapshots.store({ ...snapshot, segment: segment.summary, transactions });
}

/** The rename of the file of batches is the step that makes the swap happen. A missing index is simply rebuilt. */
function renameOver(log: Log, draft: Segment, old: Segment): void {
  const { disk } = log.files.env;
  draft.close();
  old.close();
  disk.remove(old.indexPath);
  disk.rename(draft.path, old.path);
  if (draft.summary.indexLength > 0) disk.rename(draft.indexPath, old.indexPath);
}
