import type { PartitionState } from "@tidemark/metadata";
import type { DrillWatch } from "../runner/drill-watch.ts";
import type { TopicUnderTest } from "../topics/topic-under-test.ts";

/** Notices that a broker has cut its log: from its events, or where a cluster has none, from its files. */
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

  /** A log has been cut if what was its last batch is no longer there. */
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
