import type { PartitionState } from "@tidemark/metadata";
import type { DrillWatch } from "../runner/drill-watch.ts";
import type { TopicUnderTest } from "../topics/topic-under-test.ts";

/**
 * Notices that a broker has truncated its log. tidemark's brokers say so in an event. Apache Kafka's send no events, so
 * their files are compared instead.
 */
export class Truncations {
  private readonly forgottenBefore = new Map<number, number>();
  private readonly lastBatches = new Map<string, { offset: number; bytes: Buffer }>();
  private readonly noticed = new Map<number, Set<number>>();

  constructor(
    private readonly watch: DrillWatch,
    private readonly topic: TopicUnderTest,
  ) {}

  has(broker: number, { topic, partition }: PartitionState): boolean {
    this.sample();
    const reported = this.watch.events
      .slice(this.forgottenBefore.get(broker))
      .filter((event) => event.kind === "log-truncated" || event.kind === "log-restarted")
      .some((event) => event.node === broker && event.topic === topic && event.partition === partition);
    return reported || this.noticed.get(broker)?.has(partition) === true;
  }

  forget(broker: number): void {
    this.forgottenBefore.set(broker, this.watch.events.length);
    this.noticed.delete(broker);
  }

  /** Compares each log with the last sample. A log was truncated if its last batch from then is no longer there. */
  sample(): void {
    if (this.watch.events.some(({ node }) => node !== "lab")) return;
    for (const state of this.topic.partitions) {
      for (const broker of state.replicas) {
        const [files, key] = [this.watch.files(broker, state), `${broker}/${state.partition}`];
        const earlier = this.lastBatches.get(key);
        if (earlier && !files.batchAt(earlier.offset)?.bytes.equals(earlier.bytes)) {
          this.noticed.set(broker, new Set(this.noticed.get(broker)).add(state.partition));
        }
        const last = files.batchAt(files.leo() - 1);
        if (last) this.lastBatches.set(key, { offset: last.header.baseOffset, bytes: last.bytes });
        else this.lastBatches.delete(key);
      }
    }
  }
}
