import { join } from "node:path";
import { partitionName, type TopicPartition } from "@tidemark/protocol";
import type { SimulatedCluster } from "../simulated-cluster.ts";
import { ReplicaMirror, type BatchMark } from "./replica-mirror.ts";

export class InvariantError extends Error {
  override readonly name = "InvariantError";
}

export function demand(holds: boolean, otherwise: () => string): void {
  if (!holds) throw new InvariantError(otherwise());
}

const isSame = (a: BatchMark, b: BatchMark): boolean =>
  a.endOffset === b.endOffset && a.leaderEpoch === b.leaderEpoch && a.crc === b.crc;

/** What must be true of one partition after every single step, whatever fails. */
export class Invariants {
  /** Every batch that has ever been below anyone's high watermark. */
  private readonly committed: BatchMark[] = [];
  private readonly leaders = new Map<number, number>();
  private readonly mirrors = new Map<number, ReplicaMirror>();
  private readonly name: string;

  constructor(
    private readonly cluster: SimulatedCluster,
    private readonly id: TopicPartition,
    /** True of a broker that has lost data, until the controller can know it. */
    private readonly isExcused: (broker: number) => boolean,
  ) {
    this.name = partitionName(id);
    for (const broker of cluster.brokerIds) {
      const { disk, dir } = cluster.dataFolder(broker);
      this.mirrors.set(broker, new ReplicaMirror(cluster.disk(broker), disk, join(dir, this.name)));
    }
  }

  check(): void {
    const { topic, partition } = this.id;
    for (const [broker, mirror] of this.mirrors) {
      mirror.refresh();
      const replica = this.cluster.broker(broker)?.replicas.get(topic, partition);
      if (replica?.role?.kind === "leader") this.oneLeaderPerEpoch(broker, replica.role.epoch);
      if (replica) this.agreesBelowHighWatermark(broker, mirror, replica.log.highWatermark);
    }
    const { isr, elr } = this.cluster.store.image.partition(topic, partition)!;
    for (const broker of isr) this.holdsAllCommitted(broker, "the ISR");
    for (const broker of elr) this.holdsAllCommitted(broker, "the eligible leader replicas");
  }

  private oneLeaderPerEpoch(broker: number, epoch: number): void {
    const first = this.leaders.get(epoch) ?? broker;
    demand(first === broker, () => `brokers ${first} and ${broker} have both led ${this.name} in epoch ${epoch}`);
    this.leaders.set(epoch, broker);
  }

  /** Each agrees with one growing list, so any two agree with each other, even at different times. */
  private agreesBelowHighWatermark(broker: number, mirror: ReplicaMirror, highWatermark: number): void {
    for (let batch; (batch = mirror.batches[mirror.verified]) && batch.endOffset <= highWatermark; mirror.verified++) {
      const { endOffset } = batch;
      const agrees = isSame(batch, (this.committed[mirror.verified] ??= batch));
      demand(
        agrees,
        () => `broker ${broker} has committed another record than others, at ${this.name}@${endOffset - 1}`,
      );
    }
  }

  private holdsAllCommitted(broker: number, set: string): void {
    const mirror = this.mirrors.get(broker)!;
    if (mirror.verified === this.committed.length || this.isExcused(broker)) return;
    for (; mirror.verified < this.committed.length; mirror.verified++) {
      const [batch, wanted] = [mirror.batches[mirror.verified], this.committed[mirror.verified]!];
      demand(
        batch !== undefined && isSame(batch, wanted),
        () => `broker ${broker} is in ${set}, and lacks the committed record ${this.name}@${wanted.endOffset - 1}`,
      );
    }
  }
}
