import type { EventOf } from "@tidemark/metadata";
import { hasRetention } from "./cleanup-policy.ts";
import type { Log } from "./log.ts";
import { latestTimeOf } from "./segment.ts";

/** Deletes segments from the front of a log for as long as its retention configs, or its log start, call for it. */
export function deleteOldSegments(log: Log): void {
  const { files } = log;
  if (files.isPinned) return;
  const now = files.env.clock.now();
  for (let cause; (cause = retentionCause(log, now)) !== undefined;) {
    const { baseOffset: from, endOffset: to } = files.segments[0]!.summary;
    files.context.emit({ kind: "segment-deleted", ...files.id, from, to, cause });
    files.deleteOldestSegment();
    log.advanceStart(to);
  }
}

/**
 * Why a log's oldest segment should be deleted, if it should. A segment goes only whole, and only once it is committed.
 */
function retentionCause(log: Log, now: number): EventOf<"segment-deleted">["cause"] | undefined {
  const oldest = log.files.segments[0]!.summary;
  const { "retention.ms": maxAge, "retention.bytes": maxBytes } = log.config;
  if (oldest.size === 0 || oldest.endOffset > log.highWatermark) return undefined;
  if (oldest.endOffset <= log.startOffset) return "log-start";
  if (!hasRetention(log.config)) return undefined;
  if (maxBytes >= 0 && log.files.sizeBytes - oldest.size >= maxBytes) return "retention.bytes";
  if (maxAge >= 0 && now - latestTimeOf(oldest) > maxAge) return "retention.ms";
  return undefined;
}
