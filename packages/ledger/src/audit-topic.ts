import { compareWithLogs, type PartitionCopies } from "./compare-with-logs.ts";
import type { LossCause } from "./loss-causes.ts";
import { describeResurrection, OVERTOOK, type DuplicateCause, type ResurrectionCause } from "./describe-cause.ts";
import type { TopicEvidence } from "./evidence.ts";
import { Explainer } from "./explainer.ts";
import type { RepeatCause, SkipCause } from "./groups/group-causes.ts";
import { toRuns, type ExplainedRecord, type ExplainedRun } from "./runs.ts";
import { copiesIn, resurrectedKeys, type RecordCopy, type SurvivingLog } from "./surviving-log.ts";
import type { AuditedWriter, WriterStats } from "./audited-writer.ts";

/** Past this, records appear only in their runs. */
const MAX_LISTED = 100_000;

/** docs/verdicts.md says what each counts. */
export interface LedgerCounts extends WriterStats {
  readonly sent: number;
  readonly acked: number;
  readonly refused: number;
  readonly unknown: number;
  readonly lost: number;
  readonly duplicated: number;
  readonly reordered: number;
  readonly writtenUnacked: number;
  readonly readThenLost: number;
  readonly diverged: number;
  readonly expired: number;
  readonly compacted: number;
  readonly resurrected: number;
  readonly unjudged: number;
  /** These three are there if the drill has transactions. */
  readonly torn?: number;
  readonly abortedRead?: number;
  readonly hanging?: number;
  /** These four are there if a consumer group took part. */
  readonly readTwice?: number;
  readonly skipped?: number;
  readonly revoked?: number;
  readonly stoppedMs?: number;
}

export interface AuditResult {
  readonly ledger: LedgerCounts;
  readonly lost: readonly ExplainedRecord<LossCause>[];
  readonly lostRuns: readonly ExplainedRun<LossCause>[];
  readonly duplicatedRuns: readonly ExplainedRun<DuplicateCause>[];
  readonly reorderedRuns: readonly ExplainedRun<typeof OVERTOOK.cause>[];
  readonly skippedRuns: readonly ExplainedRun<SkipCause>[];
  readonly readTwiceRuns: readonly ExplainedRun<RepeatCause>[];
  /** One for each key, which is its `value`. */
  readonly resurrectedRuns: readonly ExplainedRun<ResurrectionCause>[];
}

/** Puts the copies in the deleted topics of this name before inState in the topic as it is now. */
function withDeleted(
  { deleted = [] }: TopicEvidence,
  partition: number,
  surviving: SurvivingLog,
  now: Iterable<RecordCopy>,
): PartitionCopies {
  const lives = deleted.map(({ partitions }) => partitions.get(partition));
  function* copies(): Generator<RecordCopy> {
    for (const [life, past] of lives.entries()) {
      for (const copy of past ? copiesIn(past.history.batches(), past.surviving!) : []) {
        yield { ...copy, life, fate: copy.fate === "present" ? "topic-deleted" : copy.fate };
      }
    }
    yield* now;
  }
  const doubtBelow = Math.max(surviving.doubtBelow, ...lives.map((past) => past?.surviving!.doubtBelow ?? 0));
  return { ...surviving, doubtBelow, copies: lives.length > 0 ? copies() : now };
}

/** The verdict on one writer's records in one topic: the counts, and the cause of each harm. */
export function auditTopic(writer: AuditedWriter, evidence: TopicEvidence): AuditResult {
  const [{ ledger }, { group }] = [writer, evidence];
  const judged = new Map<number, PartitionCopies | undefined>();
  const resurrected: ExplainedRun<ResurrectionCause>[] = [];
  for (const [partition, { history, surviving }] of evidence.partitions) {
    const batches = history.batches();
    judged.set(partition, surviving && withDeleted(evidence, partition, surviving, copiesIn(batches, surviving)));
    for (const { key, offset, tombstoneOffset } of surviving ? resurrectedKeys(batches, surviving) : []) {
      const cause = { kind: "tombstone-missed", leader: surviving!.broker, tombstoneOffset } as const;
      resurrected.push({
        partition,
        offset,
        value: key,
        lastValue: key,
        count: 1,
        cause,
        why: describeResurrection(cause),
      });
    }
  }
  const { lost, duplicates, overtakers, skipped, ...counts } = compareWithLogs(writer, judged, group);
  const explain = new Explainer(writer, evidence);
  const losses = lost.map((one) => explain.loss(one));
  const wereSentInARow = (earlier: number, later: number): boolean => {
    const [first, last] = [lost[earlier]!.id, lost[later]!.id];
    const { partition } = ledger.position(first);
    for (let id = first + 1; id < last; id++) {
      if (partition === null || ledger.position(id).partition === partition) return false;
    }
    return true;
  };
  const repeats = (group?.repeats ?? []).toSorted((a, b) => a.second.partition - b.second.partition);
  const [acked, refused] = [ledger.count("acked"), ledger.count("refused")];
  return {
    ledger: {
      sent: ledger.size,
      acked,
      refused,
      unknown: ledger.size - acked - refused - ledger.count("pending"),
      lost: lost.length,
      duplicated: duplicates.length,
      reordered: overtakers.length,
      ...counts,
      diverged: evidence.diverged ?? 0,
      resurrected: resurrected.length,
      ...writer.stats(),
      ...(group && {
        readTwice: group.repeats.length,
        skipped: skipped.length,
        revoked: group.revoked,
        stoppedMs: group.stoppedMs,
      }),
    },
    lost: losses.slice(0, MAX_LISTED),
    lostRuns: toRuns(losses, wereSentInARow),
    duplicatedRuns: toRuns(duplicates.map((copy) => explain.duplicate(copy))),
    reorderedRuns: toRuns(overtakers.map(({ id, ...place }) => ({ ...place, ...explain.record(id), ...OVERTOOK }))),
    skippedRuns: toRuns(skipped.map((copy) => explain.skip(copy))),
    readTwiceRuns: toRuns(repeats.map((repeat) => explain.repeat(repeat))),
    resurrectedRuns: resurrected,
  };
}
