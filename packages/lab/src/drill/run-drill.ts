import { Admin } from "@tidemark/client";
import { checkSettings, topicConfigs, type Settings } from "@tidemark/protocol";
import { ExplainedError, sleep } from "@tidemark/runtime";
import type { Cluster, ClusterFactory } from "../cluster.ts";
import { ClaimsWriter } from "../ledger/claims-writer.ts";
import { NumberedWriter } from "../ledger/numbered-writer.ts";
import { ClusterWatch, DrillStoppedError } from "./cluster-watch.ts";
import { OwnLoad, type Load } from "./load.ts";
import { Observer } from "./observer.ts";
import { ProgramLoad, type ProgramLauncher } from "./program-load.ts";
import { checkExpectations, toTimelineEntry, type DrillReport, type TimelineEntry } from "./report.ts";
import type { Drill, Step } from "./schema.ts";
import { assignmentsOf, clusterSpecOf, describeRules, producerSettingsOf, withSettings } from "./settings.ts";
import { mend, settle } from "./settle.ts";
import { StepRunner } from "./step-runner.ts";
import { splitStep } from "./step.ts";
import { Subject } from "./subject.ts";

const CONSUMER_PAUSE_MS = 50;

export interface StepContext {
  readonly cluster: Cluster;
  readonly topic: string;
  readonly step: Step;
  /** From 0. */
  readonly index: number;
}

export interface DrillHooks {
  /** The topic exists, and no step has run. */
  onStart?(context: Pick<StepContext, "cluster" | "topic">): Promise<void> | void;
  /** The drill waits for these two. The cluster's timers do not. */
  beforeStep?(context: StepContext): Promise<void> | void;
  afterStep?(context: StepContext): Promise<void> | void;
  /** The ledger is counted, and the cluster still runs. */
  onEnd?(context: Pick<StepContext, "cluster" | "topic">): Promise<void> | void;
  onTimeline?(entry: TimelineEntry): void;
}

export interface DrillOptions extends DrillHooks {
  /** Over the drill's own settings. Its expectations are then not enforced. */
  readonly overrides?: Settings;
  /** An `until` that does not come true soon is noted and passed over. The default is true under `overrides`. */
  readonly lenient?: boolean;
  /** The user's producer, in place of the drill's. */
  readonly program?: ProgramLauncher;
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
  written: readonly Drill[],
  options: DrillOptions = {},
): Promise<DrillReport[]> {
  const drills = written.map((drill) => withSettings(drill, options.overrides ?? {}));
  const cluster = await startCluster(clusterSpecOf(drills[0]!));
  const run = new DrillRun(cluster, drills, options);
  try {
    return await run.run();
  } finally {
    await run.close().finally(() => cluster.close());
  }
}

class DrillRun {
  private readonly watch: ClusterWatch;
  private readonly observer: Observer;
  private readonly admin: Admin;
  private readonly loads: Load[] = [];
  private readonly problems: string[] = [];
  private readonly startedAt: number;
  private readonly enforced: boolean;
  private steps: StepRunner | undefined;
  private over = false;

  constructor(
    private readonly cluster: Cluster,
    private readonly drills: readonly Drill[],
    private readonly options: DrillOptions,
  ) {
    this.watch = new ClusterWatch(cluster, options.signal);
    this.observer = new Observer(this.watch);
    this.admin = new Admin(cluster.env, { bootstrapServers: cluster.bootstrapServers });
    this.startedAt = cluster.env.clock.now();
    this.enforced = Object.keys(options.overrides ?? {}).length === 0 && options.program === undefined;
    cluster.onEvent((event) => {
      const entry = options.onTimeline && !this.over && toTimelineEntry(event, this.startedAt);
      if (entry) options.onTimeline?.(entry);
    });
  }

  async run(): Promise<DrillReport[]> {
    const { watch, loads, cluster } = this;
    for (const drill of this.drills) loads.push(await this.prepare(drill));
    const subjects = loads.map((load) => load.subject);
    const context = { cluster, topic: subjects[0]!.topic };
    const missing = (): boolean => subjects.some((subject) => subject.partitions.length === 0);
    await watch.until(() => (missing() ? "no topic" : undefined), watch.sessionTimeoutMs);
    await settle(watch, subjects);
    await this.options.onStart?.(context);
    await Promise.all(loads.map((load) => load.begin()));
    const consuming = this.consumeTraffic();

    await this.runSteps(context);
    await mend(watch);
    if (loads.some((load) => load.flowing)) await settle(watch, subjects, true);
    await Promise.all(loads.map((load) => load.finish()));
    const unsettled = await settle(watch, subjects);
    if (unsettled) this.problems.push(`The cluster did not settle after the last step: ${unsettled}.`);
    const groupProblem = await this.steps?.group?.catchUp();
    if (groupProblem) this.problems.push(`In the group, ${groupProblem}`);
    this.over = true;
    await consuming;

    const reports = [];
    for (const [index, drill] of this.drills.entries()) reports.push(await this.report(drill, loads[index]!));
    await this.options.onEnd?.(context);
    return reports;
  }

  async close(): Promise<void> {
    this.over = true;
    this.watch.close();
    await Promise.all([this.steps?.group?.close(), ...this.loads.map((load) => load.close())]);
    await Promise.all([this.admin.close(), this.observer.close()]);
  }

  private async prepare(drill: Drill): Promise<Load> {
    const { watch, observer, cluster } = this;
    const [topic, assignments] = [drill.topic?.name ?? "drill", assignmentsOf(drill)];
    const config = checkSettings(topicConfigs, drill.topic?.config ?? {});
    await this.admin.createTopic(topic, { assignment: assignments, config });
    const { program } = this.options;
    if (program)
      return new ProgramLoad(watch, new Subject(watch, observer, topic, new ClaimsWriter(cluster.env.clock)), program);
    const writer = new NumberedWriter(cluster.env, {
      bootstrapServers: cluster.bootstrapServers,
      topic,
      partitions: assignments.length,
      settings: producerSettingsOf(drill),
    });
    return new OwnLoad(watch, new Subject(watch, observer, topic, writer));
  }

  private async runSteps(context: Pick<StepContext, "cluster" | "topic">): Promise<void> {
    const { options, loads } = this;
    this.steps = new StepRunner(this.watch, this.observer, this.admin, loads, options.lenient ?? !this.enforced);
    for (const [index, step] of this.drills[0]!.steps.entries()) {
      if (loads.some((load) => load.problem)) return;
      await options.beforeStep?.({ ...context, step, index });
      try {
        await this.steps.run(step);
      } catch (error) {
        if (!(error instanceof ExplainedError) || error instanceof DrillStoppedError) throw error;
        this.problems.push(`Step ${index + 1} (${splitStep(step)[0]}) failed. ${error.message}`);
        for (const load of loads) load.traffic("stop");
        return;
      }
      await options.afterStep?.({ ...context, step, index });
    }
    for (const { subject, flowing } of loads) if (!flowing) await subject.catchUp();
  }

  /** Under background traffic the consumer reads all the time, as an application's would. */
  private async consumeTraffic(): Promise<void> {
    const { drills, options, cluster } = this;
    if (!options.program && !drills[0]!.steps.some((step) => typeof step === "object" && "traffic" in step)) return;
    while (!this.over) {
      for (const { subject, flowing } of this.loads) if (flowing) await subject.catchUp();
      await sleep(cluster.env.clock, CONSUMER_PAUSE_MS);
    }
  }

  private async report(drill: Drill, { subject, problem }: Load): Promise<DrillReport> {
    const group = this.steps?.group;
    let skipped = 0;
    const { unread, ...verdict } = await subject.audit(
      group && ((id) => void (skipped += Number(!group.hasRead(subject.writer.valueOf(id))))),
    );
    const ledger = { ...verdict.ledger, ...(group && { readTwice: group.readTwice, skipped }) };
    const problems = [...(problem ? [problem] : []), ...this.problems];
    if (unread.length > 0)
      problems.push(`Partitions ${unread.join(", ")} could not be read, so their records are not judged.`);
    if (this.options.program && ledger.acked > 0 && ledger.lost === ledger.acked && ledger.readThenLost === 0) {
      problems.push("No line of the command is in the topic. It must write to KAFKA_TOPIC, and print only the values.");
    }
    const expectations = this.options.program ? [] : checkExpectations(drill.expect ?? {}, ledger);
    const met = this.options.program ? ledger.lost === 0 : !this.enforced || expectations.every((one) => one.met);
    const timeline = this.watch.events.flatMap((event) => toTimelineEntry(event, this.startedAt) ?? []);
    return {
      drill: drill.name,
      passed: met && problems.length === 0,
      rules: describeRules(subject.settings),
      about: drill.about,
      lesson: drill.lesson,
      topic: subject.topic,
      overrides: this.options.overrides ?? {},
      problems,
      ...verdict,
      ledger,
      expectations,
      enforced: this.enforced,
      timeline: timeline.sort((a, b) => a.atMs - b.atMs),
      tookMs: Math.round(this.cluster.env.clock.now() - this.startedAt),
    };
  }
}
