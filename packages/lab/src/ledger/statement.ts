import type { ClusterEvent } from "@tidemark/protocol";
import type { Findings } from "./audit.ts";
import { Causes } from "./causes.ts";
import type { Place } from "./ledger.ts";
import type { Writer, WriterStats } from "./writer.ts";

/** Past this, records appear only in their runs. */
const MAX_LISTED = 100_000;

export interface LedgerCounts extends WriterStats {
  /** acked + refused + unknown. */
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
  /** Acknowledged, and since deleted by retention. */
  readonly expired: number;
  /** These two are there if a consumer group took part. */
  readonly readTwice?: number;
  readonly skipped?: number;
}

export interface ExplainedRecord extends Place {
  readonly value: string;
  readonly why: string;
}

/** Records of one partition, at consecutive offsets, with one cause. `offset` and `value` are those of the first. */
export interface ExplainedRun extends ExplainedRecord {
  readonly count: number;
  readonly lastValue: string;
}

export interface Statement {
  readonly ledger: LedgerCounts;
  readonly lost: readonly ExplainedRecord[];
  readonly lostRuns: readonly ExplainedRun[];
  readonly duplicatedRuns: readonly ExplainedRun[];
}

export interface Evidence {
  readonly topic: string;
  readonly partitions: number;
  readonly elrEnabled: boolean;
  readonly events: readonly ClusterEvent[];
  readonly diverged: number;
}

function toRuns(records: readonly ExplainedRecord[]): ExplainedRun[] {
  const runs: (ExplainedRecord & { count: number; lastValue: string })[] = [];
  const open = new Map<number | null, (typeof runs)[number]>();
  for (const record of records) {
    const run = open.get(record.partition);
    if (run?.why === record.why && record.offset === (run.offset === null ? null : run.offset + run.count)) {
      run.count++;
      run.lastValue = record.value;
    } else {
      runs.push({ ...record, count: 1, lastValue: record.value });
      open.set(record.partition, runs.at(-1)!);
    }
  }
  return runs;
}

/** Puts an audit's findings into numbers and sentences. */
export function writeStatement(writer: Writer, findings: Findings, evidence: Evidence): Statement {
  const { ledger } = writer;
  const stats = writer.stats();
  const causes = new Map<number | null, Causes>();
  const causesIn = (partition: number | null): Causes => {
    const { events, topic, elrEnabled } = evidence;
    if (!causes.has(partition)) causes.set(partition, new Causes(events, topic, partition, writer.config, elrEnabled));
    return causes.get(partition)!;
  };
  // Many records share a cause, and should share its string too.
  const sentences = new Map<string, string>();
  const shared = (why: string): string => sentences.get(why) ?? (sentences.set(why, why), why);

  const lost = findings.lost.map((id) => {
    const { partition: known, offset } = ledger.place(id);
    const partition = known ?? (evidence.partitions === 1 ? 0 : null);
    const why = shared(causesIn(partition).ofLoss({ offset, ackedAt: ledger.answeredAt(id) }));
    return { partition, offset, value: writer.valueOf(id), why };
  });
  const duplicated = findings.duplicates.map((copy) => {
    const why = shared(causesIn(copy.partition).ofDuplicate(copy, writer.doubtBefore?.(ledger.answeredAt(copy.id))));
    return { partition: copy.partition, offset: copy.offset, value: writer.valueOf(copy.id), why };
  });
  const [acked, refused] = [ledger.count("acked"), ledger.count("refused")];
  return {
    ledger: {
      sent: ledger.size,
      acked,
      refused,
      unknown: ledger.size - acked - refused,
      lost: lost.length,
      duplicated: duplicated.length,
      reordered: findings.reordered,
      writtenUnacked: findings.writtenUnacked,
      readThenLost: findings.readThenLost,
      diverged: evidence.diverged,
      expired: findings.expired,
      ...stats,
    },
    lost: lost.slice(0, MAX_LISTED),
    lostRuns: toRuns(lost),
    duplicatedRuns: toRuns(duplicated),
  };
}
