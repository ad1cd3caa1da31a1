import type { Admin } from "@tidemark/client";
import { isActionName } from "@tidemark/cluster";
import { checkSettings, topicConfigs } from "@tidemark/metadata";
import { background, sleep } from "@tidemark/runtime";
import { nodeName } from "@tidemark/wording";
import { Apps } from "../apps/apps.ts";
import type { Commands } from "../apps/commands.ts";
import { CommittedOffsets } from "../groups/committed-offsets.ts";
import { DrillGroups } from "../groups/drill-groups.ts";
import type { Condition, Step, StepValues } from "../language/schema.ts";
import { aimArgs, configsIn, deleteArgs, endArgs, joinArgs, produceArgs } from "../language/step.ts";
import { splitStep, timeOf, topicIn } from "../language/step.ts";
import type { Load } from "../load/load.ts";
import type { Workload } from "../load/workload.ts";
import type { DrillVerdict } from "../report/drill-verdict.ts";
import { checkExpectations } from "../report/expectations.ts";
import type { DrillReport } from "../report/report.ts";
import type { DrillWatch } from "../runner/drill-watch.ts";
import { ActionRunner } from "./action-runner.ts";
import { NETWORK_GRACE_MS, partitionsOf, type ActiveStep } from "./active-step.ts";
import { deleteRecords, deleteTopic } from "./deletions.ts";
import { UntilRunner } from "./until-runner.ts";

/** How long a `set` step waits for the leaders to learn the new config. */
const CONFIG_SPREAD_MS = 2000;

/**
 * Carries out one step at a time. Actions go to the `ActionRunner`, `until` goes to the `UntilRunner`, and each other
 * step has a handler here. When drills run together, a step on a topic is done in each drill's workload.
 */
export class StepRunner {
  readonly groups: DrillGroups;
  readonly apps: Apps;
  readonly untils: UntilRunner;
  readonly actions: ActionRunner;
  private readonly loads: readonly Load[];

  constructor(
    private readonly watch: DrillWatch,
    private readonly admin: Admin,
    private readonly workloads: readonly Workload[],
    { lenient, commands }: { lenient: boolean; commands: Commands },
  ) {
    this.loads = workloads.flatMap(({ loads }) => loads);
    this.groups = new DrillGroups(watch, workloads[0]!);
    const commits = new CommittedOffsets(watch);
    this.apps = new Apps(
      { watch, commits, commands, tokens: workloads[0]!.tokens, kindOf: (token) => workloads[0]!.kindOf(token) },
      workloads[0]!,
    );
    this.untils = new UntilRunner(watch, this.loads, { groups: this.groups, apps: this.apps, commits }, lenient);
    this.actions = new ActionRunner(watch, workloads, { groups: this.groups, apps: this.apps, untils: this.untils });
  }

  async run(step: Step, number: number): Promise<void> {
    const [name, value] = splitStep(step);
    const named = topicIn(step) ?? this.apps.named((value as Condition | null)?.app)?.spec.reads;
    const index = this.workloads[0]!.loads.findIndex(({ topic }) => topic.name === named);
    const loads = this.workloads.map((workload) => workload.loads[Math.max(0, index)]!);
    const active = { loads, number, isTimed: timeOf(step) !== undefined };
    if (name === "at") return;
    await this.watch.refresh();
    this.apps.beforeStep();
    if (!isActionName(name)) return this.handlers[name as keyof typeof this.handlers](value as never, active);
    await this.actions.run(name, value, active);
  }

  /** Counts what has become of one workload's records so far. `isFinal` says that the drill has come to rest. */
  async judge(
    workload: Workload,
    { isFinal }: { isFinal: boolean },
  ): Promise<DrillVerdict & Pick<DrillReport, "apps">> {
    const verdict = await workload.judge();
    const { apps, doubts } = await this.apps.reports(isFinal);
    return { ...verdict, apps, doubts: [...verdict.doubts, ...doubts] };
  }

  private readonly handlers: {
    [Name in Exclude<keyof StepValues, "repeat">]: (value: StepValues[Name], active: ActiveStep) => Promise<void>;
  } = {
    produce: async (written, active) => {
      const args = { ...produceArgs(written), ...(active.isTimed && { awaited: false }) };
      const sentences = await Promise.all(active.loads.map((load) => load.produce(args)));
      active.loads.forEach(({ topic }, index) =>
        this.watch.note(this.withTopicName(sentences[index]!, active), topic.name),
      );
    },
    traffic: async (args, active) => {
      const [sentence] = (args === "stop" ? this.loads : active.loads).map((load) => load.traffic(args));
      if (sentence) this.watch.note(args === "stop" ? sentence : this.withTopicName(sentence, active));
    },
    until: (condition, active) => this.untils.until(condition, active.loads, active.number),
    expect: async (expectations, active) => {
      // A write with acks=0 counts as acknowledged before it has arrived.
      await sleep(this.watch.cluster.env.clock, NETWORK_GRACE_MS);
      for (const workload of this.workloads) {
        const { doubts, ...counts } = await this.judge(workload, { isFinal: false });
        for (const doubt of doubts) this.watch.note(`the counts cannot be checked now. ${doubt}`);
        const unknown = doubts.length > 0 && { actual: null, met: false };
        const checked = checkExpectations(expectations, counts);
        workload.expectations.push(...checked.map((one) => ({ ...one, ...unknown, step: active.number })));
      }
    },
    set: async (init, active) => {
      const settings = checkSettings(topicConfigs, configsIn(init));
      for (const { topic } of active.loads) await this.admin.alterConfig(topic.name, settings);
      await this.untilBrokersHear(active);
    },
    "add-partitions": async (args, active) => {
      for (const { topic } of active.loads) {
        const count = topic.partitionCount + (typeof args === "number" ? args : args.count);
        await this.admin.createPartitions(topic.name, count);
        await this.watch.refresh();
        topic.growTo(count);
      }
    },
    "delete-records": async (args, active) => {
      for (const load of active.loads) await deleteRecords(this.admin, load, deleteArgs(args));
    },
    "delete-topic": async (_, active) => {
      for (const load of active.loads) await deleteTopic(this.watch, this.admin, load);
    },
    reassign: async (args, active) => {
      const { partition = 0, replicas } = Array.isArray(args) ? { replicas: args } : args;
      const chosen = partitionsOf(active).filter((state) => partition === "all" || state.partition === partition);
      await this.admin.reassign(chosen.map(({ topic, partition }) => ({ topic, partition, replicas })));
    },
    elect: async (args, active) => {
      const type = typeof args === "string" ? args : args.type;
      const results = await this.admin.electLeaders(type, partitionsOf(active));
      const errors = new Set(results.flatMap(({ error }) => error ?? []));
      if (results.every(({ error }) => error))
        this.watch.note(`the ${type} election changes nothing: ${[...errors].join(", ")}`);
    },
    wait: async (ms) => {
      await this.watch.until(async () => (await this.apps.supervise(), "waiting"), ms);
    },
    aim: async (args) => this.apps.aimAt(aimArgs(args)),
    say: async (text) => this.watch.note(text),
    join: async (args) => {
      this.watch.note(`member ${joinArgs(args).member} starts`);
      this.groups.join(args);
    },
    begin: async (name) => {
      for (const { producers } of this.workloads)
        this.watch.note(await producers.transactions.begin(producers.named(name ?? undefined)));
    },
    abort: (args) => this.endTransaction("abort", args),
    commit: async (member) => {
      if (member instanceof Object || member === null || !this.groups.ofMember(member))
        return this.endTransaction("commit", member);
      await this.groups.ofMember(member)!.commit(String(member));
      this.watch.note(`member ${member} has committed what it read`);
    },
    leave: (member) => {
      this.watch.note(`member ${member} commits and leaves`);
      return this.groups.ofMember(member)!.end(String(member), "leave");
    },
    crash: (member) => {
      this.watch.note(
        `member ${member} crashes, after the group has read ${this.groups.ofMember(member)!.reads.total} records`,
      );
      return this.groups.ofMember(member)!.end(String(member), "crash");
    },
  };

  private async endTransaction(how: "commit" | "abort", args: StepValues["commit"]): Promise<void> {
    const { producer, awaited } = endArgs(args);
    // Records that have yet to be sent belong to the transaction too.
    for (const { backlog } of this.loads) if (backlog) await backlog;
    for (const { producers } of this.workloads) {
      const ending = producers.transactions.end(producers.named(producer), how).then((line) => this.watch.note(line));
      if (awaited) await ending;
      else background(this.watch.cluster.env, ending);
    }
  }

  /**
   * Waits until the leaders have the topic's new config. A broker shows only its min.insync.replicas, but all configs
   * reach it in the same metadata update.
   */
  private async untilBrokersHear(active: ActiveStep): Promise<void> {
    const { watch } = this;
    await watch.until(async () => {
      for (const { topic } of active.loads) {
        for (const state of topic.partitions.filter(({ leader }) => leader >= 0)) {
          const minIsr = (await watch.view(state.leader, state))?.minIsr;
          if (minIsr !== undefined && minIsr !== watch.minIsr(state)) return nodeName(state.leader);
        }
      }
      return undefined;
    }, CONFIG_SPREAD_MS);
  }

  private withTopicName(sentence: string, active: ActiveStep): string {
    return this.workloads[0]!.loads.length > 1 ? `${active.loads[0]!.topic.name}: ${sentence}` : sentence;
  }
}
