// A cluster of real processes, and the few questions that these tests ask of it.
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect } from "vitest";
import { Connection } from "@tidemark/client";
import { ProcessCluster } from "@tidemark/cluster/node";
import type { ClusterEvent, Settings } from "@tidemark/metadata";
import { CreateTopics, FindCoordinator, OffsetFetch, offsetFileName, splitBatches } from "@tidemark/protocol";
import type { Api, Encodable, Fields } from "@tidemark/protocol";
import { killPrograms } from "../../support/programs.ts";

export class InteropCluster {
  readonly events: ClusterEvent[] = [];
  readonly servers: string;

  static async start(brokers: number, settings: Settings = {}): Promise<InteropCluster> {
    return new InteropCluster(await ProcessCluster.start({ brokers, settings, bundleDir: resolve("dist") }));
  }

  private constructor(readonly nodes: ProcessCluster) {
    this.servers = nodes.bootstrapServers;
    nodes.onEvent((event) => this.events.push(event));
  }

  address(broker: number) {
    const [host, port] = this.servers.split(",")[broker - 1].split(":");
    return { host, port: Number(port) };
  }

  async ask<Req extends Fields, Res extends Fields>(api: Api<Req, Res>, request: Encodable<Req>, broker?: number) {
    const address = this.address(broker ?? this.nodes.brokerIds.find((id) => this.nodes.state(id) === "up")!);
    const connection = await Connection.open(this.nodes.env, address, { clientId: "interop", timeoutMs: 30_000 });
    return connection.request(api, request, 30_000).finally(() => connection.close());
  }

  /** `replicas` has a list of brokers for each partition. */
  async createTopic(name: string, replicas: number[][], settings: Settings = {}): Promise<void> {
    const assignments = replicas.map((ids, index) => ({ index, replicas: ids }));
    const configs = Object.entries(settings).map(([name, value]) => ({ name, value }));
    const { topics } = await this.ask(CreateTopics, { topics: [{ name, assignments, configs }], timeoutMs: 20_000 });
    expect(topics).toMatchObject([{ errorCode: 0 }]);
  }

  async partition(topic: string, index = 0) {
    return (await this.nodes.metadata())?.partition(topic, index);
  }

  async untilFullyReplicated(): Promise<void> {
    const short = async () =>
      (await this.nodes.metadata())?.partitions().filter(({ isr, replicas }) => isr.length < replicas.length);
    await expect.poll(short).toEqual([]);
  }

  async coordinatorOf(group: string): Promise<number> {
    return (await this.ask(FindCoordinator, { key: group })).nodeId;
  }

  /** A group name that `broker` coordinates. */
  async groupOn(broker: number, prefix: string): Promise<string> {
    for (let suffix = 0; suffix < 100; suffix++) {
      if ((await this.coordinatorOf(`${prefix}-${suffix}`)) === broker) return `${prefix}-${suffix}`;
    }
    throw new Error(`Broker ${broker} coordinates no group.`);
  }

  async committed(groupId: string, name: string, partition = 0): Promise<number> {
    const request = { groupId, topics: [{ name, partitions: [partition] }] };
    return (await this.ask(OffsetFetch, request, await this.coordinatorOf(groupId))).topics[0].partitions[0].offset;
  }

  firstSegment(broker: number, partition: string): string {
    return join(this.nodes.dataFolder(broker).dir, partition, offsetFileName(0, ".log"));
  }

  batches(broker: number, partition: string): Buffer[] {
    return splitBatches(readFileSync(this.firstSegment(broker, partition)));
  }

  async close(): Promise<void> {
    await killPrograms();
    await this.nodes.close();
  }
}

export const numbered = (prefix: string, count: number): string[] =>
  Array.from({ length: count }, (_, index) => `${prefix}${index}`);
