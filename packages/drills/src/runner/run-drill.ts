// Takes a drill from its file to its report:
//   1. `parseDrill` (language/) has read the file, `checkDrill` (checks/) has checked it, and `resolveSettings`
//      (settings/) has put the command line's settings into it. This file gets the result, a `Drill`.
//   2. `createTopics` makes the topics, each with a load that writes numbered records to it (load/).
//   3. `runSteps` carries out the steps (steps/).
//   4. `comeToRest` repairs every fault, and waits until the replicas agree.
//   5. `buildReport` (report/) holds what the producers were told against what the replicas' files contain (topics/).
// If the drill did harm, the caller may then pass the report to `findRemedies` (remedies/).
import { Admin } from "@tidemark/client";
import { ADMIN_CLIENT_ID, type Cluster, type ClusterFactory } from "@tidemark/cluster";
import { BadInputError, ExplainedError, sleep } from "@tidemark/runtime";
import { Commands } from "../apps/commands.ts";
import { startApps } from "../apps/start-apps.ts";
import { passwordsOf } from "../dependencies/drill-passwords.ts";
import type { Drill, Step } from "../language/schema.ts";
import { clusterSpecOf } from "../language/settings.ts";
import { splitStep, timeOf, unroll } from "../language/step.ts";
import type { Load } from "../load/load.ts";
import { Workload } from "../load/workload.ts";
import { buildReport } from "../report/build-report.ts";
import { toTimelineEntry, type DrillReport } from "../report/report.ts";
import { durabilityOf } from "../settings/holds-for.ts";
import { StepRunner } from "../steps/step-runner.ts";
import { TimedSteps } from "../steps/timed-steps.ts";
import type { TopicUnderTest } from "../topics/topic-under-test.ts";
import { createCoordinatorTopics } from "./coordinator-topics.ts";
import { runsAsWritten, type DrillContext, type DrillOptions } from "./drill-options.ts";
import { DrillStoppedError, DrillWatch } from "./drill-watch.ts";
import { repairAll, untilIsrsAreFull, untilReplicasAgree } from "./settle.ts";

const CONSUMER_PAUSE_MS = 50;
/** Poll less often while apps run, to leave them CPU. */
const BESIDE_APPS_PAUSE_MS = 2000;

/** Starts a cluster, runs the drill on it, and closes the cluster. */
export async function runDrill(
  startCluster: ClusterFactory,
  drill: Drill,
  options: DrillOptions = {},
): Promise<DrillReport> {
  const [report] = await runTogether(startCluster, [drill], options);
  return report!;
}

/**
 * Runs several drills at once on one cluster, as the matrix does. They may differ only in their topics and producers,
 * since all follow the steps of the first.
 */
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

/** The loop in `runSteps` reports that a drill was stopped, so a timed step need not report it again. */
function ignoreStop(error: unknown): undefined {
  if (!(error instanceof DrillStoppedError)) throw error;
}

class DrillRun {
  private readonly watch: DrillWatch;
  private readonly admin: Admin;
  private readonly commands: Commands;
  /** One for each drill. */
  private readonly workloads: Workload[] = [];
  private readonly problems: string[] = [];
  private steps: StepRunner | undefined;
  private timed: TimedSteps | undefined;
  private consuming: Promise<void> | undefined;
  private isOver = false;

  constructor(
    private readonly cluster: Cluster,
    private readonly drills: readonly Drill[],
    private readonly options: DrillOptions,
  ) {
    this.watch = new DrillWatch(cluster, options.signal, options.onGroupRead);
    this.admin = new Admin(cluster.env, { bootstrapServers: cluster.bootstrapServers, "client.id": ADMIN_CLIENT_ID });
    const { host } = options;
    this.commands = new Commands(host!, cluster.env.clock, passwordsOf(drills[0]!, host?.variables));
    cluster.onEvent((event) => {
      const entry = options.onTimeline && !this.isOver && toTimelineEntry(event, this.watch.startedAt);
      if (entry) options.onTimeline?.(entry);
    });
  }

  async run(): Promise<DrillReport[]> {
    const { watch, options, commands } = this;
    await this.createTopics();
    const topicNames = this.topics.map(({ name }) => name);
    const durabilityAtStart = durabilityOf(watch, topicNames);
    const { lenient = !runsAsWritten(options) } = options;
    const steps = (this.steps = new StepRunner(watch, this.admin, this.workloads, { lenient, commands }));

    await this.startPrograms(steps);
    await this.runSteps(steps);
    await this.comeToRest(steps);

    const reports = [];
    for (const workload of this.workloads) {
      const verdict = await steps.judge(workload, { isFinal: true });
      const problems = [...steps.apps.problems, ...this.problems];
      const { passedOver } = steps.untils;
      reports.push(buildReport({ watch, workload, verdict, problems, passedOver, durabilityAtStart }, options));
    }
    await options.onEnd?.(this.context, reports);
    return reports;
  }

  async close(): Promise<void> {
    this.isOver = true;
    this.timed?.cancel();
    await this.steps?.apps.close();
    await Promise.all([this.steps?.groups.close(), ...this.workloads.map((workload) => workload.close())]);
    await Promise.all([this.commands.close(), this.admin.close(), this.watch.close()]);
  }

  private get loads(): Load[] {
    return this.workloads.flatMap(({ loads }) => loads);
  }

  private get topics(): TopicUnderTest[] {
    return this.loads.map(({ topic }) => topic);
  }

  private get context(): DrillContext {
    return { cluster: this.cluster, topic: this.topics[0]!.name };
  }

  private get hasBrokenLoad(): boolean {
    return this.loads.some((load) => load.problem);
  }

  private async createTopics(): Promise<void> {
    const { watch, admin, workloads } = this;
    workloads.push(...this.drills.map((drill) => new Workload(watch, drill)));
    for (const workload of workloads) {
      await createCoordinatorTopics(admin, this.cluster.settings, workload.drill);
      await workload.createTopics(admin, this.options.program, this.commands);
    }
    const isMissing = (): boolean => this.topics.some((topic) => topic.partitions.length === 0);
    await watch.until(() => (isMissing() ? "no topic" : undefined), watch.sessionTimeoutMs);
    await untilReplicasAgree(watch, this.topics);
  }

  /** Starts the user's apps and the user's producer, if the drill has any, and calls `onStart`. */
  private async startPrograms({ apps }: StepRunner): Promise<void> {
    const { watch, options } = this;
    if (apps.all.length > 0 && !this.hasBrokenLoad) {
      await startApps(watch, this.admin, apps.all, this.workloads[0]!.tokens);
    }
    await this.callHook(() => options.onStart?.({ ...this.context, startedAt: watch.startedAt }));
    await Promise.all(this.loads.map((load) => load.begin()));
    if (options.program) this.consumeTraffic();
    apps.follow().catch((error: unknown) => this.isOver || this.cluster.env.halt(error));
  }

  /** Goes through the steps in the file's order. A step with an `at` starts by itself, and is only waited for here. */
  private async runSteps(steps: StepRunner): Promise<void> {
    const { options, loads, watch } = this;
    const drill = this.drills[0]!;
    const timed = (this.timed = new TimedSteps(watch, drill, async (step, number) => {
      const problem = await this.attempt(steps, step, number).catch(ignoreStop);
      if (problem) watch.note(problem);
    }));
    const all = unroll(drill.steps);
    const due = all.map(({ step, number }) => (timeOf(step) === undefined ? undefined : timed.add(step, number)));
    const keptOpen = options.keepOpen?.({ watch, timed, loads });
    for (const [index, { step, number }] of all.entries()) {
      if (this.hasBrokenLoad || steps.apps.problems.length > 0) return timed.cancel();
      if (options.hasSeenEnough?.()) {
        timed.cancel();
        break;
      }
      const context = { ...this.context, step, index, apps: steps.apps.all };
      await options.beforeStep?.(context);
      if (due[index]) await watch.awaitUnlessStopped(due[index]);
      else if (await this.attempt(steps, step, number)) {
        for (const load of loads) load.traffic("stop");
        timed.cancel();
        return timed.finish();
      }
      await this.callHook(() => options.afterStep?.(context));
    }
    await keptOpen;
    await timed.finish();
    for (const { topic, flowing } of loads) if (!flowing) await topic.catchUp();
  }

  /** Repairs the cluster, and lets producers, apps and groups finish, so that no record is judged while on its way. */
  private async comeToRest({ apps, groups, actions }: StepRunner): Promise<void> {
    const { watch, loads, topics, problems } = this;
    const hasFailed = problems.length > 0;
    await repairAll(watch);
    if (loads.some((load) => load.flowing)) await untilIsrsAreFull(watch, topics);
    await Promise.all(loads.map((load) => load.finish(actions.longestClientDelayMs)));
    for (const { transactions } of this.workloads.map(({ producers }) => producers)) {
      if (transactions.ids.length === 0) continue;
      await untilIsrsAreFull(watch, topics);
      watch.note("a new producer takes each transactional.id, which ends whatever the coordinator has open");
      problems.push(...(await transactions.finish()));
    }
    if (apps.all.length > 0 && !this.hasBrokenLoad) {
      await untilIsrsAreFull(watch, topics);
      await apps.finish(hasFailed);
    }
    const unsettled = await untilReplicasAgree(watch, topics);
    if (unsettled) problems.push(`The cluster did not settle after the last step: ${unsettled}.`);
    problems.push(...(await groups.catchUp()));
    this.isOver = true;
    await this.consuming;
  }

  /** Runs one step. If the step fails, this notes the problem and returns it. */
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
      await this.callHook(() => this.options.onFailedStep?.(step));
      return problem;
    }
  }

  /**
   * Calls a hook. In the simulator the drill then resumes from a timer that was set before the hook ran, so it resumes
   * at the same point among the other events whether there is a hook or not.
   */
  private async callHook(hook: () => Promise<void> | void): Promise<void> {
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
    while (!this.isOver) {
      for (const { topic } of this.loads.filter(({ flowing }) => flowing)) {
        await topic.catchUp();
        // The brokers keep what retention deletes until the ledger has read it, so take it now to free the disk.
        topic.ledger.takeDiscards();
      }
      await sleep(cluster.env.clock, pauseMs);
    }
  }
}
