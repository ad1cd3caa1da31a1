import type { Cluster } from "@tidemark/cluster";
import type { ClusterEvent } from "@tidemark/metadata";
import { partitionName } from "@tidemark/protocol";
import { ExplainedError } from "@tidemark/runtime";
import type { Focus, LiveState, MomentView } from "../model.ts";
import type { Viewpoint } from "../picture/picture.ts";
import { BoundedHistory } from "./history.ts";
import { differs, highWatermarkOf, type Moment } from "./moment.ts";
import { overviewOf } from "./overview.ts";
import { Watcher, type WatcherOptions } from "./watcher.ts";

const TIMELINE_LINES = 200;
/** An election or a truncation stays in the picture for this long. */
const IN_SIGHT_MS = 60_000;
/** The history holds about this many states of partitions, so a larger cluster keeps fewer moments. */
const HISTORY_PARTITIONS = 40_000;
const MIN_MOMENTS = 60;
const MAX_MOMENTS = 3000;

const viewpoint = ({ time }: Moment, { around }: Focus, isPast: boolean): Viewpoint => ({
  since: time - IN_SIGHT_MS,
  around,
  isPast,
});

type Summary = Omit<MomentView, "frame">;

const summaryOf = (moment: Moment): Summary => ({
  overview: overviewOf(moment),
  records: [...moment.partitions.values()].reduce((sum, partition) => sum + highWatermarkOf(partition), 0),
  groups: moment.lags,
});

/** A running cluster's present and past, as the page shows them. The live view and the sandbox each have one. */
export class ClusterView {
  readonly watcher: Watcher;
  latest: Moment | undefined;
  private readonly history = new BoundedHistory<Moment>();
  /** The parts of the latest state that are the same for every focus. */
  private summary: Summary | undefined;

  constructor(cluster: Cluster, options: WatcherOptions, earlierEvents: readonly ClusterEvent[]) {
    const onMoment = (moment: Moment, isEventful: boolean): void => {
      const limit = Math.max(MIN_MOMENTS, Math.min(MAX_MOMENTS, HISTORY_PARTITIONS / moment.partitions.size));
      if (isEventful || differs(this.latest, moment)) this.history.add(moment, isEventful, limit);
      [this.latest, this.summary] = [moment, undefined];
      options.onMoment(moment, isEventful);
    };
    this.watcher = new Watcher(cluster, { ...options, onMoment });
    // Of the earlier events, the timeline takes only those about topics. The nodes' start would only be noise.
    for (const event of earlierEvents) if ("topic" in event) this.watcher.timeline.add(event);
  }

  pastAt(time: number, focus: Focus): MomentView {
    const moment = this.history.at(time);
    if (!moment) throw new ExplainedError("Nothing has been recorded yet.");
    return {
      ...summaryOf(moment),
      frame: this.watcher.frame(moment, this.shown(focus), viewpoint(moment, focus, true)),
    };
  }

  /** The cluster's state at the latest sample. */
  state(focus: Focus): Omit<LiveState, "ledger" | "traffic"> {
    const [moment, names] = [this.latest!, this.shown(focus)];
    return {
      ...this.latestSummary(),
      historyFrom: this.history.at(0)!.time,
      frame: this.watcher.frame(moment, names, viewpoint(moment, focus, false)),
      timeline: this.watcher.timeline.about(names, TIMELINE_LINES),
    };
  }

  /** The names of the partitions in the picture. */
  shown({ partition }: Focus): string[] {
    return partition ? [partition] : this.latestSummary().overview.tiles.slice(0, 1).map(partitionName);
  }

  private latestSummary(): Summary {
    return (this.summary ??= summaryOf(this.latest!));
  }
}
