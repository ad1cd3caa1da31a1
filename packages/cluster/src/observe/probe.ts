import { Connection, ConnectionError, describeGroup, KafkaError, type GroupDescription } from "@tidemark/client";
import { OBSERVER_CLIENT_ID } from "@tidemark/metadata";
import {
  EARLIEST_TIMESTAMP,
  ErrorCode,
  CoordinatorType,
  FindCoordinator,
  LATEST_TIMESTAMP,
  ListOffsets,
} from "@tidemark/protocol";
import type { Api, Decoded, Encodable, Fields, TopicPartition } from "@tidemark/protocol";
import type { Address } from "@tidemark/runtime";
import type { Cluster } from "../cluster.ts";

const TIMEOUT_MS = 5000;

/**
 * The observer's Kafka client. It asks brokers over connections that no link fault touches. Each method returns
 * undefined if it gets no answer.
 */
export class Probe {
  private readonly connections = new Map<number, Promise<Connection>>();

  constructor(
    private readonly cluster: Cluster,
    private readonly addressOf: (broker: number) => Address | undefined,
  ) {}

  async ask<Req extends Fields, Res extends Fields>(
    broker: number,
    api: Api<Req, Res>,
    request: Encodable<Req>,
  ): Promise<Decoded<Res> | undefined> {
    const { cluster } = this;
    const address = this.addressOf(broker);
    if (address === undefined || cluster.state(broker) !== "up") return undefined;
    const kept = this.connections.get(broker);
    const opening =
      kept ?? Connection.open(cluster.env, address, { clientId: OBSERVER_CLIENT_ID, timeoutMs: TIMEOUT_MS });
    this.connections.set(broker, opening);
    try {
      return await (await opening).request(api, request, TIMEOUT_MS);
    } catch (error) {
      if (!(error instanceof ConnectionError)) throw error;
      if (this.connections.get(broker) === opening) this.connections.delete(broker);
      // A kept connection may have ended with an earlier run of the broker.
      return kept && error.reason !== "timed-out" ? this.ask(broker, api, request) : undefined;
    }
  }

  async offset(
    broker: number,
    { topic, partition }: TopicPartition,
    which: "earliest" | "latest",
  ): Promise<number | undefined> {
    const timestamp = which === "latest" ? LATEST_TIMESTAMP : EARLIEST_TIMESTAMP;
    const topics = [{ name: topic, partitions: [{ index: partition, timestamp }] }];
    const answer = (await this.ask(broker, ListOffsets, { topics }))?.topics[0]?.partitions[0];
    return answer?.errorCode === ErrorCode.NONE ? answer.offset : undefined;
  }

  async coordinator(key: string, type: keyof typeof CoordinatorType = "group"): Promise<number | undefined> {
    for (const broker of this.cluster.brokerIds) {
      const answer = await this.ask(broker, FindCoordinator, { key, keyType: CoordinatorType[type] });
      if (answer?.errorCode === ErrorCode.NONE) return answer.nodeId;
    }
    return undefined;
  }

  /** Describes a group. It also returns undefined if the broker is not the group's coordinator. */
  async group(coordinator: number | undefined, groupId: string): Promise<GroupDescription | undefined> {
    try {
      return await describeGroup(async (api, request) => {
        const answer = await this.ask(coordinator ?? -1, api, request);
        if (answer) return answer;
        throw new KafkaError("COORDINATOR_NOT_AVAILABLE", "The coordinator does not answer.");
      }, groupId);
    } catch (error) {
      if (error instanceof KafkaError) return undefined;
      throw error;
    }
  }

  async close(): Promise<void> {
    for (const opened of await Promise.allSettled(this.connections.values())) {
      if (opened.status === "fulfilled") opened.value.close();
    }
  }
}
