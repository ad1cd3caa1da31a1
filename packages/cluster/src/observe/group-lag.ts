import { Admin, ConnectionError, KafkaError, type GroupDescription, type PartitionOffset } from "@tidemark/client";
import { LAB_CLIENT_ID } from "@tidemark/metadata";
import { OFFSETS_TOPIC, partitionName, type GroupProtocol, type TopicPartition } from "@tidemark/protocol";
import type { Cluster } from "../cluster.ts";
import type { PartitionSurvey } from "./survey.ts";

const TIMEOUT_MS = 2000;

export interface GroupOffset extends TopicPartition {
  readonly group: string;
  readonly protocol: GroupProtocol;
  /** Null where the group has never committed. */
  readonly committedOffset: number | null;
  /** Committed records that the group has yet to get through. Null while the partition's leader does not answer. */
  readonly lag: number | null;
}

export interface GroupCommits {
  readonly group: string;
  readonly protocol: GroupProtocol;
  readonly members: GroupDescription["members"];
  /** Those that it has a commit in, and those that its members read. */
  readonly topics: ReadonlySet<string>;
  readonly commits: ReadonlyMap<string, PartitionOffset>;
}

/** Where each consumer group stands. */
export class GroupLagReader {
  private readonly admin: Admin;
  /** The last answers. */
  groups: readonly GroupCommits[] = [];

  constructor({ env, bootstrapServers }: Cluster) {
    this.admin = new Admin(env, { bootstrapServers, "client.id": LAB_CLIENT_ID, "default.api.timeout.ms": TIMEOUT_MS });
  }

  /** Asks the coordinators. False if one does not answer soon, and the last answers then stand. */
  async refresh(partitions: readonly PartitionSurvey[]): Promise<boolean> {
    const coordinated = partitions.filter(({ topic }) => topic === OFFSETS_TOPIC);
    // Nobody lists the groups of an offline partition, and they would silently be missing.
    if (coordinated.some(({ leader }) => leader === null)) return false;
    try {
      // Asking for a coordinator would create the offsets topic.
      const listed = coordinated.length === 0 ? [] : await this.admin.listGroups();
      this.groups = await Promise.all(listed.map(({ groupId }) => this.read(groupId)));
      return true;
    } catch (error) {
      if (error instanceof KafkaError || error instanceof ConnectionError) return false;
      throw error;
    }
  }

  /** A row for every partition of each group's topics. Without a commit, all that the partition holds is lag. */
  offsets(partitions: readonly PartitionSurvey[]): GroupOffset[] {
    return this.groups.flatMap(({ group, protocol, topics, commits }) =>
      partitions
        .filter(({ topic }) => topics.has(topic))
        .map(({ topic, partition, leader, logs }) => {
          const log = logs.find(({ broker }) => broker === leader);
          const committedOffset = commits.get(partitionName({ topic, partition }))?.offset ?? null;
          const lag = log ? Math.max(0, log.highWatermark - (committedOffset ?? log.logStartOffset)) : null;
          return { group, topic, partition, committedOffset, lag, protocol };
        }),
    );
  }

  close(): Promise<void> {
    return this.admin.close();
  }

  private async read(group: string): Promise<GroupCommits> {
    const [commits, [description]] = await Promise.all([
      this.admin.groupOffsets(group),
      this.admin.describeGroups([group]),
    ]);
    const assigned = description!.members.flatMap(({ assignment }) => assignment);
    return {
      group,
      protocol: description!.type,
      members: description!.members,
      topics: new Set([...commits, ...assigned].map(({ topic }) => topic)),
      commits: new Map(commits.map((commit) => [partitionName(commit), commit])),
    };
  }
}
