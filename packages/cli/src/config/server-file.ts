// The form into which every kind of file for --config is read: properties, Compose and Strimzi.
import type { Properties } from "./properties-file.ts";

export interface ServerFile extends Properties {
  /**
   * Whether Apache Kafka itself starts from this file. If so, a name that Kafka ignores has no effect on the real
   * cluster, and tidemark ignores it too.
   */
  readonly isReadByKafka: boolean;
  /** For each config whose value the file leaves open, a sentence that says why. */
  readonly doubts?: Readonly<Record<string, string>>;
  readonly notes?: readonly string[];
}

/** Every Kafka node's file has some of these configs, and no client's file has any. */
export const NODE_CONFIGS = [
  "advertised.host.name",
  "advertised.listeners",
  "broker.id",
  "controller.quorum.voters",
  "listeners",
  "log.dir",
  "log.dirs",
  "node.id",
  "process.roles",
  "zookeeper.connect",
];
