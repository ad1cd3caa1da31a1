import type { CoordinatedGroup } from "@tidemark/metadata";
import { OFFSETS_TOPIC, partitionName, type GroupProtocol, type TopicPartition } from "@tidemark/protocol";
import type { Cluster } from "../cluster.ts";
import type { PartitionSurvey } from "./survey.ts";

export interface GroupSurvey extends CoordinatedGroup {
  /** The partition of __consumer_offsets that stores the group. */
  readonly home: number;
  /** The topics in which the group has a commit, and the topics that its members read. */
  readonly topics: readonly string[];
}

export interface GroupOffset extends TopicPartition {
  readonly group: string;
  readonly protocol: GroupProtocol;
  /** This is null if the group has never committed in the partition. */
  readonly committedOffset: number | null;
  /** How many records below the high watermark lie past the commit. It is null while the leader does not answer. */
  readonly lag: number | null;
}

/**
 * Asks each coordinator for its groups. `unheard` lists the partitions of __consumer_offsets for which no leader
 * answered. The groups in those partitions are missing from the result.
 */
export async function surveyGroups(
  cluster: Cluster,
  partitions: readonly PartitionSurvey[],
): Promise<{ groups: GroupSurvey[]; unheard: number[] }> {
  const homes = partitions.filter(({ topic }) => topic === OFFSETS_TOPIC);
  const coordinators = [...new Set(homes.flatMap(({ leader }) => leader ?? []))];
  const answers = await Promise.all(coordinators.map((broker) => cluster.groups(broker)));
  const [groups, unheard]: [GroupSurvey[], number[]] = [[], []];
  for (const { partition: home, leader } of homes) {
    const view = answers[coordinators.indexOf(leader!)]?.find(({ partition }) => partition === home);
    if (view === undefined) unheard.push(home);
    for (const group of view?.groups ?? []) {
      const used = [...group.commits, ...group.members.flatMap(({ assignment }) => assignment)];
      groups.push({ ...group, home, topics: [...new Set(used.map(({ topic }) => topic))] });
    }
  }
  return { groups: groups.sort((a, b) => (a.id < b.id ? -1 : 1)), unheard };
}

/** Returns a row for every partition of each group's topics. Without a commit, every record in the partition is lag. */
export function groupOffsets(groups: readonly GroupSurvey[], partitions: readonly PartitionSurvey[]): GroupOffset[] {
  return groups.flatMap(({ id: group, protocol, topics, commits }) => {
    const offsets = new Map(commits.map((commit) => [partitionName(commit), commit.offset]));
    return partitions
      .filter(({ topic }) => topics.includes(topic))
      .map(({ topic, partition, leader, logs }) => {
        const log = logs.find(({ broker }) => broker === leader);
        const committedOffset = offsets.get(partitionName({ topic, partition })) ?? null;
        const lag = log ? Math.max(0, log.highWatermark - (committedOffset ?? log.logStartOffset)) : null;
        return { group, topic, partition, committedOffset, lag, protocol };
      });
  });
}
