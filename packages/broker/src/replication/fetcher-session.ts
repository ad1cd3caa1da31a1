import type { BrokerConfig } from "@tidemark/metadata";
import { groupByTopic, type Fetch, type RequestInit, type TopicPartition } from "@tidemark/protocol";
import type { Follower } from "./follower.ts";

/** A partition that a `ReplicaFetcher` copies, for the length of one leader epoch. */
export interface FetchedPartition extends TopicPartition {
  /**
   * The topic's id. Fetches go by the id, so that no follower copies a deleted topic into a new one of the same name.
   */
  readonly topic: string;
  readonly follower: Follower;
  /**
   * Whether the leader's session holds this partition. If not, an answer under its name was meant for an earlier epoch.
   */
  inSession: boolean;
  /** How many fetches in a row have failed. */
  failures: number;
  /** The log start that the leader last heard of. */
  reportedStart: number;
}

export function fetchedPartition(follower: Follower): FetchedPartition {
  const { topicId: topic, id } = follower.partition;
  return { topic, partition: id.partition, follower, inSession: false, failures: 0, reportedStart: -1 };
}

interface Sender {
  readonly id: number;
  readonly config: BrokerConfig;
}

/**
 * The follower's side of a `FetchSession`. The leader remembers where the follower is in each partition, so a request
 * need name only the partitions that have moved, and those that the leader is to forget.
 */
export class FetcherSession {
  private id = 0;
  private epoch = 0;
  private readonly moved = new Set<FetchedPartition>();
  private forgotten: FetchedPartition[] = [];

  /** A new connection has no session, so its first request names every partition. */
  restart(partitions: Iterable<FetchedPartition>): void {
    this.id = this.epoch = 0;
    this.forgotten = [];
    for (const partition of partitions) this.moved.add(partition);
  }

  /** The next request will give the partition's position. */
  noteMoved(partition: FetchedPartition): void {
    this.moved.add(partition);
  }

  /** The next request will take the partition out of the leader's session. */
  forget(partition: FetchedPartition): void {
    if (partition.inSession) this.forgotten.push(partition);
    partition.inSession = false;
    this.moved.delete(partition);
  }

  noteAnswered(sessionId: number): void {
    this.id = sessionId;
    this.epoch = (this.epoch % (2 ** 31 - 1)) + 1;
  }

  nextRequest({ id, config }: Sender, brokerEpoch: number, maxWaitMs: number): RequestInit<typeof Fetch> {
    const topics = groupByTopic(this.moved, (fetched) => {
      fetched.inSession = true;
      const { partition: index, follower } = fetched;
      const { fetchOffset, lastFetchedEpoch } = follower.position();
      const maxBytes = config["replica.fetch.max.bytes"];
      const logStartOffset = (fetched.reportedStart = follower.log.startOffset);
      return { index, currentLeaderEpoch: follower.epoch, fetchOffset, lastFetchedEpoch, logStartOffset, maxBytes };
    });
    this.moved.clear();
    return {
      replicaState: { replicaId: id, brokerEpoch },
      maxWaitMs,
      minBytes: 1,
      maxBytes: config["replica.fetch.response.max.bytes"],
      sessionId: this.id,
      sessionEpoch: this.epoch,
      topics: topics.map(byId),
      forgottenTopics: groupByTopic(this.forgotten.splice(0), ({ partition }) => partition).map(byId),
    };
  }
}

const byId = <P>({ name, partitions }: { name: string; partitions: P[] }): { id: string; partitions: P[] } => ({
  id: name,
  partitions,
});
