import { Admin, Producer } from "@tidemark/client";
import type { Cluster } from "@tidemark/cluster";
import { checkSettings, topicConfigs, type ClusterEvent, type Settings } from "@tidemark/metadata";
import { partitionName } from "@tidemark/protocol";
import { background, BadInputError, ExplainedError } from "@tidemark/runtime";
import { describeAnswer } from "../ledger/produce-answer.ts";
import type { Focus, LiveState, MomentView, ProduceAnswer, RecordToWrite } from "../model.ts";
import { ClusterView } from "../sampling/cluster-view.ts";
import type { Moment } from "../sampling/moment.ts";
import type { Watcher } from "../sampling/watcher.ts";
import { DemoTraffic } from "./demo-traffic.ts";
import { createDemoTopic, DEMO_TOPIC } from "./demo.ts";
import { PageWrites } from "./page-writes.ts";

/** The time between samples while a page is open. */
const WATCHED_MS = 200;
/** The time between samples while only the demo runs. With no page and no demo, only events cause samples. */
const DEMO_MS = 1000;
/** The page is meant to show the broker's first answer, so its producer never retries. */
const PAGE_PRODUCER = { retries: 0, "request.timeout.ms": 10_000, "delivery.timeout.ms": 10_500, "max.block.ms": 5000 };

interface Viewer {
  readonly focus: Focus;
  show(state: LiveState): void;
}

/**
 * The server's side of the live view. It sends each open page the cluster's state, and does the page's writes, config
 * changes and demo traffic. Faults do not pass through here: the page uses the command line's route for them.
 */
export class LiveView {
  private readonly watcher: Watcher;
  private readonly view: ClusterView;
  private readonly viewers = new Set<Viewer>();
  private readonly admin: Admin;
  private readonly writes: PageWrites;
  private readonly demo: DemoTraffic;
  private readonly producers = new Set<Producer>();
  private pageRecords = 0;

  constructor(
    private readonly cluster: Cluster,
    demoSettings: Settings,
    earlierEvents: readonly ClusterEvent[] = [],
  ) {
    const { env, bootstrapServers } = cluster;
    this.admin = new Admin(env, { bootstrapServers, "request.timeout.ms": 2000, "default.api.timeout.ms": 5000 });
    this.writes = new PageWrites(cluster, earlierEvents);
    this.demo = new DemoTraffic(cluster, this.writes, demoSettings);
    const intervalMs = (): number => (this.viewers.size > 0 ? WATCHED_MS : this.demo.isOn ? DEMO_MS : Infinity);
    this.view = new ClusterView(cluster, { intervalMs, onMoment: (moment) => this.publish(moment) }, earlierEvents);
    this.watcher = this.view.watcher;
  }

  /** Calls `show` after each sample, until the function that it returns is called. */
  watch(focus: Focus, show: Viewer["show"]): () => void {
    const viewer = { focus, show };
    this.viewers.add(viewer);
    this.watcher.wake();
    return () => this.viewers.delete(viewer);
  }

  pastAt(time: number, focus: Focus): MomentView {
    return this.view.pastAt(time, focus);
  }

  async startTraffic(): Promise<void> {
    const name = partitionName({ topic: DEMO_TOPIC, partition: 0 });
    if (!(await this.watcher.sample()).partitions.has(name)) {
      this.needController("create a topic");
      await createDemoTopic(this.cluster);
    }
    this.demo.start(() => this.view.latest?.partitions.get(name));
    this.watcher.wake();
  }

  pauseTraffic(): void {
    this.demo.pause();
  }

  async configure(topic: string, name: string, value: string): Promise<void> {
    const settings = checkSettings(topicConfigs, { [name]: value });
    this.needController("change a config");
    await this.admin.alterConfig(topic, settings);
  }

  async produce({ acks, value, ...partition }: RecordToWrite): Promise<ProduceAnswer> {
    const { env, bootstrapServers } = this.cluster;
    const to = (await this.watcher.sample()).partitions.get(partitionName(partition));
    if (!to) throw new BadInputError(`There is no partition ${JSON.stringify(partitionName(partition))}.`);
    // Each write gets a new producer, so that its answer never depends on metadata from before the last failure.
    const producer = new Producer(env, { bootstrapServers, acks, ...PAGE_PRODUCER });
    this.producers.add(producer);
    const began = env.clock.monotonic();
    const answer = await this.writes.send(
      { producer, acks, isForOneRecord: true },
      to,
      value || `p${this.pageRecords++}`,
    );
    const tookMs = env.clock.monotonic() - began;
    background(
      env,
      producer.close().then(() => this.producers.delete(producer)),
    );
    this.watcher.wake();
    return describeAnswer(answer, acks, tookMs);
  }

  async close(): Promise<void> {
    this.watcher.close();
    this.writes.close();
    const producers = [...this.producers].map((producer) => producer.close({ force: true }));
    await Promise.all([this.admin.close(), this.demo.close(), ...producers]);
  }

  private needController(action: string): void {
    if (this.cluster.state("controller") === "up") return;
    throw new ExplainedError(`Only the controller can ${action}. Bring it back first.`);
  }

  private publish(moment: Moment): void {
    this.writes.check(moment);
    if (this.viewers.size === 0) return;
    const common = { ledger: this.writes.view(), traffic: this.demo.isOn };
    for (const viewer of this.viewers) viewer.show({ ...this.view.state(viewer.focus), ...common });
  }
}
