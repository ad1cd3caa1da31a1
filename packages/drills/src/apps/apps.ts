import type { ActionName } from "@tidemark/cluster";
import { counted, seconds } from "@tidemark/wording";
import type { StoredRows } from "../destinations/stored-rows.ts";
import { listed, topicsNamedBy } from "../language/app-spec.ts";
import type { Condition } from "../language/schema.ts";
import type { AimArgs } from "../language/step.ts";
import type { Workload } from "../load/workload.ts";
import { AimedKills, committedUnfinished } from "./aim.ts";
import { AppActions } from "./app-actions.ts";
import { appObstacle, restObstacle } from "./app-conditions.ts";
import type { AppContext } from "./app-context.ts";
import { AppPoller } from "./app-poller.ts";
import { describeStrayKind } from "./app-problems.ts";
import { App, type AppReport } from "./app.ts";
import { unhandled } from "./verdict/app-history.ts";

/** Longer than Kafka's default session, and than the interval at which any client commits by default. */
const APP_PATIENCE_MS = 70_000;
const QUIET_MS = 2000;
/** An app may keep unsent outputs on disk. After a restart it gets this long to send them. */
const LAST_CHANCE_MS = 6000;
const CLOSE_GRACE_MS = 2000;
/**
 * A paused member is removed from its group only once a wait has lasted this long, so a short pause causes no
 * rebalance.
 */
const SHORT_PAUSE_MS = 1500;

/** All the apps of a drill, as the steps and the report see them. */
export class Apps {
  readonly all: readonly App[];
  private lastActionAt = 0;
  private readonly poller: AppPoller;
  private readonly actions: AppActions;
  private aimedKills: AimedKills | undefined;
  private isClosed = false;

  constructor(
    private readonly context: AppContext,
    { drill, loads }: Workload,
  ) {
    const entries = Object.entries(drill.apps ?? {});
    this.all = entries.map(([name, spec]) => {
      const named = entries.flatMap(([, other]) => topicsNamedBy(other));
      const otherAppsTopics =
        entries.length > 1 ? named.filter((topic) => !topicsNamedBy(spec).includes(topic)) : undefined;
      return new App(context, name, spec, loads.find(({ topic }) => topic.name === spec.reads)!.topic, otherAppsTopics);
    });
    this.poller = new AppPoller(context, this.all);
    this.actions = new AppActions(context.watch, this.poller);
  }

  get problems(): string[] {
    return this.all.flatMap(({ problem }) => problem ?? []);
  }

  /** The time-out of a wait for an app. Under `aim` it also covers the time until a stalled app is restarted. */
  get patienceMs(): number {
    return APP_PATIENCE_MS + (this.aimedKills?.restartAfterMs ?? 0);
  }

  /** The app that "billing" or "billing/0" names. */
  named(target: string | undefined): App | undefined {
    return this.all.find(({ name }) => name === target?.split("/")[0]);
  }

  /** Keeps polling until `close`, so that each output is seen at about the time at which it was written. */
  async follow(): Promise<void> {
    const polling = async (): Promise<void> => {
      while (this.all.length > 0 && !this.isClosed) await this.poller.poll();
    };
    await Promise.all([polling(), ...this.stores.map((store) => store.follow())]);
  }

  beforeStep(): void {
    this.poller.hurry();
  }

  async beforeAction(): Promise<void> {
    if (this.all.length > 0) await this.poller.poll();
    this.lastActionAt = this.now();
  }

  /** `target` is an app, such as "billing", or one of its instances, such as "billing/0". */
  act(action: ActionName, target: string): Promise<void> {
    return this.actions.act(this.named(target)!, action, target);
  }

  /** Carries out an `aim` step, which replaces any earlier one. */
  aimAt({ app, restartAfterMs }: AimArgs): void {
    this.aimedKills = new AimedKills(this.context.watch.cluster, this.actions, this.named(app)!, restartAfterMs);
  }

  /** Lets the last `aim` step strike if it is due. Only waits call this, so a strike never overlaps another step. */
  async supervise(): Promise<void> {
    if (this.aimedKills) await this.pollAndStrike();
  }

  /**
   * Tests what an `until` asks of an app. While the condition does not hold, this also removes dead and paused members
   * from the app's groups, which would otherwise delay a rebalance until their sessions end.
   */
  async obstacle(app: App, condition: Condition, waitedMs: number): Promise<string | undefined> {
    await this.pollAndStrike();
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
        else if (state !== "up" && app.regularInstances.includes(instance)) await this.act("start", instance.name);
      }
    }
    const patienceMs = hasFailed ? QUIET_MS * 2 : this.patienceMs;
    let seen = await this.untilAtRest(patienceMs, QUIET_MS);
    const app = this.aimedKills?.app;
    if (app && !seen && !hasFailed && !app.problem && unhandled(app.history).missed.length > 0) {
      const isUntried = committedUnfinished(app.history, app.oldestStart).length > 0;
      if (isUntried) await this.actions.restart(app, "lacks outputs, and is restarted to see whether they come");
      seen = await this.untilAtRest(patienceMs, LAST_CHANCE_MS, app.oldestStart);
    }
    if (seen === undefined || hasFailed) return;
    for (const one of this.all)
      one.problem ??= `${one.name} did not come to rest: after ${seconds(patienceMs)}, ${seen}.`;
  }

  /** Judges every app. With `isFinal`, an input that the cluster no longer holds does not count as missed. */
  async reports(isFinal: boolean): Promise<{ apps: Record<string, AppReport>; doubts: string[] }> {
    if (this.all.length > 0) await this.poller.poll();
    const polledAt = this.now();
    await Promise.all(this.stores.map((store) => store.catchUp()));
    const [apps, doubts]: [[string, AppReport][], string[]] = [[], []];
    for (const app of this.all) {
      if (isFinal) app.stored = await app.records.stillStored();
      const report = app.report();
      apps.push([app.name, report]);
      if (app.problem) continue;
      const ofStores = [...app.externalSystems.stores.values()].flatMap(({ doubt }) => (isFinal ? (doubt ?? []) : []));
      doubts.push(...ofStores, ...listed(describeStrayKind(app.name, app.history)));
      if (app.readAt < polledAt) doubts.push(`The store of ${app.name} could not be read.`);
      else if (!app.records.isReadToEnd) doubts.push(`The topics of ${app.name} could not be read to their ends.`);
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
    return this.context.watch.cluster.env.clock.now();
  }

  /**
   * Waits until all apps are at rest at once, since one app's output may be another's input. They must have been quiet
   * for `quietMs`, counted from `since` at the earliest. After a time-out it returns what stands in the way.
   */
  private untilAtRest(patienceMs: number, quietMs: number, since = 0): Promise<string | undefined> {
    const obstacle = async (): Promise<string | undefined> => {
      await this.pollAndStrike();
      for (const app of this.all.filter(({ problem }) => !problem)) {
        await app.removeMembers("down");
        const seen = await restObstacle(app);
        if (seen) return seen;
        if (app.readAt - Math.max(app.lastOutputAt, this.lastActionAt, since) < quietMs) return "outputs keep coming";
      }
      return undefined;
    };
    const progress = (): number => this.all.reduce((sum, app) => sum + app.handled + app.history.commits.length, 0);
    return this.context.watch.until(obstacle, patienceMs, progress);
  }

  private async pollAndStrike(): Promise<void> {
    await this.poller.poll();
    await this.aimedKills?.strikeIfDue();
  }
}
