import { allNodesRun, discardingWrites, isWhole, type ActionName, type Cluster } from "@tidemark/cluster";
import { partitionName } from "@tidemark/protocol";
import { Signal } from "@tidemark/runtime";
import { counted, seconds } from "@tidemark/wording";
import type { StoredRows } from "../destinations/stored-rows.ts";
import { listed, topicsNamedBy } from "../language/app-spec.ts";
import type { Condition } from "../language/schema.ts";
import type { AimArgs } from "../language/step.ts";
import type { Stage } from "../load/workload.ts";
import { committedUnfinished, owesWrite, RESTART_AFTER_MS, stalledSince } from "./aim.ts";
import { appObstacle, unrest } from "./app-conditions.ts";
import { unhandled, type Interruption } from "./verdict/app-history.ts";
import { describeStrayKind } from "./app-problems.ts";
import { App, type AppReport, type AppWorld } from "./app.ts";
import type { Instance } from "./instance.ts";
import { START_MS } from "./start-apps.ts";

/** Longer than Kafka's default session, and than the interval at which any client commits by default. */
const APP_PATIENCE_MS = 70_000;
const LOOK_MS = 200;
const QUIET_MS = 2000;
/** An app that keeps its unsent outputs on disk gets this long, after a restart, to send them. */
const LAST_CHANCE_MS = 6000;
/** An app may need its dependency in order to start, so under a fault on that it is not waited for long. */
const START_IN_OUTAGE_MS = 15_000;
const STOP_GRACE_MS = 10_000;
const CLOSE_GRACE_MS = 2000;
/** A wait must last this long before a paused member is removed for it, so that a short pause stays one. */
const SHORT_PAUSE_MS = 1500;

const DONE = { kill: "killed", stop: "sent SIGTERM", start: "started", pause: "paused", resume: "resumed" };

/** What is left of an `aim` step. It has one kill for a commit that comes too early, and one for a stall. */
interface Aim {
  readonly app: App;
  readonly since: number;
  readonly restartAfterMs: number;
  hasKilled?: boolean;
  hasRestarted?: boolean;
  /** Since when no fault, pause or start has kept the app from its work. */
  freeSince?: number | undefined;
}

/** No fault keeps a new process from joining its group. Those on writes do not. */
function admitsMembers(cluster: Cluster): boolean {
  const { cuts, slowDisks, fullDisks, requests } = cluster.faults();
  const onlyWrites = requests.every(
    ({ effect, request }) => effect === "watch" || request.every((name) => name === "Produce"),
  );
  return allNodesRun(cluster) && onlyWrites && [...cuts, ...slowDisks, ...fullDisks].length === 0;
}

/** A drill's apps. */
export class Apps {
  readonly all: readonly App[];
  private lastActionAt = 0;
  private rested: Promise<unknown> = Promise.resolve();
  private nextLook: Promise<void> | undefined;
  /** Cuts the pause between two looks short, for a step that would otherwise wait it out. */
  private readonly hurry: Signal;
  private aim: Aim | undefined;
  private isClosed = false;

  constructor(
    private readonly world: AppWorld,
    { drill, loads }: Stage,
  ) {
    this.hurry = new Signal(world.watch.cluster.env.clock);
    const entries = Object.entries(drill.apps ?? {});
    this.all = entries.map(([name, spec]) => {
      const named = entries.flatMap(([, other]) => topicsNamedBy(other));
      const foreign = entries.length > 1 ? named.filter((topic) => !topicsNamedBy(spec).includes(topic)) : undefined;
      return new App(world, name, spec, loads.find(({ topic }) => topic.name === spec.reads)!.topic, foreign);
    });
  }

  get problems(): string[] {
    return this.all.flatMap(({ problem }) => problem ?? []);
  }

  /** How long a wait for an app lasts. One that has stalled has that long again after its restart. */
  get patienceMs(): number {
    return APP_PATIENCE_MS + (this.aim?.restartAfterMs ?? 0);
  }

  /** The app that "billing" or "billing/0" names. */
  named(target: string | undefined): App | undefined {
    return this.all.find(({ name }) => name === target?.split("/")[0]);
  }

  /** Keeps looking until `close`, so that each output has about the time at which it was written. */
  async follow(): Promise<void> {
    const looking = async (): Promise<void> => {
      while (this.all.length > 0 && !this.isClosed) await this.look();
    };
    await Promise.all([looking(), ...this.stores.map((store) => store.follow())]);
  }

  beforeStep(): void {
    this.hurry.notify();
  }

  async beforeAction(): Promise<void> {
    if (this.all.length > 0) await this.look();
    this.lastActionAt = this.now();
  }

  /** An app's name alone stands for all its instances, but `start` leaves out the spares. */
  async act(action: ActionName, target: string): Promise<void> {
    const app = this.named(target)!;
    const index = target.split("/")[1];
    const all = action === "start" ? app.regulars : app.instances;
    const chosen = index === undefined ? all : [app.instances[Number(index)]!];
    this.report(action, `${target} is ${DONE[action as keyof typeof DONE]}`);
    if (action === "start") for (const instance of chosen) await this.start(app, instance);
    else await Promise.all(chosen.map((instance) => this.interrupt(app, instance, action)));
  }

  async aimAt({ app, restartAfterMs = RESTART_AFTER_MS }: AimArgs): Promise<void> {
    this.aim = { app: this.named(app)!, since: this.now(), restartAfterMs };
  }

  /** Carries out the last `aim`. Every wait calls this, so it never runs beside a step. */
  async supervise(): Promise<void> {
    if (this.aim) await this.lookAndStrike();
  }

  /** Tests what an `until` asks of an app, and shortens the wait where a member that will not answer prolongs it. */
  async obstacle(app: App, condition: Condition, waitedMs: number): Promise<string | undefined> {
    await this.lookAndStrike();
    const seen = await appObstacle(app, condition, this.lastActionAt);
    if (seen) await app.removeMembers("down", ...(waitedMs < SHORT_PAUSE_MS ? [] : (["paused"] as const)));
    return seen;
  }

  /** Brings every instance back, and waits for the apps to come to rest. After a failed step it does not wait long. */
  async finish(hasFailed: boolean): Promise<void> {
    for (const app of this.all.filter(({ problem }) => !problem)) {
      for (const instance of app.instances) {
        const { state } = instance.run;
        if (state === "paused") await this.act("resume", instance.name);
        else if (state !== "up" && app.regulars.includes(instance)) await this.act("start", instance.name);
      }
    }
    const patienceMs = hasFailed ? QUIET_MS * 2 : this.patienceMs;
    let seen = await this.untilAtRest(patienceMs, QUIET_MS);
    const app = this.aim?.app;
    if (app && !seen && !hasFailed && !app.problem && unhandled(app.history).missed.length > 0) {
      const isUntried = committedUnfinished(app.history, this.oldestStart(app)).length > 0;
      if (isUntried) await this.restart(app, "lacks outputs, and is restarted to see whether they come");
      seen = await this.untilAtRest(patienceMs, LAST_CHANCE_MS, this.oldestStart(app));
    }
    if (seen === undefined || hasFailed) return;
    for (const one of this.all)
      one.problem ??= `${one.name} did not come to rest: after ${seconds(patienceMs)}, ${seen}.`;
  }

  /** With `isFinal`, an input that the cluster no longer holds is not the app's to have missed. */
  async reports(isFinal: boolean): Promise<{ apps: Record<string, AppReport>; doubts: string[] }> {
    if (this.all.length > 0) await this.look();
    const lookedAt = this.now();
    await Promise.all(this.stores.map((store) => store.catchUp()));
    const [apps, doubts]: [[string, AppReport][], string[]] = [[], []];
    for (const app of this.all) {
      if (isFinal) app.stored = await app.records.stillStored();
      const report = app.report();
      apps.push([app.name, report]);
      if (app.problem) continue;
      const odd = [...app.externalSystems.stores.values()].flatMap(({ doubt }) => (isFinal ? (doubt ?? []) : []));
      doubts.push(...odd, ...listed(describeStrayKind(app.name, app.history)));
      if (app.readAt < lookedAt) doubts.push(`The store of ${app.name} could not be read.`);
      else if (!app.records.isWhole) doubts.push(`The topics of ${app.name} could not be read to their ends.`);
      else if (isFinal && report.unjudged > 0) {
        doubts.push(`${app.name} never got to ${counted(report.unjudged, "record")}, which are not judged.`);
      }
    }
    return { apps: Object.fromEntries(apps), doubts };
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all(this.all.flatMap(({ instances }) => instances).map((instance) => instance.end(CLOSE_GRACE_MS)));
    await Promise.all(this.all.map(({ externalSystems }) => externalSystems.close()));
  }

  private get stores(): StoredRows[] {
    return this.all.flatMap(({ externalSystems }) => [...externalSystems.stores.values()]);
  }

  private now(): number {
    return this.world.watch.cluster.env.clock.now();
  }

  private report(action: string, text: string): void {
    this.world.watch.cluster.report({ kind: "action", action, targets: [], text, node: "lab", time: this.now() });
  }

  /** Resolves after a look that began after the call. Callers share looks, since each costs a dozen requests. */
  private look(): Promise<void> {
    return (this.nextLook ??= this.rested.then(() => {
      this.nextLook = undefined;
      const look = this.lookNow();
      this.rested = look.then(() => this.hurry.wait(LOOK_MS));
      // Whoever waits for this look hears of its failure.
      this.rested.catch(() => {});
      return look;
    }));
  }

  /** Commits are read before outputs, so that an output is never missed for a commit that followed it. */
  private async lookNow(): Promise<void> {
    await this.world.commits.catchUp();
    for (const app of this.all) await app.look(this.all.map(({ group }) => group.id));
  }

  /** One app's output may be the next one's input, so all must rest at once, and for `quietMs` after `since`. */
  private untilAtRest(patienceMs: number, quietMs: number, since = 0): Promise<string | undefined> {
    const obstacle = async (): Promise<string | undefined> => {
      await this.lookAndStrike();
      for (const app of this.all.filter(({ problem }) => !problem)) {
        await app.removeMembers("down");
        const seen = await unrest(app);
        if (seen) return seen;
        if (app.readAt - Math.max(app.lastOutputAt, this.lastActionAt, since) < quietMs) return "outputs keep coming";
      }
      return undefined;
    };
    const progress = (): number => this.all.reduce((sum, app) => sum + app.handled + app.history.commits.length, 0);
    return this.world.watch.until(obstacle, patienceMs, progress);
  }

  /** When the instance began that has run the longest. Infinity if none runs. */
  private oldestStart({ instances }: App): number {
    return Math.min(...instances.filter(({ run }) => run.state !== "down").map(({ run }) => run.startedAt));
  }

  private async lookAndStrike(): Promise<void> {
    await this.look();
    if (this.aim) await this.strike(this.aim);
  }

  private async strike(aim: Aim): Promise<void> {
    const { app, since, restartAfterMs } = aim;
    if (app.problem) return;
    await app.removeMembers("down");
    const { history, instances, group } = app;
    const unfinished = aim.hasKilled ? [] : committedUnfinished(history, this.oldestStart(app));
    const owed = unfinished.find((input) => input.seenAt >= since && owesWrite(history, input));
    if (owed) {
      aim.hasKilled = true;
      const record = `offset ${owed.offset} of ${partitionName({ topic: app.spec.reads, partition: owed.partition })}`;
      return this.restart(app, `has committed past ${record}, whose output has not arrived`);
    }
    const isHindered = instances.some(({ run }) => run.state === "paused" || group.awaits(run));
    if (aim.hasRestarted || isHindered || !isWhole(this.world.watch.cluster)) return void (aim.freeSince = undefined);
    aim.freeSince ??= this.now();
    if (app.readAt - Math.max(aim.freeSince, stalledSince(history)) < restartAfterMs) return;
    aim.hasRestarted = true;
    await this.restart(app, `has left a record waiting for ${seconds(restartAfterMs)}, though nothing hinders it`);
  }

  /** Kills the instances that run or are about to, keeps their last writes from arriving, and starts them again. */
  private async restart(app: App, why: string): Promise<void> {
    const running = app.instances.filter(({ run, isWanted }) => isWanted || run.state !== "down");
    if (running.length === 0) return;
    await discardingWrites(this.world.watch.cluster, async () => {
      this.world.watch.note(`${app.name} ${why}`);
      await this.act("kill", app.name);
    });
    this.report("discard", "what it had sent and had not yet arrived is discarded");
    for (const { name } of running) await this.act("start", name);
  }

  private async start(app: App, instance: Instance): Promise<void> {
    const { watch } = this.world;
    await app.removeMembers("down");
    instance.start();
    // Under some faults it may be unable to join, and the drill must go on to end them.
    if (!admitsMembers(watch.cluster)) return;
    const isOutage = watch.cluster.faults().requests.some(({ to, ms }) => to !== undefined && ms === undefined);
    await watch.until(
      async () => {
        await this.look();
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
      this.world.watch.note(`${instance.name} had not ended ${seconds(STOP_GRACE_MS)} after SIGTERM, and was killed`);
    }
  }
}
