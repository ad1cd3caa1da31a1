import {
  DRILL_MEMBER_PREFIX,
  groupOffsets,
  surveyGroups,
  type Cluster,
  type GroupSurvey,
  type PartitionSurvey,
} from "@tidemark/cluster";
import type { MemberView } from "@tidemark/metadata";
import { OFFSETS_TOPIC, partitionName } from "@tidemark/protocol";
import type { GroupLag, GroupView } from "../model.ts";
import type { Moment } from "./moment.ts";

const MAX_GROUPS = 50;

/**
 * Names a member by its client id. An app's instances share one, so they are named by the start of their member id,
 * which the timeline shows in full.
 */
function nameOf({ clientId, memberId }: MemberView, members: readonly MemberView[]): string {
  const isShared = members.filter((other) => other.clientId === clientId).length > 1;
  return (isShared ? memberId.slice(0, clientId.length + 5) : clientId).replace(DRILL_MEMBER_PREFIX, "");
}

/** The consumer groups, as their coordinators last described them. */
export class GroupWatch {
  private groups: readonly GroupSurvey[] = [];

  constructor(private readonly cluster: Cluster) {}

  async survey(partitions: readonly PartitionSurvey[]): Promise<Pick<Moment, "groups" | "lags">> {
    const { groups, unheard } = await surveyGroups(this.cluster, partitions);
    const kept = this.groups.filter(({ home }) => unheard.includes(home));
    this.groups = [...groups, ...kept].sort((a, b) => (a.id < b.id ? -1 : 1)).slice(0, MAX_GROUPS);
    return { groups: this.views(partitions), lags: this.lags(partitions) };
  }

  private views(partitions: readonly PartitionSurvey[]): GroupView[] {
    const homes = partitions.filter(({ topic }) => topic === OFFSETS_TOPIC);
    return this.groups.map(({ id, protocol, topics, home, members, commits }) => ({
      id,
      protocol,
      topics,
      coordinator: homes.find(({ partition }) => partition === home)?.leader ?? null,
      members: members.map((member) => ({
        name: nameOf(member, members),
        partitions: member.assignment.map(partitionName),
      })),
      commits: Object.fromEntries(commits.map((commit) => [partitionName(commit), commit.offset])),
    }));
  }

  /** Adds up each group's lag in each topic. */
  private lags(partitions: readonly PartitionSurvey[]): GroupLag[] {
    const rows = new Map<string, GroupLag>();
    for (const { group, protocol, topic, lag } of groupOffsets(this.groups, partitions)) {
      const key = `${topic}/${group}`;
      const sum = rows.has(key) ? rows.get(key)!.lag : 0;
      rows.set(key, { group, protocol, topic, lag: sum === null || lag === null ? null : sum + lag });
    }
    return [...rows.values()].slice(0, MAX_GROUPS);
  }
}
