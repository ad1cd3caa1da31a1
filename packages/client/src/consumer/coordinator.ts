import type { ConsumerConfig } from "@tidemark/metadata";
import { groupByTopic, OffsetCommit, OffsetFetch } from "@tidemark/protocol";
import type { RequestInit, TopicPartition } from "@tidemark/protocol";
import type { Environment } from "@tidemark/runtime";
import { byPartition } from "../answers.ts";
import type { Brokers } from "../brokers.ts";
import { CoordinatorLink } from "../coordinator-link.ts";
import { check } from "../errors.ts";

export interface Commit extends TopicPartition {
  /** The next offset to read. */
  readonly offset: number;
  readonly leaderEpoch?: number;
}

/**
 * The member and the generation that a commit comes from. A consumer that chose its own partitions has `NO_GENERATION`.
 */
export interface Generation {
  readonly generationId: number;
  readonly memberId: string;
}

export const NO_GENERATION: Generation = { generationId: -1, memberId: "" };

/**
 * Names the member for which a producer commits offsets, so that the coordinator can refuse a member that has been
 * replaced.
 */
export interface GroupMetadata extends Partial<Generation> {
  readonly groupId: string;
}

export function toTopics(commits: readonly Commit[]): RequestInit<typeof OffsetCommit>["topics"] {
  return groupByTopic(commits, ({ partition, offset, leaderEpoch }) => ({ index: partition, offset, leaderEpoch }));
}

/** A consumer's requests to its group's coordinator. */
export class Coordinator extends CoordinatorLink {
  readonly groupId: string;

  constructor(env: Environment, config: ConsumerConfig, brokers: Brokers) {
    super(env, config, brokers, "group", config["group.id"]);
    this.groupId = config["group.id"];
  }

  commit(generation: Generation, commits: readonly Commit[]): Promise<void> {
    const { groupId } = this;
    const topics = toTopics(commits);
    return this.call(OffsetCommit, { groupId, ...generation, topics }, (response) => {
      for (const answer of byPartition(response)) check(answer, `commit the offsets of group ${groupId}`);
    });
  }

  /** Reads the group's committed offsets. A partition that has no commit is left out. */
  committed(partitions: readonly TopicPartition[]): Promise<Commit[]> {
    const { groupId } = this;
    // An open transaction may be about to move a committed offset. With requireStable, the coordinator refuses to
    // answer until that transaction has ended.
    const request = { groupId, topics: groupByTopic(partitions, (one) => one.partition), requireStable: true };
    return this.call(OffsetFetch, request, (response) => {
      const answers = byPartition(response);
      for (const answer of [response, ...answers]) check(answer, `read the offsets of group ${groupId}`);
      return answers.filter(({ offset }) => offset >= 0);
    });
  }
}
