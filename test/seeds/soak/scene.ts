import { Connection, ConnectionError, Consumer, Producer, type ConsumerOptions, type NewTopic } from "@tidemark/client";
import type { ProducerOptions } from "@tidemark/client";
import type { Api, Decoded, Encodable, Fields } from "@tidemark/protocol";
import { sleep } from "@tidemark/runtime";
import type { Dice, SimulatedCluster, World } from "@tidemark/simulator";
import { demand, InvariantError } from "./demand.ts";
import type { Referee } from "./referee.ts";

const RECOVERY_MS = 60_000;
const LOOK_MS = 250;
// These limits are so long that no write expires. A write that expires may be doubled, on Kafka too.
const PATIENT = { "delivery.timeout.ms": 1_000_000, "max.block.ms": 1_000_000, "batch.size": 500 };

/** One use of a cluster, with the promises that the cluster makes to it. */
export interface Workload {
  /** These topics are made before the faults begin, each with three replicas. */
  topics?(dice: Dice): Record<string, NewTopic>;
  /** Works until the scene is calm, and then makes its last checks. */
  run(scene: Scene): Promise<void>;
}

/** What the workloads of a trial share. */
export class Scene {
  readonly dice: Dice;
  /** True once the faults have ended, every broker serves and every ISR has filled. */
  calm = false;
  /** How many records were sent. */
  records = 0;

  constructor(
    readonly world: World,
    readonly cluster: SimulatedCluster,
    readonly referee: Referee,
  ) {
    this.dice = world.dice;
  }

  wait(lowMs: number, highMs = lowMs): Promise<void> {
    return sleep(this.world.env.clock, this.dice.anyScale(lowMs, highMs));
  }

  /** Waits until `obstacle` returns undefined. Call it after the faults: it fails if that takes a minute. */
  async eventually(obstacle: () => Promise<string | undefined> | string | undefined): Promise<void> {
    const deadline = this.world.scheduler.now + RECOVERY_MS;
    for (let seen; (seen = await obstacle()) !== undefined; await this.wait(LOOK_MS)) {
      demand(this.world.scheduler.now < deadline, () => `a minute after the faults ended, ${seen!}`);
    }
  }

  /** Makes an idempotent producer with acks=all. */
  producer(options: Omit<ProducerOptions, "bootstrapServers"> = {}): Producer {
    return new Producer(this.world.env, {
      bootstrapServers: this.cluster.bootstrapServers,
      "request.timeout.ms": this.dice.pick([500, 2000, 10_000]),
      "retry.backoff.ms": this.dice.pick([100, 300]),
      ...PATIENT,
      ...options,
    });
  }

  consumer(options: Omit<ConsumerOptions, "bootstrapServers">): Consumer {
    return new Consumer(this.world.env, {
      bootstrapServers: this.cluster.bootstrapServers,
      "auto.offset.reset": "earliest",
      "request.timeout.ms": 5000,
      "fetch.max.wait.ms": 2000,
      onTruncation: ({ topic, partition, divergedAt }) =>
        this.world.env.halt(new InvariantError(`what was read at ${topic}-${partition}@${divergedAt} is gone`)),
      ...options,
    });
  }

  /** The leader that some broker would name, which may be an old one. */
  supposedLeader(topic: string, partition: number): number {
    const asked = this.dice.pick(this.cluster.brokerIds);
    const leader = this.cluster.broker(asked)?.metadata.partition(topic, partition)?.leader ?? -1;
    return leader < 0 ? asked : leader;
  }

  /** Sends a request once, without a client's retries. Undefined means no answer, but the broker may yet act on it. */
  async ask<Req extends Fields, Res extends Fields>(
    broker: number,
    api: Api<Req, Res>,
    request: Encodable<Req>,
  ): Promise<Decoded<Res> | undefined> {
    const options = { clientId: "soak", timeoutMs: 2500 };
    try {
      const connection = await Connection.open(this.world.env, this.cluster.store.image.brokers.get(broker)!, options);
      return await connection.request(api, request, options.timeoutMs).finally(() => connection.close());
    } catch (error) {
      if (error instanceof ConnectionError) return undefined;
      throw error;
    }
  }
}
