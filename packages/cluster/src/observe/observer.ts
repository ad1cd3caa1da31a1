import { effectiveMinIsr, MetadataImage, resolveConfig, topicConfigs } from "@tidemark/metadata";
import type { PartitionState, ReplicaView, TopicConfig } from "@tidemark/metadata";
import type { TopicPartition } from "@tidemark/protocol";
import { Signal } from "@tidemark/runtime";
import { replicaSource, type Cluster } from "../cluster.ts";
import { ReplicaFiles } from "../replica-files/replica-files.ts";
import { Probe } from "./probe.ts";

const POLL_MS = 50;

/** Checks a condition. It says what keeps the condition from holding, or returns undefined once the condition holds. */
type Obstacle = () => Promise<string | undefined> | string | undefined;

/**
 * Looks at a cluster from outside, by asking its nodes and by reading their files. Drills, the library, `status` and
 * the live view all use an observer.
 */
export class Observer {
  /** The last metadata that the controller gave. */
  image = new MetadataImage();
  /** Whether the controller answered at the last `refresh`. */
  controllerAnswers = false;
  readonly probe: Probe;
  private readonly changed: Signal;
  private readonly unsubscribe: () => void;
  private readonly answers = new Map<number, Promise<ReplicaView[] | undefined>>();
  private readonly configs = new Map<string, TopicConfig>();

  constructor(
    readonly cluster: Cluster,
    private readonly readMetadata = () => cluster.metadata(),
  ) {
    this.probe = new Probe(cluster, (broker) => this.image.brokers.get(broker));
    this.changed = new Signal(cluster.env.clock);
    // Every write of an app is an event. None changes a condition that `until` waits for, so they do not wake it.
    this.unsubscribe = cluster.onEvent(({ kind }) => kind === "write-answered" || this.changed.notify());
  }

  /** Asks the controller again. Each broker is asked again when its views are next wanted. */
  async refresh(): Promise<void> {
    this.answers.clear();
    const image = await this.readMetadata();
    this.controllerAnswers = image !== undefined;
    if (!image || image.version < this.image.version) return;
    if (image.version > this.image.version) this.configs.clear();
    this.image = image;
  }

  /**
   * Waits until `obstacle` returns undefined, and calls it after each event and at intervals. Returns the last obstacle
   * if the time runs out. The time-out starts again whenever `progress` changes.
   */
  async until(obstacle: Obstacle, timeoutMs: number, progress: () => number = () => 0): Promise<string | undefined> {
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

  /**
   * What a broker says of its replicas, or undefined if it does not answer. The answer is kept until the next
   * `refresh`.
   */
  views(broker: number): Promise<ReplicaView[] | undefined> {
    if (!this.answers.has(broker)) this.answers.set(broker, this.cluster.replicas(broker));
    return this.answers.get(broker)!;
  }

  async view(broker: number, { topic, partition }: TopicPartition): Promise<ReplicaView | undefined> {
    return (await this.views(broker))?.find((view) => view.topic === topic && view.partition === partition);
  }

  /** A topic's config: its own settings, with the cluster's as their defaults. */
  config(topic: string): TopicConfig {
    if (!this.configs.has(topic)) {
      const own = this.image.topics.get(topic)?.settings ?? {};
      this.configs.set(topic, resolveConfig(topicConfigs, this.cluster.settings, own));
    }
    return this.configs.get(topic)!;
  }

  minIsr({ topic, replicas }: Pick<PartitionState, "topic" | "replicas">): number {
    return effectiveMinIsr(this.config(topic)["min.insync.replicas"], replicas.length, this.image.elrEnabled);
  }

  files(broker: number, partition: TopicPartition): ReplicaFiles {
    return new ReplicaFiles(replicaSource(this.cluster, broker), partition);
  }

  close(): Promise<void> {
    this.unsubscribe();
    return this.probe.close();
  }
}
