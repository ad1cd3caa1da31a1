import { isWithin } from "@tidemark/cluster";
import { decodeGroupRecord, OFFSETS_TOPIC } from "@tidemark/protocol";
import type { Condition } from "../language/schema.ts";
import { CommittedLog } from "../topics/committed-log.ts";
import type { DrillWatch } from "../runner/drill-watch.ts";
import type { ReadProgress } from "../topics/partition-reader.ts";
import type { TopicUnderTest } from "../topics/topic-under-test.ts";

export interface StoredCommit {
  readonly group: string;
  readonly topic: string;
  readonly partition: number;
  /** The offset of the next record that the group will read. */
  readonly offset: number;
  readonly time: number;
}

/** How many records lie past a commit. */
export const lagOf = ({ end, logStartOffset }: ReadProgress, committed = 0): number =>
  Math.max(0, end - Math.max(committed, logStartOffset));

/**
 * The offset commits of all groups. They are read from __consumer_offsets by a read_committed consumer, so a commit
 * inside a transaction appears only once that transaction has committed.
 */
export class CommittedOffsets {
  private readonly log: CommittedLog<{ commit: StoredCommit; isTombstone: boolean }>;

  constructor(watch: DrillWatch) {
    this.log = new CommittedLog(watch, OFFSETS_TOPIC, ({ key, value }) => {
      const record = key && decodeGroupRecord(key, value);
      if (record?.kind !== "offset") return [];
      const { groupId: group, topic, partition } = record;
      const { offset = 0, commitTimestamp: time = 0 } = record.value ?? {};
      return [{ commit: { group, topic, partition, offset, time }, isTombstone: record.value === null }];
    });
  }

  catchUp(): Promise<void> {
    return this.log.catchUp();
  }

  /** Every commit. Those of one group come oldest first. */
  get all(): StoredCommit[] {
    return this.log.entries.flatMap(({ commit, isTombstone }) => (isTombstone ? [] : commit));
  }

  /** One group's commits in a topic, without the repeats of an unchanged offset that some clients send on a timer. */
  of(group: string | undefined, topic: string): StoredCommit[] {
    const last = new Map<number, number>();
    return this.all.filter((commit) => {
      if (commit.group !== group || commit.topic !== topic || last.get(commit.partition) === commit.offset)
        return false;
      return last.set(commit.partition, commit.offset);
    });
  }

  /**
   * The last committed offset of each partition. A commit that has expired, or was deleted with its topic, reads as 0.
   */
  offsets(group: string | undefined, topic: string): Map<number, number> {
    const own = this.log.entries.filter(({ commit }) => commit.group === group && commit.topic === topic);
    return new Map(own.map(({ commit }) => [commit.partition, commit.offset]));
  }

  /**
   * Tests the conditions `lag` and `committed`, in the partitions that are named or else summed over all. Returns what
   * stands in the way, if anything.
   */
  async obstacle(
    group: string | undefined,
    topic: TopicUnderTest,
    { lag, committed = 0, partition: chosen }: Condition,
  ): Promise<string | undefined> {
    if (lag === undefined && committed === 0) return undefined;
    await this.catchUp();
    const ranges = await topic.catchUp();
    const offsets = this.offsets(group, topic.name);
    const all = topic.partitions.map(({ partition }) => partition);
    for (const partitions of chosen === undefined ? [all] : chosen === "all" ? all.map((one) => [one]) : [[chosen]]) {
      const where = chosen === undefined ? topic.name : `${topic.name}-${partitions[0]}`;
      let [done, behind] = [0, 0];
      for (const partition of partitions) {
        const [offset, range] = [offsets.get(partition) ?? 0, ranges[partition]];
        if (lag !== undefined && range === undefined) return `${topic.name}-${partition} cannot be read`;
        done += offset;
        behind += range ? lagOf(range, offset) : 0;
      }
      if (done < committed) return `the group has committed ${done} records of ${where}`;
      if (lag !== undefined && !isWithin(lag, behind)) return `the group's lag in ${where} is ${behind}`;
    }
    return undefined;
  }
}
