import type { Admin, PartitionOffset } from "@tidemark/client";
import { OFFSETS_TOPIC, partitionName } from "@tidemark/protocol";
import type { GroupLag } from "./model.ts";
import { highWatermarkOf, type Moment } from "./moment.ts";

const INTERVAL_MS = 1000;
const MAX_GROUPS = 50;

/** However a question fails, even as `up` closes, it must not stop the cluster. */
const noAnswer = (): undefined => undefined;

/** What each consumer group has committed. While its coordinator is away, the last answer stands. */
export class GroupOffsets {
  private committed = new Map<string, readonly PartitionOffset[]>();
  private dueAt = 0;

  constructor(private readonly admin: Admin) {}

  async refresh({ time, partitions }: Moment): Promise<void> {
    if (time < this.dueAt || !partitions.has(`${OFFSETS_TOPIC}-0`)) return;
    this.dueAt = Infinity;
    const listed = (await this.admin.listGroups().catch(noAnswer))?.map(({ groupId }) => groupId);
    const answers = (listed ?? [...this.committed.keys()]).slice(0, MAX_GROUPS).map(async (group) => {
      const offsets = await this.admin.groupOffsets(group).catch(noAnswer);
      return [group, offsets ?? this.committed.get(group) ?? []] as const;
    });
    this.committed = new Map(await Promise.all(answers));
    this.dueAt = time + INTERVAL_MS;
  }

  /** For each group and topic, the committed records that lie past the group's offsets. */
  lag({ partitions }: Moment): GroupLag[] {
    return [...this.committed].flatMap(([group, offsets]) => {
      const lags = new Map<string, number>();
      for (const one of offsets) {
        const partition = partitions.get(partitionName(one));
        if (partition)
          lags.set(one.topic, (lags.get(one.topic) ?? 0) + Math.max(0, highWatermarkOf(partition) - one.offset));
      }
      return [...lags].map(([topic, lag]) => ({ group, topic, lag }));
    });
  }
}
