// Marks the records in a story's pictures with what the drill found: duplicated, skipped, read twice and so on.
import type { GroupRead } from "@tidemark/drills";
import { partitionName } from "@tidemark/protocol";
import type { Explanation, Picture, RecordCell, RecordMark } from "../model.ts";
import { hasRecord } from "../sampling/epochs.ts";
import type { Moment } from "../sampling/moment.ts";

const MAX_READS = 100_000;
/** A lost record has no mark: it shows as truncated or diverged. */
const MARKS: Partial<Record<Explanation["fate"], RecordMark>> = {
  duplicated: "duplicated",
  reordered: "reordered",
  skipped: "skipped",
  missed: "missed",
  "handled twice": "handled-twice",
};

const runsIn = (findings: readonly Explanation[], name: string): Explanation[] =>
  findings.filter((run) => run.partition === name && run.offset !== null && !run.isOfDeletedTopic);

/** Where a partition's first run of marked records begins. */
export const firstMarked = (findings: readonly Explanation[], name: string): number | undefined =>
  runsIn(findings, name).find(({ fate }) => fate in MARKS)?.offset ?? undefined;

export class Marks {
  /** When a group first read each record, and when it read one for the second time. */
  private readonly reads = { first: new Map<string, number>(), second: new Map<string, number>() };
  /** The id that each topic had when it was last seen. */
  private readonly topicIds = new Map<string, string>();

  /** Notes the topics' ids. Every step ends with a sample, so a new topic is seen before any of its records is read. */
  see({ partitions }: Moment): void {
    for (const { state, topicId } of partitions.values()) this.topicIds.set(state.topic, topicId);
  }

  noteRead(record: GroupRead, isRepeat: boolean, time: number): void {
    const key = `${this.topicIds.get(record.topic)}/${partitionName(record)}/${record.leaderEpoch}/${record.offset}`;
    for (const times of isRepeat ? Object.values(this.reads) : [this.reads.first]) {
      if (times.size < MAX_READS && !times.has(key)) times.set(key, time);
    }
  }

  /**
   * Marks a picture's records. `findings` name offsets in the log as it is at the `end`. An earlier picture may have
   * another record at such an offset, and that record gets no mark.
   */
  put(picture: Picture, time: number, findings: readonly Explanation[], end: Moment): Picture {
    const name = partitionName(picture);
    const surviving = end.partitions.get(name)?.committed;
    const runs = picture.topicId === this.topicIds.get(picture.topic) ? runsIn(findings, name) : [];
    const wasRead = (times: Map<string, number>, { offset, epoch }: RecordCell): boolean =>
      (times.get(`${picture.topicId}/${name}/${epoch}/${offset}`) ?? Infinity) <= time;
    const survives = ({ offset, epoch }: RecordCell): boolean =>
      surviving !== undefined && hasRecord({ ...surviving, leo: Infinity }, epoch, offset);
    const marksOf = (cell: RecordCell): RecordMark[] => [
      ...runs
        .filter((run) => cell.offset >= run.offset! && cell.offset < run.offset! + run.count && survives(cell))
        .flatMap(({ fate }) => MARKS[fate] ?? []),
      ...(wasRead(this.reads.second, cell) ? ["read-twice" as const] : []),
      ...(cell.marks?.includes("aborted") && wasRead(this.reads.first, cell) ? ["aborted-read" as const] : []),
    ];
    const mark = (record: RecordCell): RecordCell => {
      const marks = marksOf(record);
      return marks.length > 0 ? { ...record, marks: [...(record.marks ?? []), ...marks] } : record;
    };
    return { ...picture, rows: picture.rows.map((row) => ({ ...row, records: row.records.map(mark) })) };
  }
}
