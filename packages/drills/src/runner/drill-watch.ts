import { Observer, type Cluster } from "@tidemark/cluster";
import { brokerConfigs, controllerConfigs, resolveConfig } from "@tidemark/metadata";
import type { ClusterEvent, EventOf } from "@tidemark/metadata";
import type { TopicPartition } from "@tidemark/protocol";
import { every, ExplainedError, type Timer } from "@tidemark/runtime";
import { describeEvent } from "@tidemark/wording";

const STOP_CHECK_MS = 200;

export class DrillStoppedError extends ExplainedError {
  override readonly name: string = "DrillStoppedError";
}

/** A member of one of the drill's groups has read a record. */
export interface GroupRead extends TopicPartition {
  readonly offset: number;
  readonly leaderEpoch: number;
}

type HeldEvent = EventOf<"request-held" | "message-held">;

/** Watches the cluster during one drill, and keeps all its events. Every wait throws once the drill is stopped. */
export class DrillWatch extends Observer {
  readonly events: ClusterEvent[] = [];
  readonly sessionTimeoutMs: number;
  readonly fetchWaitMs: number;
  readonly startedAt: number;
  /** The id of the fault that the last `hold` or `fail` step set. */
  lastRequestFault: number | undefined;
  private readonly stopKeeping: () => void;

  constructor(
    cluster: Cluster,
    private readonly signal?: { readonly aborted: boolean },
    readonly onGroupRead?: (read: GroupRead, isRepeat: boolean) => void,
  ) {
    super(cluster);
    this.startedAt = cluster.env.clock.now();
    this.sessionTimeoutMs = resolveConfig(controllerConfigs, cluster.settings)["broker.session.timeout.ms"];
    this.fetchWaitMs = resolveConfig(brokerConfigs, cluster.settings)["replica.fetch.wait.max.ms"];
    this.stopKeeping = cluster.onEvent((event) => this.events.push(event));
  }

  throwIfStopped(): void {
    if (this.signal?.aborted) throw new DrillStoppedError("The drill was stopped.");
  }

  /** Waits for work that may take hours, and still notices soon if the run is stopped. */
  async awaitUnlessStopped(work: Promise<unknown>): Promise<void> {
    let timer: Timer | undefined;
    const stopped = new Promise<void>((resolve) => {
      timer = every(this.cluster.env.clock, STOP_CHECK_MS, () => this.signal?.aborted && resolve());
    });
    await Promise.race([work, stopped]).finally(() => timer!.cancel());
    this.throwIfStopped();
  }

  override async refresh(): Promise<void> {
    this.throwIfStopped();
    await super.refresh();
  }

  /** The requests and messages that a `hold` is keeping now. Those that queue behind them are not included. */
  held(): HeldEvent[] {
    const holds = this.cluster.faults().requests.map(({ id }) => id);
    let held: HeldEvent[] = [];
    for (const event of this.events) {
      if ((event.kind === "request-held" || event.kind === "message-held") && holds.includes(event.fault))
        held.push(event);
      if (event.kind === "action" && event.action === "discard") held = [];
      if (event.kind === "process-exited") held = held.filter(({ node }) => node !== event.target);
    }
    return held;
  }

  /** How many requests the last `hold` or `fail` step has touched. */
  touched(): number {
    return this.events.filter((event) => "fault" in event && event.fault === this.lastRequestFault).length;
  }

  /**
   * A sentence for each node that crashed, failed to start or was killed from outside. Such a drill did not run as it
   * was written. A broker that halts after `fill-disk` is expected.
   */
  unplannedExits(): string[] {
    const filled = this.events.flatMap((one) =>
      one.kind === "action" && one.action === "fill-disk" ? one.targets : [],
    );
    return this.events.flatMap((event) => {
      if (event.kind !== "process-exited" || event.wasAsked) return [];
      if (filled.includes(event.target) && event.problem?.includes("ENOSPC")) return [];
      return `The counts cannot be trusted: ${describeEvent(event)}, which the drill did not ask for.`;
    });
  }

  /**
   * Puts a line on the timeline. With `topic`, the line appears only in the report of the drill that has that topic.
   */
  note(text: string, topic?: string): void {
    this.cluster.report({ kind: "note", text, topic, node: "lab", time: this.cluster.env.clock.now() });
  }

  override close(): Promise<void> {
    this.stopKeeping();
    return super.close();
  }
}
