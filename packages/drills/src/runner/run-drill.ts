import { Admin } from "@tidemark/client";
import { ADMIN_CLIENT_ID, type Cluster, type ClusterFactory } from "@tidemark/cluster";
import type { Settings } from "@tidemark/metadata";
import { OFFSETS_TOPIC, TRANSACTION_TOPIC } from "@tidemark/protocol";
import { BadInputError, ExplainedError, sleep } from "@tidemark/runtime";
import type { AppHost } from "../apps/app-host.ts";
import type { App } from "../apps/app.ts";
import { Commands } from "../apps/commands.ts";
import { startApps } from "../apps/start-apps.ts";
import { passwordsOf } from "../dependencies/drill-passwords.ts";
import type { Drill, Expectations, Step } from "../language/schema.ts";
import { clusterSpecOf } from "../language/settings.ts";
import { splitStep, timeOf, unroll } from "../language/step.ts";
import type { Load } from "../load/load.ts";
import type { ProgramLauncher } from "../load/program-load.ts";
import { describeRules, durabilityOf, type HoldsFor } from "../settings/holds-for.ts";
import { DrillStoppedError, DrillWatch, type GroupRead } from "./drill-watch.ts";
import { checkExpectations, mergeExpectations, ownExpectations } from "../report/expectations.ts";
import { harmsIn, toTimelineEntry, type DrillReport, type TimelineEntry } from "../report/report.ts";
import { mend, settle } from "./settle.ts";
import type { RunningDrill } from "./running-drill.ts";
import { Stage } from "../load/workload.ts";
import { StepRunner } from "../steps/step-runner.ts";
import { TimedSteps } from "../steps/timed-steps.ts";

const CONSUMER_PAUSE_MS = 50;
/** Poll less often while apps run, to leave them CPU. */
const BESIDE_APPS_PAUSE_MS = 2000;

/** The steps in the file's order notice that a drill was stopped, so those with a time need not. */
function ignoreStop(error: unknown): undefined {
  if (!(error instanceof DrillStoppedError)) throw error;
}

export interface StepContext {
  readonly cluster: Cluster;
  readonly topic: string;
  readonly step: Step;
  /** From 0, with each `repeat` written out. */
  readonly index: number;
  /** They keep their evidence when the run is over. */
  readonly apps: readonly App[];
}

export interface DrillHooks {
  /** The topic exists, and no step has run. */
  onStart?(context: Pick<StepContext, "cluster" | "topic"> & { readonly startedAt: number }): Promise<void> | void;
  /**
   * The drill waits for these two. The cluster's timers do not. In the simulator, an `afterStep` that only looks leaves
   * the run as it would be without it.
   */
  beforeStep?(context: StepContext): Promise<void> | void;
  afterStep?(context: StepContext): Promise<void> | void;
  /** A step has failed, and nothing has been mended. Unless it has a time, it is the last, and `afterStep` is not called. */
  onFailedStep?(step: Step): Promise<void> | void;
  /** Asked before each step. Once it is true, the drill ends as if it had no more steps. */
  hasSeenEnough?(): boolean;
  /** Called as the first step begins. The drill stays open for more steps with a time, until this resolves. */
  keepOpen?(drill: RunningDrill): Promise<void>;
  /** The ledger is counted, and the cluster still runs. */
  onEnd?(context: Pick<StepContext, "cluster" | "topic">, reports: readonly DrillReport[]): Promise<void> | void;
  onTimeline?(entry: TimelineEntry): void;
  /** `isRepeat` if the group had read that record before. */
  readonly onGroupRead?: (read: GroupRead, isRepeat: boolean) => void;
}

export interface DrillOptions extends DrillHooks {
  /** The settings that were put into the drill from outside, as `resolveSettings` lists them. */
  readonly overrides?: Settings;
  /** The drill's expectations say what its own settings do, as a built-in drill's do, so `overrides` drop them. */
  readonly isDemonstration?: boolean;
  /** Enforced whatever else is given, and over the drill's own where those are. */
  readonly expect?: Expectations | undefined;
  /** An `until` that does not come true soon is noted and passed over. The default is true under `overrides`. */
  readonly lenient?: boolean;
  /** The user's producer, in place of the drill's. */
  readonly program?: ProgramLauncher;
  /** Runs the commands of the drill's `apps`. Without it, a drill that has any is refused. */
  readonly host?: AppHost | undefined;
  /** Once aborted, the run cleans up and rejects with a `DrillStoppedError`. */
  readonly signal?: { readonly aborted: boolean };
}

/** Runs a drill on a cluster of its own, and closes that. */
export async function runDrill(
  startCluster: ClusterFactory,
  drill: Drill,
  options: DrillOptions = {},
): Promise<DrillReport> {
  const [report] = await runTogether(startCluster, [drill], options);
  return report!;
}

/** Runs drills that differ only in their topics and producers as one, on one cluster. The first gives the steps. */
export async function runTogether(
  startCluster: ClusterFactory,
  drills: readonly Drill[],
  options: DrillOptions = {},
): Promise<DrillReport[]> {
  if (drills.some(({ apps }) => apps) && !options.host) {
    throw new BadInputError("This drill has apps. They are real programs, and cannot reach a simulated cluster.");
  }
  const cluster = await startCluster(clusterSpecOf(drills[0]!));
  const run = new DrillRun(cluster, drills, options);
  try {
    return await run.run();
  } finally {
    await run.close().finally(() => cluster.close());
  }
}

class DrillRun {
  private readonly watch: DrillWatch;
  private readonly admin: Admin;
  private readonly commands: Commands;
  private readonly stages: Stage[] = [];
  private readonly problems: string[] = [];
  private readonly isAsWritten: boolean;
  private durabilityAtStart: HoldsFor["topics"] = [];
  private steps: StepRunner | undefined;
  private timed: TimedSteps | undefined;
  private consuming: Promise<void> | undefined;
  private over = false;

  constructor(
    private readonly cluster: Cluster,
    private readonly drills: readonly Drill[],
    private readonly options: DrillOptions,
  ) {
    this.watch = new DrillWatch(cluster, options.signal, options.onGroupRead);
    this.admin = new Admin(cluster.env, { bootstrapServers: cluster.bootstrapServers, "client.id": ADMIN_CLIENT_ID });
    const { host } = options;
    this.commands = new Commands(host!, cluster.env.clock, passwordsOf(drills[0]!, host?.variables));
    this.isAsWritten = Object.keys(options.overrides ?? {}).length === 0 && options.program === undefined;
    cluster.onEvent((event) => {
      const entry = options.onTimeline && !this.over && toTimelineEntry(event, this.watch.startedAt);
      if (entry) options.onTimeline?.(entry);
    });
  }

  async run(): Promise<DrillReport[]> {
    const { watch, stages, cluster, commands } = this;
    stages.push(...this.drills.map((drill) => new Stage(watch, drill)));
    for (const stage of stages) await stage.prepare(this.admin, this.options.program, commands);
    const { loads } = this;
    const topics = loads.map((load) => load.topic);
    const context = { cluster, topic: topics[0]!.name };
    const missing = (): boolean => topics.some((topic) => topic.partitions.length === 0);
    await watch.until(() => (missing() ? "no topic" : undefined), watch.sessionTimeoutMs);
    await settle(watch, topics);
    this.durabilityAtStart = durabilityOf(
      watch,
      topics.map(({ name }) => name),
    );
    const { lenient = !this.isAsWritten } = this.options;
    const steps = (this.steps = new StepRunner(watch, this.admin, stages, { lenient, commands }));
    const { apps } = steps;
    const runsApps = (): boolean => apps.all.length > 0 && !loads.some((load) => load.problem);
    if (runsApps()) await startApps(watch, this.admin, apps.all, stages[0]!.tokens);
    await this.look(() => this.options.onStart?.({ ...context, startedAt: watch.startedAt }));
    await Promise.all(loads.map((load) => load.begin()));
    if (this.options.program) this.consumeTraffic();
    apps.follow().catch((error: unknown) => this.over || cluster.env.halt(error));

    await this.runSteps(steps, context);
    const hasFailed = this.problems.length > 0;
    await mend(watch);
    if (loads.some((load) => load.flowing)) await settle(watch, topics, true);
    await Promise.all(loads.map((load) => load.finish()));
    for (const { transactions } of stages.map(({ producers }) => producers)) {
      if (transactions.ids.length === 0) continue;
      await settle(watch, topics, true);
      watch.note("a new producer takes each transactional.id, which ends whatever the coordinator has open");
      this.problems.push(...(await transactions.finish()));
    }
    if (runsApps()) {
      await settle(watch, topics, true);
      await apps.finish(hasFailed);
    }
    const unsettled = await settle(watch, topics);
    if (unsettled) this.problems.push(`The cluster did not settle after the last step: ${unsettled}.`);
    this.problems.push(...(await this.steps!.groups.catchUp()));
    this.over = true;
    await this.consuming;

    const reports = [];
    for (const stage of stages) reports.push(await this.report(stage));
    await this.options.onEnd?.(context, reports);
    return reports;
  }

  async close(): Promise<void> {
    this.over = true;
    this.timed?.cancel();
    await this.steps?.apps.close();
    await Promise.all([this.steps?.groups.close(), ...this.stages.map((stage) => stage.close())]);
    await Promise.all([this.commands.close(), this.admin.close(), this.watch.close()]);
  }

  private get loads(): Load[] {
    return this.stages.flatMap(({ loads }) => loads);
  }

  private async runSteps(steps: StepRunner, context: Pick<StepContext, "cluster" | "topic">): Promise<void> {
    const { options, loads, watch } = this;
    const drill = this.drills[0]!;
    const timed = (this.timed = new TimedSteps(watch, drill, async (step, number) => {
      const problem = await this.attempt(steps, step, number).catch(ignoreStop);
      if (problem) watch.note(problem);
    }));
    const all = unroll(drill.steps);
    const due = all.map(({ step, number }) => (timeOf(step) === undefined ? undefined : timed.add(step, number)));
    const isOpen = options.keepOpen?.({ watch, timed, loads, groups: steps.groups });
    for (const [index, { step, number }] of all.entries()) {
      if (loads.some((load) => load.problem) || steps.apps.problems.length > 0) return timed.cancel();
      if (options.hasSeenEnough?.()) {
        timed.cancel();
        break;
      }
      await options.beforeStep?.({ ...context, step, index, apps: steps.apps.all });
      if (due[index]) await watch.awaitUnlessStopped(due[index]);
      else if (await this.attempt(steps, step, number)) {
        for (const load of loads) load.traffic("stop");
        timed.cancel();
        return timed.finish();
      }
      await this.look(() => options.afterStep?.({ ...context, step, index, apps: steps.apps.all }));
    }
    await isOpen;
    await timed.finish();
    for (const { topic, flowing } of loads) if (!flowing) await topic.catchUp();
  }

  /** Returns the problem, if the step fails. */
  private async attempt(steps: StepRunner, step: Step, number: number): Promise<string | undefined> {
    const [name] = splitStep(step);
    try {
      await steps.run(step, number);
      if (name === "traffic") this.consumeTraffic();
      return undefined;
    } catch (error) {
      if (!(error instanceof ExplainedError) || error instanceof DrillStoppedError) throw error;
      const problem = `Step ${number} (${name}) failed. ${error.message}`;
      this.problems.push(problem);
      await this.look(() => this.options.onFailedStep?.(step));
      return problem;
    }
  }

  /** In virtual time the drill goes on from a timer that was set before the hook, and so at the same point without one. */
  private async look(hook: () => Promise<void> | void): Promise<void> {
    const { clock } = this.cluster.env;
    const turn = clock.setTimerAt && sleep(clock, 0);
    await hook();
    await turn;
  }

  /** Under background traffic the consumer reads all the time, as an application's would. */
  private consumeTraffic(): void {
    this.consuming ??= this.readWhileFlowing();
  }

  private async readWhileFlowing(): Promise<void> {
    const { drills, cluster } = this;
    const pauseMs = drills[0]!.apps ? BESIDE_APPS_PAUSE_MS : CONSUMER_PAUSE_MS;
    while (!this.over) {
      for (const { topic } of this.loads.filter(({ flowing }) => flowing)) {
        await topic.catchUp();
        // Otherwise all that retention deletes would stay on the disk until the end.
        topic.ledger.takeDiscards();
      }
      await sleep(cluster.env.clock, pauseMs);
    }
  }

  private holdsFor({ drill, loads, producers }: Stage): HoldsFor {
    const own = this.durabilityAtStart.filter(({ topic }) => loads.some((load) => load.topic.name === topic));
    const internal = [OFFSETS_TOPIC, TRANSACTION_TOPIC].filter((name) => !own.some(({ topic }) => topic === name));
    const acks = this.options.program ? [] : [...new Set(producers.all.map((producer) => producer.acks))];
    const hasPrograms = (this.options.program ?? drill.apps) !== undefined;
    return { topics: [...own, ...durabilityOf(this.watch, internal)], acks, hasPrograms };
  }

  private async report(stage: Stage): Promise<DrillReport> {
    const { program, expect, overrides = {} } = this.options;
    const { drill, loads } = stage;
    const { topic } = loads[0]!;
    const { doubts, ...verdict } = await this.steps!.judge(stage, true);
    const { ledger } = verdict;
    const problems = [
      ...this.watch.accidents(),
      ...loads.flatMap(({ problem }) => problem ?? []),
      ...this.steps!.apps.problems,
      ...this.problems,
      ...doubts,
    ];
    const neverArrived = verdict.lostRuns.every(({ cause }) => cause.kind === "never-arrived");
    if (program && ledger.acked > 0 && ledger.lost === ledger.acked && neverArrived) {
      problems.push("No line of the command is in the topic. It must write to KAFKA_TOPIC, and print only the values.");
    }
    const keepsOwn = this.isAsWritten || !(program || this.options.isDemonstration);
    // Expectations that were dropped are still shown, unless others take their place.
    const showsOwn = keepsOwn || !(program ?? expect);
    const expectations = [
      ...(showsOwn ? stage.expectations : []),
      ...checkExpectations(mergeExpectations(showsOwn ? ownExpectations(drill) : undefined, expect), verdict),
    ];
    const enforced = this.isAsWritten || expect !== undefined || (keepsOwn && expectations.length > 0);
    const mustLoseNothing = program !== undefined && expect?.lost === undefined;
    const met = (!enforced || expectations.every((one) => one.met)) && !(mustLoseNothing && ledger.lost > 0);
    const isHarmed =
      harmsIn(ledger).length > 0 || Object.values(verdict.apps).some((app) => app.missed + app.handledTwice > 0);
    const timeline = this.watch.events
      .filter(
        (event) => event.kind !== "note" || event.topic === undefined || Object.hasOwn(verdict.topics, event.topic),
      )
      .flatMap((event) => toTimelineEntry(event, this.watch.startedAt) ?? []);
    return {
      drill: drill.name,
      passed: met && problems.length === 0,
      rules: describeRules(topic.settings),
      holdsFor: this.holdsFor(stage),
      about: drill.about,
      lesson: drill.lesson,
      topic: topic.name,
      producer: program ? "command" : "drill",
      overrides,
      problems,
      passedOver: this.steps!.waiter.passedOver,
      ...verdict,
      remedies: [],
      remedySearch: { outcome: !isHarmed ? "no-harm" : (program ?? drill.apps) ? "not-replayable" : "not-run" },
      expectations,
      enforced,
      timeline: timeline.sort((a, b) => a.atMs - b.atMs),
      tookMs: Math.round(this.cluster.env.clock.now() - this.watch.startedAt),
    };
  }
}
