import { isWhole, type ActionName } from "@tidemark/cluster";
import { counted, seconds } from "@tidemark/metadata";
import { sleep } from "@tidemark/runtime";
import type { Condition } from "../language/schema.ts";
import { isOwnGroup } from "../language/step.ts";
import type { Stage } from "../runner/stage.ts";
import type { Interruption } from "./app-causes.ts";
import { unhandled } from "./app-verdict.ts";
import { App, type AppReport, type AppWorld } from "./app.ts";
import type { Instance } from "./instance.ts";
import { START_MS } from "./start-app.ts";

/** Longer than Kafka's default session, and than the interval at which any client commits by default. */
export const APP_PATIENCE_MS = 70_000;
const LOOK_MS = 150;
const QUIET_MS = 2000;
/** How long an app that has nothing left to handle gets for its last commit. */
const LAST_COMMIT_MS = 12_000;
const STOP_GRACE_MS = 10_000;
const CLOSE_GRACE_MS = 2000;
/** A wait must last this long before a paused member is removed for it, so that a short pause stays one. */
const SHORT_PAUSE_MS = 1500;

const DONE = { kill: "killed", stop: "sent SIGTERM", start: "started", pause: "paused", resume: "resumed" };

/** A drill's apps. */
export class Apps {
  readonly all: readonly App[];
  private lastActionAt = 0;
  private rested: Promise<void> = Promise.resolve();
  private nextLook: Promise<void> | undefined;
  private isClosed = false;

  constructor(
    private readonly world: AppWorld,
    { drill, loads }: Stage,
  ) {
    this.all = Object.entries(drill.apps ?? {}).map(
      ([name, spec]) => new App(world, name, spec, loads.find(({ topic }) => topic.name === spec.reads)!.topic),
    );
  }

  get problems(): string[] {
    return this.all.flatMap(({ problem }) => problem ?? []);
  }

  /** The app that "billing" or "billing/0" names. */
  named(target: string | undefined): App | undefined {
    return this.all.find(({ name }) => name === target?.split("/")[0]);
  }

  /** Keeps looking until `close`, so that each output has about the time at which it was written. */
  async follow(): Promise<void> {
    while (this.all.length > 0 && !this.isClosed) await this.look();
  }

  async beforeAction(): Promise<void> {
    if (this.all.length > 0) await this.look();
    this.lastActionAt = this.now();
  }

  async act(action: ActionName, target: string): Promise<void> {
    const app = this.named(target)!;
    const index = target.split("/")[1];
    const chosen = index === undefined ? app.instances : [app.instances[Number(index)]!];
    const { cluster } = this.world.watch;
    const text = `${target} is ${DONE[action as keyof typeof DONE]}`;
    cluster.report({ kind: "action", action, targets: [], text, node: "lab", time: this.now() });
    if (action === "start") for (const instance of chosen) await this.start(app, instance);
    else await Promise.all(chosen.map((instance) => this.interrupt(app, instance, action)));
  }

  /** Tests what an `until` asks of an app, and shortens the wait where a member that will not answer prolongs it. */
  async obstacle(app: App, condition: Condition, waitedMs: number): Promise<string | undefined> {
    await this.look();
    const seen = await app.obstacle(condition, this.lastActionAt);
    if (seen) await app.group.removeMembers(waitedMs < SHORT_PAUSE_MS ? ["down"] : ["down", "paused"]);
    return seen;
  }

  /** Brings every instance back, and waits for the apps to come to rest. After a failed step it does not wait long. */
  async finish(hasFailed: boolean): Promise<void> {
    for (const app of this.all.filter(({ problem }) => !problem)) {
      for (const { name, run } of app.instances) {
        if (run.state !== "up") await this.act(run.state === "paused" ? "resume" : "start", name);
      }
    }
    // One app's output may be the next one's input, so all must rest at once.
    const { watch } = this.world;
    let [activity, activeAt, outputs, outputAt] = ["", this.now(), "", this.now()];
    const obstacle = async (): Promise<string | undefined> => {
      await this.look();
      const apps = this.all.filter(({ problem }) => !problem);
      const written = apps.map(({ records }) => records.snapshot().outputs.length).join();
      const done = apps.map(({ handled, committed }) => [handled, committed]).join();
      if (written !== outputs) [outputs, outputAt] = [written, this.now()];
      if (done !== activity) [activity, activeAt] = [done, this.now()];
      for (const app of apps) {
        const seen = await this.unrest(app, this.now() - Math.max(activeAt, outputAt));
        if (seen) return seen;
      }
      return apps.length > 0 && this.now() - outputAt < QUIET_MS ? "outputs keep coming" : undefined;
    };
    const patienceMs = hasFailed ? QUIET_MS * 2 : APP_PATIENCE_MS;
    const seen = await watch.until(obstacle, patienceMs, () => activeAt);
    if (seen === undefined || hasFailed) return;
    for (const app of this.all)
      app.problem ??= `${app.name} did not come to rest: after ${seconds(patienceMs)}, ${seen}.`;
  }

  /** With `isFinal`, an input that the cluster no longer holds is not the app's to have missed. */
  async reports(isFinal: boolean): Promise<{ apps: Record<string, AppReport>; doubts: string[] }> {
    if (this.all.length > 0) await this.look();
    const [apps, doubts]: [[string, AppReport][], string[]] = [[], []];
    for (const app of this.all) {
      const report = app.report(isFinal ? await app.records.stillStored() : undefined);
      apps.push([app.name, report]);
      if (app.problem) continue;
      if (!app.records.isWhole) doubts.push(`The topics of ${app.name} could not be read to their ends.`);
      else if (isFinal && report.unjudged > 0) {
        doubts.push(`${app.name} never got to ${counted(report.unjudged, "record")}, which are not judged.`);
      }
    }
    return { apps: Object.fromEntries(apps), doubts };
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all(this.all.flatMap(({ instances }) => instances).map((instance) => instance.end(CLOSE_GRACE_MS)));
  }

  private now(): number {
    return this.world.watch.cluster.env.clock.now();
  }

  /** Resolves after a look that began after the call. Callers share looks, since each costs a dozen requests. */
  private look(): Promise<void> {
    return (this.nextLook ??= this.rested.then(() => {
      this.nextLook = undefined;
      const look = this.lookNow();
      this.rested = look.then(() => sleep(this.world.watch.cluster.env.clock, LOOK_MS));
      // Whoever waits for this look hears of its failure.
      this.rested.catch(() => {});
      return look;
    }));
  }

  /** Commits are read before outputs, so that an output is never missed for a commit that followed it. */
  private async lookNow(): Promise<void> {
    const { commits } = this.world;
    await commits.catchUp();
    for (const { group, records, spec } of this.all) {
      const taken = this.all.map((app) => app.group.id);
      group.id ??= commits.in(spec.reads).find((one) => !taken.includes(one.group) && !isOwnGroup(one.group))?.group;
      await group.look();
      await records.catchUp();
    }
  }

  private async unrest(app: App, idleMs: number): Promise<string | undefined> {
    const { name, group, records } = app;
    await group.removeMembers(["down"]);
    if (!group.isSettled) return `the group of ${name} is not stable`;
    if (!records.isWhole) return `a topic of ${name} has an open transaction, or cannot be read`;
    const lag = await app.obstacle({ lag: 0 }, 0);
    // Some apps commit only every so many records, or one short of the end.
    return lag && (idleMs < LAST_COMMIT_MS || unhandled(app.evidence).ahead.length > 0) ? lag : undefined;
  }

  private async start(app: App, instance: Instance): Promise<void> {
    const { watch } = this.world;
    const { group } = app;
    await group.removeMembers(["down"]);
    instance.start();
    // Under a fault it may be unable to join, and the drill must go on to end that fault.
    if (!group.hasHadMembers || !isWhole(watch.cluster) || instance.run.state === "paused") return;
    await watch.until(async () => {
      await this.look();
      await group.removeMembers(["down"]);
      return app.problem || group.hasMemberOf(instance) ? undefined : "starting";
    }, START_MS);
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
      this.world.watch.note(`${instance.name} had not ended ${seconds(STOP_GRACE_MS)} after SIGTERM, and was killed`);
    }
  }
}
