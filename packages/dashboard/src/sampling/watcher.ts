import { Observer, surveyCluster, type Cluster } from "@tidemark/cluster";
import type { ClusterEvent } from "@tidemark/metadata";
import { partitionName } from "@tidemark/protocol";
import { background, Signal, sleep } from "@tidemark/runtime";
import type { Frame, Picture } from "../model.ts";
import { MAX_COLUMNS } from "../picture/columns.ts";
import { drawPicture, type Viewpoint } from "../picture/picture.ts";
import { RecordStore } from "../picture/record-store.ts";
import { GroupWatch } from "./groups.ts";
import type { Moment, PartitionMoment } from "./moment.ts";
import { Sampler } from "./sampler.ts";
import { Timeline } from "./timeline.ts";

/** An event is reported before it takes effect, so its sample waits this long. */
const EFFECT_MS = 25;
/**
 * After a sample, the watcher rests this many times the sample's duration. Large clusters get fewer samples.
 */
const REST_FACTOR = 4;
const MAX_REST_MS = 1000;
const MAX_GROUP_ROWS = 5;
/** These events cause no sample. A client can cause thousands of them, and none changes the picture. */
const FREQUENT = new Set<ClusterEvent["kind"]>([
  "write-refused",
  "connection-closed",
  "request-failed",
  "message-held",
  "message-failed",
  "write-answered",
]);

export interface WatcherOptions {
  /** The time between samples while no event calls for one. It may be Infinity. */
  intervalMs(): number;
  onMoment(moment: Moment, isEventful: boolean): void;
  /** Gives moments a time finer than a millisecond. The sandbox needs that, since it stops at every message. */
  readonly exactTime?: () => number;
  /** Reads the metadata without asking the controller, which may be killed before it can answer. */
  readonly readMetadata?: Cluster["metadata"];
  /** Gives the timeline a second language. */
  readonly inChinese?: (event: ClusterEvent) => string | undefined;
}

/**
 * Decides when to sample a cluster: after each event, and at intervals. It also keeps the timeline, and draws any
 * moment as a `Frame`.
 */
export class Watcher {
  readonly timeline: Timeline;
  private readonly groups: GroupWatch;
  private readonly observer: Observer;
  private readonly store: RecordStore;
  private readonly sampler: Sampler;
  private readonly news: Signal;
  private readonly drawn = new WeakMap<PartitionMoment, Picture>();
  private readonly endangered = new Set<string>();
  private readonly unsubscribe: () => void;
  private sampling: Promise<unknown> = Promise.resolve();
  private hasNews = true;
  private closed = false;

  constructor(
    private readonly cluster: Cluster,
    private readonly options: WatcherOptions,
  ) {
    this.timeline = new Timeline(options.inChinese);
    this.groups = new GroupWatch(cluster);
    this.observer = new Observer(cluster, options.readMetadata);
    this.store = new RecordStore(this.observer);
    this.sampler = new Sampler(this.observer);
    this.news = new Signal(cluster.env.clock);
    this.unsubscribe = cluster.onEvent((event) => this.hear(event));
    background(cluster.env, this.watch());
  }

  /** Asks for a sample soon. */
  wake(): void {
    this.hasNews = true;
    this.news.notify();
  }

  /** Takes a sample that begins after this call. */
  sample(): Promise<Moment> {
    const sampled = this.sampling.then(async () => {
      const markShown = this.timeline.beginSample();
      const survey = await surveyCluster(this.observer);
      const groups = await this.groups.survey(survey.partitions);
      const moment = this.sampler.take(survey, groups, this.options.exactTime?.());
      if (this.closed) return moment;
      this.readEndangered(moment);
      this.options.onMoment(moment, markShown(moment.time));
      return moment;
    });
    this.sampling = sampled;
    return sampled;
  }

  frame(moment: Moment, names: readonly string[], viewpoint: Viewpoint): Frame {
    const { time, nodes, faults, partitions } = moment;
    const isUsual = !viewpoint.isPast && viewpoint.around === undefined;
    const pictures = names
      .flatMap((name) => partitions.get(name) ?? [])
      .map((partition) => {
        const picture = (isUsual && this.drawn.get(partition)) || drawPicture(this.store, partition, viewpoint);
        if (isUsual) this.drawn.set(partition, picture);
        return picture;
      });
    const rows = pictures.flatMap(({ topic }) =>
      moment.groups.filter(({ topics }) => topics.includes(topic)).slice(0, MAX_GROUP_ROWS),
    );
    return { time, nodes, faults, pictures, groups: moment.groups.filter((group) => rows.includes(group)) };
  }

  close(): void {
    this.closed = true;
    this.unsubscribe();
    background(this.cluster.env, this.observer.close());
    this.wake();
  }

  private hear(event: ClusterEvent): void {
    this.timeline.add(event);
    this.sampler.note(event);
    if (event.kind === "leader-elected") this.endangered.add(partitionName(event));
    // An action is reported before it is done. One that hits the controller may take it away, so this is the last
    // chance to learn what it has just decided.
    if (event.kind === "action" && event.targets.includes("controller"))
      background(this.cluster.env, this.observer.refresh());
    if (!FREQUENT.has(event.kind)) this.wake();
  }

  private async watch(): Promise<void> {
    const { clock } = this.cluster.env;
    for (;;) {
      if (await this.news.until(() => this.hasNews, this.options.intervalMs())) await sleep(clock, EFFECT_MS);
      if (this.closed) return;
      this.hasNews = false;
      const began = clock.monotonic();
      await this.sample();
      await sleep(clock, Math.min((clock.monotonic() - began) * REST_FACTOR, MAX_REST_MS));
    }
  }

  /**
   * After an election, the records that the new leader lacks are about to be truncated. They are read now, so that the
   * picture can still show them afterwards.
   */
  private readEndangered({ partitions }: Moment): void {
    for (const partition of [...this.endangered].flatMap((name) => partitions.get(name) ?? [])) {
      const from = partition.replicas.find(({ broker }) => broker === partition.state.leader)?.leo ?? Infinity;
      for (const { broker, leo } of partition.replicas.filter((replica) => replica.leo > from)) {
        this.store.read(partition, broker, [{ from, to: Math.min(leo, from + MAX_COLUMNS) }]);
      }
    }
    this.endangered.clear();
  }
}
