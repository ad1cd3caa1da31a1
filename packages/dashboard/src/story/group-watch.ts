import { GroupLagReader, type Cluster, type GroupCommits, type PartitionSurvey } from "@tidemark/cluster";
import { DRILL_MEMBER_PREFIX } from "@tidemark/metadata";
import { OFFSETS_TOPIC, offsetsPartitionOf, partitionName } from "@tidemark/protocol";
import { sleep } from "@tidemark/runtime";
import type { GroupView } from "../model.ts";

/** A coordinator that has just died must not hold the drill up. */
const PATIENCE_MS = 150;

type Member = GroupCommits["members"][number];

/** An app's instances share a client id. They get the start of their member id, which the timeline has in full. */
function nameOf({ clientId, memberId }: Member, members: readonly Member[]): string {
  const isShared = members.filter((other) => other.clientId === clientId).length > 1;
  return (isShared ? memberId.slice(0, clientId.length + 5) : clientId).replace(DRILL_MEMBER_PREFIX, "");
}

/** The consumer groups of a drill, as their coordinators last described them. */
export class GroupWatch {
  private readonly reader: GroupLagReader;
  private partitions: readonly PartitionSurvey[] = [];
  private asking: Promise<unknown> | undefined;

  constructor(private readonly cluster: Cluster) {
    this.reader = new GroupLagReader(cluster);
  }

  note(partitions: readonly PartitionSurvey[]): void {
    this.partitions = partitions;
    this.ask();
  }

  /** Waits briefly for answers to questions that were asked after this call. */
  async catchUp(): Promise<void> {
    if (!this.partitions.some(({ topic }) => topic === OFFSETS_TOPIC)) return;
    const fresh = Promise.resolve(this.asking).then(() => (this.ask(), this.asking));
    await Promise.race([fresh, sleep(this.cluster.env.clock, PATIENCE_MS)]);
  }

  views(): GroupView[] {
    const coordinated = this.partitions.filter(({ topic }) => topic === OFFSETS_TOPIC);
    return this.reader.groups.map(({ group, protocol, topics, members, commits }) => {
      const home = offsetsPartitionOf(group, coordinated.length);
      return {
        id: group,
        protocol,
        topics: [...topics],
        coordinator: coordinated.find(({ partition }) => partition === home)?.leader ?? null,
        members: members.map((member) => ({
          name: nameOf(member, members),
          partitions: member.assignment.map(partitionName),
        })),
        commits: Object.fromEntries([...commits].map(([name, { offset }]) => [name, offset])),
      };
    });
  }

  async close(): Promise<void> {
    await this.reader.close();
  }

  private ask(): void {
    // However a question fails, the last answers stand and the drill goes on.
    this.asking ??= Promise.allSettled([this.reader.refresh(this.partitions)]).then(() => (this.asking = undefined));
  }
}
