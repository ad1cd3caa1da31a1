import { Producer, resolveProducerConfig } from "@tidemark/client";
import type { Cluster } from "@tidemark/cluster";
import type { Settings } from "@tidemark/metadata";
import { background, every, type Timer } from "@tidemark/runtime";
import type { PartitionMoment } from "../sampling/moment.ts";
import type { PageProducer } from "./marked-writer.ts";
import { PageWrites } from "./page-writes.ts";

const INTERVAL_MS = 1000;
/** This is longer than a leader takes to drop a follower under tidemark's timers, and far shorter than Kafka's 30 s. */
const REQUEST_TIMEOUT_MS = "8000";

/** The demo's producer. It sends the values d0, d1 and so on, one a second, which is slow enough to follow by eye. */
export class DemoTraffic {
  private readonly pageProducer: PageProducer;
  private timer: Timer | undefined;
  private sent = 0;

  constructor(
    private readonly cluster: Cluster,
    private readonly writes: PageWrites,
    given: Settings,
  ) {
    const settings = "delivery.timeout.ms" in given ? given : { "request.timeout.ms": REQUEST_TIMEOUT_MS, ...given };
    const producer = new Producer(cluster.env, { ...settings, bootstrapServers: cluster.bootstrapServers });
    this.pageProducer = { producer, acks: resolveProducerConfig(settings).acks };
  }

  get isOn(): boolean {
    return this.timer !== undefined;
  }

  /** Nothing is sent while `partition` returns undefined, as it does while the demo's topic does not exist. */
  start(partition: () => PartitionMoment | undefined): void {
    const { env } = this.cluster;
    this.timer ??= every(env.clock, INTERVAL_MS, () => {
      const to = partition();
      if (to) background(env, this.writes.send(this.pageProducer, to, `d${this.sent++}`));
    });
  }

  pause(): void {
    this.timer?.cancel();
    this.timer = undefined;
  }

  close(): Promise<void> {
    this.pause();
    return this.pageProducer.producer.close({ force: true });
  }
}
