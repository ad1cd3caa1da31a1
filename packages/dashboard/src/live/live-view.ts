import { Admin, ProduceError, Producer } from "@tidemark/client";
import { GroupLagReader, type Cluster, type Survey } from "@tidemark/cluster";
import { checkSettings, topicConfigs, type ClusterEvent, type Settings } from "@tidemark/metadata";
import { partitionName } from "@tidemark/protocol";
import { background, BadInputError, ExplainedError } from "@tidemark/runtime";
import type { Frame, LiveState, ProduceAnswer, ProduceRequest } from "../model.ts";
import type { Viewpoint } from "../picture/picture.ts";
import { DemoTraffic } from "./demo-traffic.ts";
import { createDemoTopic, DEMO_TOPIC } from "./demo.ts";
import { lagByTopic } from "./group-lag.ts";
import { History } from "./history.ts";
import { differs, highWatermarkOf, type Moment } from "./moment.ts";
import { overviewOf } from "./overview.ts";
import { PageWrites } from "./page-writes.ts";
import { Watcher } from "./watcher.ts";

/** With no page open and no demo, only events cause samples, so an idle cluster stays idle. */
const [WATCHED_MS, DEMO_MS] = [200, 1000];
const GROUPS_MS = 1000;
const TIMELINE_LINES = 200;
const IN_SIGHT_MS = 60_000;
/** History is as long as this many partition states allow, within the bounds on its moments. */
const [HISTORY_PARTITIONS, MIN_MOMENTS, MAX_MOMENTS] = [40_000, 60, 3000];
/** The page shows the first answer as it is, so its producer never retries. */
const PAGE_PRODUCER = { retries: 0, "request.timeout.ms": 10_000, "delivery.timeout.ms": 10_500, "max.block.ms": 5000 };

export interface Focus {
  /** Such as "orders-0". The default is the first partition. */
  readonly partition?: string;
  readonly around?: number;
}

interface Viewer {
  readonly focus: Focus;
  show(state: LiveState): void;
}

const viewpoint = ({ time }: Moment, { around }: Focus, isPast: boolean): Viewpoint => ({
  since: time - IN_SIGHT_MS,
  around,
  isPast,
});

/** The live view of one cluster: what it shows, and what can be done from it besides the actions. */
export class LiveView {
  private readonly watcher: Watcher;
  private readonly history = new History<Moment>();
  private readonly viewers = new Set<Viewer>();
  private readonly admin: Admin;
  private readonly writes: PageWrites;
  private readonly groups: GroupLagReader;
  private readonly demo: DemoTraffic;
  private readonly producers = new Set<Producer>();
  private latest: Moment | undefined;
  private pageRecords = 0;
  private groupsDueAt = 0;

  constructor(
    private readonly cluster: Cluster,
    demoSettings: Settings,
    earlierEvents: readonly ClusterEvent[] = [],
  ) {
    const { env, bootstrapServers } = cluster;
    this.admin = new Admin(env, { bootstrapServers, "request.timeout.ms": 2000, "default.api.timeout.ms": 5000 });
    this.groups = new GroupLagReader(cluster);
    this.writes = new PageWrites(cluster, earlierEvents);
    this.demo = new DemoTraffic(cluster, this.writes, demoSettings);
    this.watcher = new Watcher(cluster, {
      intervalMs: () => (this.viewers.size > 0 ? WATCHED_MS : this.demo.isOn ? DEMO_MS : Infinity),
      onMoment: (moment, isEventful, survey) => this.take(moment, isEventful, survey),
    });
    // The nodes' start is no part of the story.
    for (const event of earlierEvents) if ("topic" in event) this.watcher.timeline.add(event);
  }

  /** Calls `show` after each sample, until the function that it returns is called. */
  watch(focus: Focus, show: Viewer["show"]): () => void {
    const viewer = { focus, show };
    this.viewers.add(viewer);
    this.watcher.wake();
    return () => this.viewers.delete(viewer);
  }

  frameAt(time: number, focus: Focus): Frame {
    const moment = this.history.at(time);
    if (!moment || !this.latest) throw new ExplainedError("Nothing has been recorded yet.");
    return this.watcher.frame(moment, this.shown(this.latest, focus), viewpoint(moment, focus, true));
  }

  async startTraffic(): Promise<void> {
    const name = partitionName({ topic: DEMO_TOPIC, partition: 0 });
    if (!(await this.watcher.sample()).partitions.has(name)) {
      this.needController("create a topic");
      await createDemoTopic(this.cluster);
    }
    this.demo.start(() => this.latest?.partitions.get(name));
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

  async produce({ acks, value, ...partition }: ProduceRequest): Promise<ProduceAnswer> {
    const { env, bootstrapServers } = this.cluster;
    const to = (await this.watcher.sample()).partitions.get(partitionName(partition));
    if (!to) throw new BadInputError(`There is no partition ${JSON.stringify(partitionName(partition))}.`);
    // A new producer each time, so that no answer comes of metadata from before the last failure.
    const producer = new Producer(env, { bootstrapServers, acks, ...PAGE_PRODUCER });
    this.producers.add(producer);
    const began = env.clock.monotonic();
    const answer = await this.writes.send({ producer, acks }, to, value || `p${this.pageRecords++}`);
    const took = `${Math.round(env.clock.monotonic() - began)} ms`;
    background(
      env,
      producer.close().then(() => this.producers.delete(producer)),
    );
    this.watcher.wake();
    if (answer instanceof ProduceError)
      return { outcome: answer.mayHaveBeenWritten ? "unknown" : "refused", text: answer.message };
    if (acks === "0") return { outcome: "acked", text: "Sent. With acks=0 no answer comes." };
    return { outcome: "acked", text: `Acknowledged at offset ${answer.offset} after ${took}, with acks=${acks}.` };
  }

  async close(): Promise<void> {
    this.watcher.close();
    this.writes.close();
    const producers = [...this.producers].map((producer) => producer.close({ force: true }));
    await Promise.all([this.admin.close(), this.groups.close(), this.demo.close(), ...producers]);
  }

  private needController(deed: string): void {
    if (this.cluster.state("controller") === "up") return;
    throw new ExplainedError(`Only the controller can ${deed}. Bring it back first.`);
  }

  private shown(moment: Moment, { partition }: Focus): string[] {
    if (partition) return [partition];
    return overviewOf(moment).tiles.slice(0, 1).map(partitionName);
  }

  private take(moment: Moment, isEventful: boolean, survey: Survey): void {
    const limit = Math.max(MIN_MOMENTS, Math.min(MAX_MOMENTS, HISTORY_PARTITIONS / moment.partitions.size));
    if (isEventful || differs(this.latest, moment)) this.history.add(moment, isEventful, limit);
    this.latest = moment;
    this.writes.check(moment);
    if (this.viewers.size > 0) this.publish(moment, survey);
  }

  private async refreshGroups(time: number, { partitions }: Survey): Promise<void> {
    if (time < this.groupsDueAt) return;
    this.groupsDueAt = Infinity;
    // However a question fails, even as `up` closes, it must not stop the cluster.
    await Promise.allSettled([this.groups.refresh(partitions)]);
    this.groupsDueAt = time + GROUPS_MS;
  }

  private publish(moment: Moment, survey: Survey): void {
    const { watcher } = this;
    void this.refreshGroups(moment.time, survey);
    const common = {
      historyFrom: this.history.at(0)!.time,
      overview: overviewOf(moment),
      records: [...moment.partitions.values()].reduce((sum, partition) => sum + highWatermarkOf(partition), 0),
      groups: lagByTopic(this.groups.offsets(survey.partitions)),
      ledger: this.writes.view(),
      traffic: this.demo.isOn,
    };
    for (const viewer of this.viewers) {
      const names = this.shown(moment, viewer.focus);
      const frame = watcher.frame(moment, names, viewpoint(moment, viewer.focus, false));
      viewer.show({ ...common, frame, timeline: watcher.timeline.about(names, TIMELINE_LINES) });
    }
  }
}
