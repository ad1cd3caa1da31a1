import { brokerConfigs, resolveConfig } from "@tidemark/metadata";
import { ExplainedError } from "@tidemark/runtime";
import { seconds } from "@tidemark/wording";
import type { App } from "../apps/app.ts";
import type { Apps } from "../apps/apps.ts";
import { needsApp, type Condition } from "../language/schema.ts";
import { tellCondition } from "../language/tell-step.ts";
import type { Load } from "../load/load.ts";
import type { CommittedOffsets } from "../groups/committed-offsets.ts";
import { TopicConditions } from "./topic-conditions.ts";
import type { DrillWatch } from "../runner/drill-watch.ts";
import type { DrillGroups } from "../groups/drill-groups.ts";
import type { PassedOver } from "../report/report.ts";

/** How long a wait lasts past the relevant timers, if it may be passed over and if it may not. */
const MARGIN_MS = 1500;
const STRICT_MARGIN_MS = 15_000;
/** How long an optional `until` waits for an app. It exceeds the 5 s at which clients commit by default. */
const OPTIONAL_APP_MS = 8000;

const concernsGroup = ({ consumed, members, lag, committed }: Condition): boolean =>
  (consumed ?? members ?? lag ?? committed) !== undefined;

/** Carries out `until` steps, and keeps a list of those that were passed over. */
export class UntilRunner {
  readonly passedOver: PassedOver[] = [];
  private readonly conditions: Map<Load, TopicConditions>;

  constructor(
    private readonly watch: DrillWatch,
    private readonly loads: readonly Load[],
    private readonly consumers: {
      readonly groups: DrillGroups;
      readonly commits: CommittedOffsets;
      readonly apps: Apps;
    },
    private readonly lenient: boolean,
  ) {
    this.conditions = new Map(loads.map((load) => [load, new TopicConditions(watch, load.topic)]));
  }

  /** An action may lead to a truncation, which can be noticed in the files only by comparing with an earlier sample. */
  beforeAction(): void {
    for (const { truncations } of this.conditions.values()) truncations.sample();
  }

  /** `loads` has the load of the condition's topic in each workload. */
  async until(written: Condition, loads: readonly Load[], step: number): Promise<void> {
    const { watch } = this;
    const condition = loads[0]!.adapt(written);
    const [{ apps }, { clock }] = [this.consumers, watch.cluster.env];
    const [app, since] = [this.appOf(condition, loads[0]!), clock.now()];
    const tests = loads.map((load) => this.conditions.get(load)!);
    const obstacle = async (): Promise<string | undefined> => {
      if (this.loads.some((load) => load.problem) || apps.problems.length > 0) return undefined;
      if (!app) await apps.supervise();
      if (condition.pending === 0 && loads.some(({ backlog }) => backlog)) return "records have yet to be sent";
      for (const test of tests) {
        const seen = await test.obstacle(condition);
        if (seen) return seen;
      }
      if (app) return apps.obstacle(app, condition, clock.now() - since);
      return this.ofGroup(condition, loads[0]!);
    };
    const timeoutMs = condition.timeoutMs ?? this.patienceMs(condition, loads[0]!, app);
    for (const test of tests) test.begin();
    const seen = await watch.until(obstacle, timeoutMs, () => this.progress(condition, loads[0]!, app));
    for (const test of tests) test.end(condition);
    for (const { topic } of condition.read === undefined ? [] : loads) {
      watch.note(`a consumer has read ${topic.writer.ledger.reads} records`, topic.name);
    }
    if (seen === undefined && condition.error) watch.note(`the producer has met ${condition.error}`);
    if (seen === undefined) return;
    const controller = watch.cluster.state("controller");
    const waited = `waited ${seconds(timeoutMs)} ${tellCondition(written)}`;
    const saw = `saw that ${seen}${controller === "up" ? "" : `, while the controller is ${controller}`}`;
    if (!this.lenient && !written.optional) throw new ExplainedError(`It ${waited}, and ${saw}.`);
    this.passedOver.push({ step, until: written, saw: seen });
    watch.note(`the drill goes on: it ${waited}, and ${saw}`);
  }

  /**
   * Finds the app that a condition is about, if any. A condition on a group means the group of the app that reads the
   * topic, unless the drill's own members read that topic.
   */
  private appOf(condition: Condition, { topic }: Load): App | undefined {
    const { apps } = this.consumers;
    const { app, consumed } = condition;
    const isAnApps = needsApp(condition);
    if (app !== undefined) return apps.named(app);
    if (!isAnApps && (!concernsGroup(condition) || consumed !== undefined || topic.ledger.groupReads)) return undefined;
    return apps.all.find(({ spec }) => spec.reads === topic.name) ?? (isAnApps ? apps.all[0] : undefined);
  }

  private async ofGroup(condition: Condition, { topic }: Load): Promise<string | undefined> {
    if (!concernsGroup(condition)) return undefined;
    const group = this.consumers.groups.of(topic.name);
    return (await group.obstacle(condition)) ?? this.consumers.commits.obstacle(group.id, topic, condition);
  }

  /** A number that measures progress towards the condition. Each change of it restarts the time-out. */
  private progress(
    { acked, newAcks, pending, consumed, handled = 0, lag, caughtUp }: Condition,
    { topic, flowing, backlog }: Load,
    app?: App,
  ): number {
    if (app) return Math.min(app.handled, (lag ?? caughtUp) === undefined || flowing ? handled : Infinity);
    const read = Math.min(consumed ?? 0, topic.ledger.groupReads?.total ?? 0);
    const sent = pending === 0 && backlog ? topic.writer.ledger.size : 0;
    return read + sent + ((acked ?? newAcks) === undefined ? 0 : topic.writer.ledger.count("acked"));
  }

  /** The default time-out of a wait, which is long enough for each timer that could bring the condition about. */
  private patienceMs(condition: Condition, { topic, deliveryTimeoutMs }: Load, app?: App): number {
    if (app || ((condition.held ?? condition.touched) && this.consumers.apps.all.length > 0)) {
      return condition.optional ? OPTIONAL_APP_MS : this.consumers.apps.patienceMs;
    }
    const { isr, hw, read, event, error, pending, acked, newAcks, optional } = condition;
    const lag =
      (isr ?? hw ?? read ?? event ?? error ?? pending ?? acked ?? newAcks) === undefined
        ? 0
        : this.watch.config(topic.name)["replica.lag.time.max.ms"] * 1.5;
    const answers = (event ?? error ?? pending) === undefined ? 0 : deliveryTimeoutMs;
    const rebalance = concernsGroup(condition) ? this.consumers.groups.of(topic.name).slowestTimerMs * 2 : 0;
    const timers = resolveConfig(brokerConfigs, this.watch.cluster.settings);
    const deletes = (condition.logStart ?? condition.kept) !== undefined || event === "segment-deleted";
    const isCompacted = this.watch.config(topic.name)["cleanup.policy"].includes("compact");
    const cleaning = deletes ? timers[isCompacted ? "log.cleaner.backoff.ms" : "log.retention.check.interval.ms"] : 0;
    const margin = this.lenient || optional ? MARGIN_MS : STRICT_MARGIN_MS;
    return Math.max(this.watch.sessionTimeoutMs, lag, answers, rebalance, cleaning) + margin;
  }
}
