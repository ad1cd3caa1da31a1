import { isWithin } from "@tidemark/cluster";
import { decodeGroupRecord, OFFSETS_TOPIC } from "@tidemark/protocol";
import type { Condition } from "../language/schema.ts";
import { CommittedLog } from "./committed-log.ts";
import type { DrillWatch } from "./drill-watch.ts";
import type { TopicUnderTest } from "./topic-under-test.ts";

export interface Commit {
  readonly group: string;
  readonly topic: string;
  readonly partition: number;
  /** The next to be read. */
  readonly offset: number;
  readonly time: number;
}

/**
 * Every commit that has taken effect. They are read from __consumer_offsets as any committed records are, so it makes
 * no difference which requests put them there.
 */
export class Commits {
  private readonly log: CommittedLog<{ commit: Commit }>;

  constructor(watch: DrillWatch) {
    this.log = new CommittedLog(watch, OFFSETS_TOPIC, ({ key, value }) => {
      const record = key && decodeGroupRecord(key, value);
      if (record?.kind !== "offset" || record.value === null) return [];
      const { groupId: group, topic, partition } = record;
      return [{ commit: { group, topic, partition, offset: record.value.offset, time: record.value.commitTimestamp } }];
    });
  }

  catchUp(): Promise<void> {
    return this.log.catchUp();
  }

  /** The oldest first, within each group. */
  in(topic: string): Commit[] {
    return this.log.entries.map(({ commit }) => commit).filter((commit) => commit.topic === topic);
  }

  /** The last commit of each partition that has one. */
  offsets(group: string | undefined, topic: string): Map<number, number> {
    const own = this.in(topic).filter((commit) => commit.group === group);
    return new Map(own.map(({ partition, offset }) => [partition, offset]));
  }

  /** Tests `lag` and `committed`: in the partitions named, or else added up over all. */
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
        behind += range ? Math.max(0, range.end - Math.max(offset, range.logStartOffset)) : 0;
      }
      if (done < committed) return `the group has committed ${done} records of ${where}`;
      if (lag !== undefined && !isWithin(lag, behind)) return `the group's lag in ${where} is ${behind}`;
    }
    return undefined;
  }
}
