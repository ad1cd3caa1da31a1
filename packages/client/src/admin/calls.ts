import type { adminConfigs, Resolved } from "@tidemark/metadata";
import { ErrorCode, partitionName } from "@tidemark/protocol";
import type { Api, Decoded, Encodable, Fields, Metadata, Response } from "@tidemark/protocol";
import { formatAddress, type Address, type Environment } from "@tidemark/runtime";
import { Brokers } from "../brokers.ts";
import { ConnectionPool } from "../connection-pool.ts";
import { ConnectionError } from "../connection.ts";
import { check, hasCode, KafkaError } from "../errors.ts";

export type Send = <Req extends Fields, Res extends Fields>(
  api: Api<Req, Res>,
  request: Encodable<Req>,
) => Promise<Decoded<Res>>;
type ClusterMetadata = Response<typeof Metadata>;
type Partitions = ClusterMetadata["topics"][number]["partitions"];

/** Takes each admin call to the broker that can serve it, and retries it until `default.api.timeout.ms`. */
export class AdminCalls {
  private readonly brokers: Brokers;
  private readonly pool: ConnectionPool;
  private readonly timeoutMs: number;

  constructor(
    env: Environment,
    bootstrapServers: string,
    private readonly config: Resolved<typeof adminConfigs>,
  ) {
    this.timeoutMs = Math.max(1, Math.min(config["request.timeout.ms"], config["default.api.timeout.ms"]));
    this.brokers = new Brokers(env, bootstrapServers, { ...config, "request.timeout.ms": this.timeoutMs });
    this.pool = new ConnectionPool(env, config, this.brokers.versions);
  }

  /** Reads the cluster's metadata. If a named topic does not exist, it fails without a retry. */
  async metadata(topics?: readonly string[]): Promise<ClusterMetadata> {
    const metadata = await this.retry(() => this.brokers.metadata(topics));
    for (const topic of metadata.topics) {
      if (topic.errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION) {
        const message = `Topic ${topic.name} does not exist. "tidemark topics --list" shows those that do.`;
        throw new KafkaError("UNKNOWN_TOPIC_OR_PARTITION", message);
      }
      check(topic, `describe topic ${topic.name}`);
    }
    return metadata;
  }

  /** Returns an empty list for a topic that does not exist. */
  partitionsOf(name: string): Promise<Partitions> {
    return this.retry(async () => (await this.brokers.metadata([name])).topics[0]?.partitions ?? []);
  }

  /**
   * Waits until a topic's metadata shows a change. Brokers hear of a change a moment after the controller has made it.
   */
  untilTopic(name: string, shows: (partitions: Partitions) => boolean): Promise<void> {
    return this.retry(async () => {
      if (shows((await this.brokers.metadata([name])).topics[0]?.partitions ?? [])) return;
      throw new KafkaError("LEADER_NOT_AVAILABLE", `The brokers do not show the change to ${name} yet.`);
    });
  }

  /**
   * Sends a change to the broker that the metadata names as the controller. Only a cluster with ZooKeeper needs that,
   * since its other brokers refuse changes.
   */
  controller<T>(call: (send: Send, timeoutMs: number) => Promise<T>): Promise<T> {
    return this.retry(async () => {
      const { brokers, controllerId } = await this.brokers.metadata([]);
      const address = brokers.find(({ id }) => id === controllerId) ?? this.brokers.current;
      return call(this.sendTo(address), this.brokerTimeoutMs);
    });
  }

  /**
   * Makes a change that cannot be made twice, such as creating a topic. An attempt that got no answer may have worked,
   * so a retry that is refused with the error `doneAlready` counts as a success.
   */
  once(doneAlready: string | undefined, call: (send: Send, timeoutMs: number) => Promise<void>): Promise<void> {
    let attempts = 0;
    return this.controller(async (send, timeoutMs) => {
      const isRetry = attempts++ > 0;
      await call(send, timeoutMs).catch((error: unknown) => {
        if (!(isRetry && doneAlready && hasCode(error, doneAlready))) throw error;
      });
    });
  }

  broker<T>(id: number | undefined, call: (send: Send) => Promise<T>): Promise<T> {
    return this.retry(async () => {
      const { brokers } = await this.brokers.metadata([]);
      const address = id === undefined ? this.brokers.current : brokers.find((broker) => broker.id === id);
      if (address) return call(this.sendTo(address));
      throw new KafkaError("BROKER_NOT_AVAILABLE", `Broker ${id} is not among the live brokers.`);
    });
  }

  everyBroker<T>(call: (send: Send) => Promise<T>): Promise<T[]> {
    return this.retry(async () => {
      const { brokers } = await this.brokers.metadata([]);
      return Promise.all(brokers.map((broker) => call(this.sendTo(broker))));
    });
  }

  /** Calls each leader with the partitions that it leads. */
  async leaders<T>(
    topic: string,
    only: readonly number[] | undefined,
    call: (send: Send, partitions: Partitions, timeoutMs: number) => Promise<T>,
  ): Promise<T[]> {
    await this.metadata([topic]);
    return this.retry(async () => {
      const { brokers, topics } = await this.brokers.metadata([topic]);
      check(topics[0]!, `find the leaders of ${topic}`);
      const partitions = topics[0]!.partitions.filter(({ index }) => only?.includes(index) ?? true);
      const offline = partitions.find(({ leader }) => !brokers.some(({ id }) => id === leader));
      if (offline) {
        throw new KafkaError(
          "LEADER_NOT_AVAILABLE",
          `${partitionName({ topic, partition: offline.index })} has no leader.`,
        );
      }
      const calls = brokers.flatMap((broker) => {
        const led = partitions.filter(({ leader }) => leader === broker.id);
        return led.length > 0 ? [call(this.sendTo(broker), led, this.brokerTimeoutMs)] : [];
      });
      return Promise.all(calls);
    });
  }

  coordinator<T>(groupId: string, call: (send: Send) => Promise<T>): Promise<T> {
    return this.retry(async () => call(this.sendTo(await this.brokers.findCoordinator(groupId))));
  }

  close(): void {
    this.brokers.close();
    this.pool.close();
  }

  /** The broker is told to give up a little before the client would, so that the broker's reason still arrives. */
  private get brokerTimeoutMs(): number {
    return Math.ceil(0.9 * this.timeoutMs);
  }

  private sendTo({ host, port }: Address): Send {
    return async (api, request) => (await this.pool.get({ host, port })).request(api, request, this.timeoutMs);
  }

  private retry<T>(attempt: () => Promise<T>): Promise<T> {
    return this.brokers.retry(this.config["default.api.timeout.ms"], () =>
      attempt().catch((error: unknown) => {
        // Before any broker has answered, the address is more likely wrong than the cluster in trouble.
        if (this.brokers.reached || this.brokers.closed) throw error;
        if (!(error instanceof ConnectionError) || error.reason === "timed-out") throw error;
        const servers = this.brokers.bootstrap.map(formatAddress).join(", ");
        const message = `No broker answers at ${servers}. Check the address, and that the cluster runs. ${error.message}.`;
        throw new KafkaError("BROKER_NOT_AVAILABLE", message, { cause: error });
      }),
    );
  }
}
