import type { EventOf, TopicConfig } from "@tidemark/metadata";
import { hasRetention } from "./cleanup-policy.ts";
import { latestTimeOf, type Segment } from "./segment.ts";

interface RetainedLog {
  readonly config: TopicConfig;
  readonly startOffset: number;
  readonly highWatermark: number;
  readonly sizeBytes: number;
}

/** Why a log's oldest segment should be deleted, if it should. Only whole, committed segments ever are. */
export function retentionCause(
  log: RetainedLog,
  { summary: oldest }: Segment,
  now: number,
): EventOf<"segment-deleted">["cause"] | undefined {
  const { "retention.ms": maxAge, "retention.bytes": maxBytes } = log.config;
  if (oldest.size === 0 || oldest.endOffset > log.highWatermark) return undefined;
  if (oldest.endOffset <= log.startOffset) return "log-start";
  if (!hasRetention(log.config)) return undefined;
  if (maxBytes >= 0 && log.sizeBytes - oldest.size >= maxBytes) return "retention.bytes";
  if (maxAge >= 0 && now - latestTimeOf(oldest) > maxAge) return "retention.ms";
  return undefined;
}
