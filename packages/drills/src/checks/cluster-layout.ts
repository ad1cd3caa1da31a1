import { MAX_PARTITIONS as MAX_CLUSTER_PARTITIONS } from "@tidemark/controller";
import { counted } from "@tidemark/wording";
import { MAX_PARTITIONS } from "../language/schema.ts";
import { inlineYaml } from "../language/step.ts";
import { DrillMistake, type Path } from "./drill-mistake.ts";

/** The brokers and partitions that a drill's cluster will have at the step that is being checked. */
export class DrillLayout {
  readonly brokerIds: number[];
  private readonly partitionCounts = new Map<string, number>();

  constructor(brokers: number) {
    this.brokerIds = Array.from({ length: brokers }, (_, index) => index + 1);
  }

  get topics(): string[] {
    return [...this.partitionCounts.keys()];
  }

  /** Checks the cluster's limit too. The controller would refuse a topic only after it had created all earlier ones. */
  setPartitionCount(topic: string, count: number, path: Path): void {
    const total = [...this.partitionCounts.set(topic, count).values()].reduce((sum, one) => sum + one);
    if (total <= MAX_CLUSTER_PARTITIONS) return;
    const limit = `A cluster holds at most ${MAX_CLUSTER_PARTITIONS} partitions`;
    throw new DrillMistake(path, `${limit}, and this makes ${total}. Ask for fewer.`);
  }

  addPartitions(topic: string, added: number, path: Path): void {
    if (!this.partitionCounts.has(topic)) return;
    const count = this.partitionCounts.get(topic)! + added;
    if (count > MAX_PARTITIONS) throw new DrillMistake(path, `A topic has at most ${MAX_PARTITIONS} partitions.`);
    this.setPartitionCount(topic, count, path);
  }

  checkReplicas(replicas: readonly number[], path: Path): void {
    for (const id of replicas) this.checkBroker(id, path);
    if (replicas.length > 0 && new Set(replicas).size === replicas.length) return;
    throw new DrillMistake(
      path,
      `The replicas cannot be ${inlineYaml(replicas)}. Name one or more brokers, each once.`,
    );
  }

  checkBroker(id: number, path: Path): void {
    if (this.brokerIds.includes(id)) return;
    throw new DrillMistake(
      path,
      `There is no broker ${id}. Choose from ${this.brokerIds.join(", ")}, or raise brokers.`,
    );
  }

  checkPartition(topic: string, partition: number | "all" = 0, path: Path): void {
    const count = this.partitionCounts.get(topic) ?? Infinity;
    if (partition === "all" || partition < count) return;
    throw new DrillMistake(
      path,
      `There is no partition ${partition}. The topic has ${counted(count, "partition")}, numbered from 0.`,
    );
  }
}
