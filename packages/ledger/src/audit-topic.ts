// The way into the ledger. It compares what a writer was told with what the replicas have stored, and then gives each
// record that was lost, duplicated, reordered, skipped or read twice its cause.
import { compareWithLogs, type PartitionCopies } from "./compare-with-logs.ts";
import type { LossCause } from "./loss-causes.ts";
import { describeResurrection, OVERTOOK, type DuplicateCause, type ResurrectionCause } from "./describe-cause.ts";
import type { TopicEvidence } from "./evidence.ts";
import { Explainer } from "./explainer.ts";
import type { RepeatCause, SkipCause } from "./groups/group-causes.ts";
import { toRuns, type ExplainedRecord, type ExplainedRun } from "./runs.ts";
import { copiesIn, resurrectedKeys, type RecordCopy, type SurvivingLog } from "./surviving-log.ts";
import type { AuditedWriter, WriterStats } from "./audited-writer.ts";

/** No more lost records than this are listed one by one. `lostRuns` covers them all. */
const MAX_LISTED = 100_000;

/** docs/verdicts.md says what each field counts. */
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
  /** `torn`, `abortedRead` and `hanging` are present only if the drill has transactions. */
  readonly torn?: number;
  readonly abortedRead?: number;
  readonly hanging?: number;
  /** `readTwice`, `skipped`, `revoked` and `stoppedMs` are present only if a consumer group took part. */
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
  /** There is one run for each deleted key that has come back. The run's `value` is that key. */
  readonly resurrectedRuns: readonly ExplainedRun<ResurrectionCause>[];
}

/** A partition's copies in every life of its topic: first the copies in deleted topics, and then those in `now`. */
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

/** Counts what became of one writer's records in one topic, and finds the cause of each harm. */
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
  // Lost records that never got an offset share a run if no other record was sent to their partition between them.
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
