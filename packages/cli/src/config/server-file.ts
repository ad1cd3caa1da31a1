// What every kind of file for --config comes down to.
import type { Properties } from "./properties-file.ts";

export interface ServerFile extends Properties {
  /** Apache Kafka itself starts from this file, so a name that Kafka passes over has no effect on the real cluster. */
  readonly isKafkas: boolean;
  /** By config, a sentence on why the file does not settle its value. */
  readonly doubts?: Readonly<Record<string, string>>;
  readonly notes?: readonly string[];
}

/** Every Kafka node has some of these, and no client has any. */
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
