import { groupByTopic, OffsetCommit, OffsetFetch } from "@tidemark/protocol";
import type { Api, ConsumerConfig, Decoded, Encodable, Fields, TopicPartition } from "@tidemark/protocol";
import type { Address, Environment } from "@tidemark/runtime";
import { byPartition } from "../answers.ts";
import type { Brokers } from "../brokers.ts";
import { ConnectionPool } from "../connection-pool.ts";
import { check, isTransient } from "../errors.ts";

export interface Commit extends TopicPartition {
  /** The next offset to read. */
  readonly offset: number;
  readonly leaderEpoch?: number;
}

/** Who commits. A consumer that chose its own partitions is no member. */
export interface Generation {
  readonly generationId: number;
  readonly memberId: string;
}

export const NO_GENERATION: Generation = { generationId: -1, memberId: "" };

/** The way to a group's coordinator, which is looked up again after any transient failure. */
export class Coordinator {
  readonly groupId: string;
  private address: Address | undefined;
  private readonly pool: ConnectionPool;

  constructor(
    env: Environment,
    private readonly config: ConsumerConfig,
    private readonly brokers: Brokers,
  ) {
    this.groupId = config["group.id"];
    this.pool = new ConnectionPool(env, config);
  }

  /** One attempt. `read` turns the answer into a result, or throws. */
  async call<Req extends Fields, Res extends Fields, T>(
    api: Api<Req, Res>,
    request: Encodable<Req>,
    read: (response: Decoded<Res>) => T,
    timeoutMs = this.config["request.timeout.ms"],
  ): Promise<T> {
    try {
      this.address ??= await this.brokers.findCoordinator(this.groupId);
      return read(await (await this.pool.get(this.address)).request(api, request, timeoutMs));
    } catch (error) {
      if (isTransient(error)) this.address = undefined;
      throw error;
    }
  }

  commit(generation: Generation, commits: readonly Commit[]): Promise<void> {
    const { groupId } = this;
    const topics = groupByTopic(commits, ({ partition, offset, leaderEpoch }) => ({
      index: partition,
      offset,
      leaderEpoch,
    }));
    return this.call(OffsetCommit, { groupId, ...generation, topics }, (response) => {
      for (const answer of byPartition(response)) check(answer, `commit the offsets of group ${groupId}`);
    });
  }

  /** Leaves out the partitions that have no commit. */
  committed(partitions: readonly TopicPartition[]): Promise<Commit[]> {
    const { groupId } = this;
    return this.call(OffsetFetch, { groupId, topics: groupByTopic(partitions, (one) => one.partition) }, (response) => {
      const answers = byPartition(response);
      for (const answer of [response, ...answers]) check(answer, `read the offsets of group ${groupId}`);
      return answers.filter(({ offset }) => offset >= 0);
    });
  }

  /** Fails the requests that wait, so that the next one does not queue behind them. */
  hangUp(): void {
    this.pool.hangUp();
  }

  close(): void {
    this.pool.close();
  }
}
