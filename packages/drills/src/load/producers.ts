import { Producer, resolveProducerConfig } from "@tidemark/client";
import { drillProducerClientId, type Cluster } from "@tidemark/cluster";
import type { Acks } from "@tidemark/metadata";
import type { Drill } from "../language/schema.ts";
import { producerNames, producerSettingsOf } from "../language/settings.ts";
import { DrillTransactions } from "./drill-transactions.ts";

export interface NamedProducer {
  readonly name: string;
  /** The producer's index among the drill's producers. */
  readonly index: number;
  readonly acks: Acks;
  readonly deliveryTimeoutMs: number;
  /** Empty for a producer that is not transactional. */
  readonly transactionalId: string;
  readonly client: Producer;
}

type ErrorListener = (errorName: string, recordCount: number, producer: number) => void;

/** A drill's own producers. Each may write to any of its topics. */
export class Producers {
  readonly all: readonly NamedProducer[];
  readonly transactions: DrillTransactions;
  private readonly listeners = new Map<string, ErrorListener>();

  constructor(cluster: Cluster, drill: Drill) {
    const { env, bootstrapServers } = cluster;
    this.all = producerNames(drill).map((name, index) => {
      const settings = producerSettingsOf(drill, name);
      const {
        acks,
        "delivery.timeout.ms": deliveryTimeoutMs,
        "transactional.id": transactionalId,
      } = resolveProducerConfig(settings);
      const client = new Producer(env, {
        ...settings,
        "client.id": drillProducerClientId(name),
        bootstrapServers,
        onAttemptError: (error, count, topic) => this.listeners.get(topic)?.(error, count, index),
      });
      return { name, index, acks, deliveryTimeoutMs, transactionalId, client };
    });
    this.transactions = new DrillTransactions(cluster, this.all);
  }

  /** Finds a producer by its name. Without a name, it returns the first. */
  named(name?: string): NamedProducer {
    return name === undefined ? this.all[0]! : this.all.find((producer) => producer.name === name)!;
  }

  onAttemptError(topic: string, listener: ErrorListener): void {
    this.listeners.set(topic, listener);
  }

  /** Closes the producers at once, which fails the records that still wait for an answer. */
  async close(): Promise<void> {
    await Promise.all(this.all.map(({ client }) => client.close({ force: true })));
  }
}
