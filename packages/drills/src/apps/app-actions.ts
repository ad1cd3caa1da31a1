// Carries out `kill`, `stop`, `start`, `pause` and `resume` on an app's instances.
import { allNodesRun, discardingWrites, isWhole, type ActionName, type Cluster } from "@tidemark/cluster";
import { seconds } from "@tidemark/wording";
import type { DrillWatch } from "../runner/drill-watch.ts";
import type { AppPoller } from "./app-poller.ts";
import type { App } from "./app.ts";
import type { Instance } from "./instance.ts";
import { START_MS } from "./start-apps.ts";
import type { Interruption } from "./verdict/app-history.ts";

/** An app may be unable to start while its dependency has a fault, so the drill then waits only this long for it. */
const START_IN_OUTAGE_MS = 15_000;
const STOP_GRACE_MS = 10_000;

const PAST_TENSE = { kill: "killed", stop: "sent SIGTERM", start: "started", pause: "paused", resume: "resumed" };

/** Whether a new process could join its group now. A fault that touches only Produce requests does not prevent that. */
function admitsMembers(cluster: Cluster): boolean {
  const { cuts, slowDisks, fullDisks, requests } = cluster.faults();
  const onlyWrites = requests.every(
    ({ effect, request }) => effect === "watch" || request.every((name) => name === "Produce"),
  );
  return allNodesRun(cluster) && onlyWrites && [...cuts, ...slowDisks, ...fullDisks].length === 0;
}

export class AppActions {
  constructor(
    private readonly watch: DrillWatch,
    private readonly poller: AppPoller,
  ) {}

  /** `target` is "billing/0" for one instance, or "billing" for all. Starting all instances leaves out the spares. */
  async act(app: App, action: ActionName, target: string): Promise<void> {
    const index = target.split("/")[1];
    const all = action === "start" ? app.regularInstances : app.instances;
    const chosen = index === undefined ? all : [app.instances[Number(index)]!];
    this.report(action, `${target} is ${PAST_TENSE[action as keyof typeof PAST_TENSE]}`);
    if (action === "start") for (const instance of chosen) await this.start(app, instance);
    else await Promise.all(chosen.map((instance) => this.interrupt(app, instance, action)));
  }

  /**
   * Kills the instances that run or are about to, discards the writes that they had on the way, and starts them again.
   */
  async restart(app: App, why: string): Promise<void> {
    const running = app.instances.filter(({ run, isWanted }) => isWanted || run.state !== "down");
    if (running.length === 0) return;
    await discardingWrites(this.watch.cluster, async () => {
      this.watch.note(`${app.name} ${why}`);
      await this.act(app, "kill", app.name);
    });
    this.report("discard", "the app's writes that had not yet arrived are discarded");
    for (const { name } of running) await this.act(app, "start", name);
  }

  private async start(app: App, instance: Instance): Promise<void> {
    const { watch } = this;
    await app.removeMembers("down");
    instance.start();
    // Under some faults the instance cannot join its group. Do not wait for it then, since a later step ends the fault.
    if (!admitsMembers(watch.cluster)) return;
    const isOutage = watch.cluster.faults().requests.some(({ to, ms }) => to !== undefined && ms === undefined);
    await watch.until(
      async () => {
        await this.poller.poll();
        await app.removeMembers("down");
        const isFailing = instance.run.state === "down" && app.group.hasHadMembers && isWhole(watch.cluster);
        return !app.problem && (isFailing || app.group.awaits(instance.run)) ? "starting" : undefined;
      },
      isOutage ? START_IN_OUTAGE_MS : START_MS,
    );
  }

  private async interrupt(app: App, instance: Instance, action: ActionName): Promise<void> {
    const { state } = instance.run;
    const pause = app.interruptions.findLast((one) => one.instance === instance.name && one.until === Infinity);
    if (pause && action !== "pause") pause.until = this.now();
    if (action === "resume") return instance.setPaused(false);
    const how = action === "pause" ? "paused" : action === "kill" ? "killed" : "stopped";
    const interruption: Interruption = { instance: instance.name, how, time: this.now(), until: Infinity };
    if (state === "up" || (state === "paused" && action !== "pause")) app.interruptions.push(interruption);
    if (action === "pause") return instance.setPaused(true);
    await instance.end(action === "kill" ? 0 : STOP_GRACE_MS);
    interruption.until = this.now();
    if (interruption.until - interruption.time >= STOP_GRACE_MS) {
      this.watch.note(`${instance.name} had not ended ${seconds(STOP_GRACE_MS)} after SIGTERM, and was killed`);
    }
  }

  private now(): number {
    return this.watch.cluster.env.clock.now();
  }

  private report(action: string, text: string): void {
    this.watch.cluster.report({ kind: "action", action, targets: [], text, node: "lab", time: this.now() });
  }
}
