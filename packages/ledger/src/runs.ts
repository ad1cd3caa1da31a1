import type { RecordPosition } from "./ledger.ts";

export interface ExplainedRecord<Cause = unknown> extends RecordPosition {
  readonly value: string;
  /** If the record's topic has since been deleted, this says which topic of that name it was, counting from 0. */
  readonly life?: number;
  readonly cause: Cause;
  /** The cause as a sentence. */
  readonly why: string;
}

/** Neighbouring records of one partition that have the same cause. `offset` and `value` are the first record's. */
export interface ExplainedRun<Cause = unknown> extends ExplainedRecord<Cause> {
  readonly count: number;
  readonly lastValue: string;
}

/**
 * Joins neighbouring records with the same cause into runs. Two records are neighbours if their offsets follow each
 * other. For records that never got an offset, `areNeighbours` decides, given their indexes in `records`.
 */
export function toRuns<Cause>(
  records: readonly ExplainedRecord<Cause>[],
  areNeighbours: (earlier: number, later: number) => boolean = () => false,
): ExplainedRun<Cause>[] {
  const runs: (ExplainedRecord<Cause> & { count: number; lastValue: string })[] = [];
  const open = new Map<number | null, { run: (typeof runs)[number]; lastIndex: number }>();
  for (const [index, record] of records.entries()) {
    const { run, lastIndex } = open.get(record.partition) ?? {};
    const follows =
      run?.why === record.why &&
      run.life === record.life &&
      (run.offset === null ? areNeighbours(lastIndex!, index) : record.offset === run.offset + run.count);
    if (follows) Object.assign(run, { count: run.count + 1, lastValue: record.value });
    else runs.push({ ...record, count: 1, lastValue: record.value });
    open.set(record.partition, { run: follows ? run : runs.at(-1)!, lastIndex: index });
  }
  return runs;
}
