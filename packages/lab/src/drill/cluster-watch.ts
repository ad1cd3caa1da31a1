import { brokerConfigs, controllerConfigs, MetadataImage, resolveConfig } from "@tidemark/protocol";
import type { ClusterEvent, ReplicaView, TopicPartition } from "@tidemark/protocol";
import { ExplainedError, Signal } from "@tidemark/runtime";
import type { Cluster } from "../cluster.ts";
import { ReplicaFiles, type ReplicaSource } from "../replica-files/replica-files.ts";

const POLL_MS = 50;

export class DrillStoppedError extends ExplainedError {
  override readonly name: string = "DrillStoppedError";
}

/** What is known of a cluster from outside: its events, and the latest answers of its nodes. */
export class ClusterWatch {
  readonly events: ClusterEvent[] = [];
  /** The last one that the controller gave. */
  image = new MetadataImage();
  readonly sessionTimeoutMs: number;
  readonly fetchWaitMs: number;
  readonly close: () => void;
  private readonly changed: Signal;
  private readonly views = new Map<number, Promise<ReplicaView[] | undefined>>();

  constructor(
    readonly cluster: Cluster,
    private readonly signal?: { readonly aborted: boolean },
  ) {
    this.sessionTimeoutMs = resolveConfig(controllerConfigs, cluster.settings)["broker.session.timeout.ms"];
    this.fetchWaitMs = resolveConfig(brokerConfigs, cluster.settings)["replica.fetch.wait.max.ms"];
    this.changed = new Signal(cluster.env.clock);
    this.close = cluster.onEvent((event) => {
      this.events.push(event);
      this.changed.notify();
    });
  }

  throwIfStopped(): void {
    if (this.signal?.aborted) throw new DrillStoppedError("The drill was stopped.");
  }

  async refresh(): Promise<void> {
    this.throwIfStopped();
    this.views.clear();
    const image = await this.cluster.metadata();
    if (image && image.version >= this.image.version) this.image = image;
  }

  /**
   * Looks again and again until `obstacle` names nothing. Returns the last obstacle if the time runs out. A change in
   * `progress` starts the time anew.
   */
  async until(
    obstacle: () => Promise<string | undefined> | string | undefined,
    timeoutMs: number,
    progress: () => number = () => 0,
  ): Promise<string | undefined> {
    const { clock } = this.cluster.env;
    let [since, reached] = [clock.monotonic(), progress()];
    for (;;) {
      const late = clock.monotonic() - since >= timeoutMs;
      await this.refresh();
      const seen = await obstacle();
      if (seen === undefined) return undefined;
      if (progress() !== reached) [since, reached] = [clock.monotonic(), progress()];
      else if (late) return seen;
      await this.changed.wait(POLL_MS);
    }
  }

  /** Undefined for a broker that does not run, and always on Apache Kafka. */
  async view(broker: number, { topic, partition }: TopicPartition): Promise<ReplicaView | undefined> {
    if (!this.views.has(broker)) this.views.set(broker, this.cluster.replicas(broker));
    return (await this.views.get(broker))?.find((view) => view.topic === topic && view.partition === partition);
  }

  source(broker: number): ReplicaSource {
    return { broker, ...this.cluster.dataFolder(broker) };
  }

  files(broker: number, partition: TopicPartition): ReplicaFiles {
    return new ReplicaFiles(this.source(broker), partition);
  }

  note(text: string): void {
    this.cluster.report({ kind: "note", text, node: "lab", time: this.cluster.env.clock.now() });
  }
}
