import type { Scheduler, SimulatedCluster } from "@tidemark/simulator";

/** The network holds a message for at most a second, and the controller needs a moment to store what follows. */
const LANDS_WITHIN_MS = 1100;

/** Knows whose heartbeats the controller may still act on. A heartbeat can outlive its process, and unfence it. */
export class LateHeartbeats {
  private readonly lastSent = new Map<number, number>();
  private pausedSince: number | undefined;
  private pausedMs = 0;

  constructor(
    private readonly scheduler: Scheduler,
    cluster: SimulatedCluster,
  ) {
    scheduler.afterStep.add(() => {
      if (cluster.state("controller") === "paused") this.pausedSince ??= scheduler.now;
      else if (this.pausedSince !== undefined) {
        this.pausedMs += scheduler.now - this.pausedSince;
        this.pausedSince = undefined;
      }
    });
  }

  noteSent(broker: number): void {
    this.lastSent.set(broker, this.now);
  }

  mayArriveFrom(broker: number): boolean {
    return this.now - (this.lastSent.get(broker) ?? -Infinity) < LANDS_WITHIN_MS;
  }

  /** This time stands still while the controller is paused, since requests wait for it as long as that lasts. */
  private get now(): number {
    return (this.pausedSince ?? this.scheduler.now) - this.pausedMs;
  }
}
