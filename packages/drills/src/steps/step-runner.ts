import type { Admin } from "@tidemark/client";
import { isActionName, isHindered, lastFaultId, runAction, type ActionName } from "@tidemark/cluster";
import { checkSettings, topicConfigs, type PartitionState } from "@tidemark/metadata";
import { background, ExplainedError, sleep } from "@tidemark/runtime";
import { nodeName } from "@tidemark/wording";
import { Apps } from "../apps/apps.ts";
import type { Commands } from "../apps/commands.ts";
import { addDependencyFault, isDependencyFault } from "../language/dependency-steps.ts";
import type { Condition, RequestFaultArgs, Role, Step, StepValues } from "../language/schema.ts";
import {
  actionUses,
  aimArgs,
  configsIn,
  deleteArgs,
  endArgs,
  GROUP_ID,
  isName,
  isRole,
  joinArgs,
  produceArgs,
} from "../language/step.ts";
import { splitStep, timeOf, topicIn } from "../language/step.ts";
import { OwnLoad, type Load } from "../load/load.ts";
import { Commits } from "../groups/committed-offsets.ts";
import { deleteRecords, deleteTopic } from "./deletions.ts";
import type { DrillWatch } from "../runner/drill-watch.ts";
import { checkExpectations } from "../report/expectations.ts";
import { Groups } from "../groups/drill-groups.ts";
import type { JointVerdict } from "../report/drill-verdict.ts";
import type { DrillReport } from "../report/report.ts";
import { Stage } from "../load/workload.ts";
import { Waiter } from "./until-runner.ts";

const REPLICATION_MS = 2000;
const NEWS_MS = 50;
const CLOSING_ACTIONS: readonly ActionName[] = ["kill", "stop", "power-off", "wipe-disk", "heal"];

/** One step as it is carried out. Steps with a time may be under way together. */
interface Turn {
  /** Those of the topic that the step concerns. */
  readonly loads: readonly Load[];
  readonly number: number;
  readonly isTimed: boolean;
}

const partitionsOf = ({ loads }: Turn): PartitionState[] => loads.flatMap(({ topic }) => topic.partitions);

/** Carries out steps. A step that concerns a topic is done on each stage: the matrix has twelve. */
export class StepRunner {
  readonly groups: Groups;
  readonly apps: Apps;
  readonly waiter: Waiter;
  private readonly loads: readonly Load[];
  private readonly lastInRole = new Map<Role, number>();

  constructor(
    private readonly watch: DrillWatch,
    private readonly admin: Admin,
    private readonly stages: readonly Stage[],
    { lenient, commands }: { lenient: boolean; commands: Commands },
  ) {
    this.loads = stages.flatMap(({ loads }) => loads);
    this.groups = new Groups(watch, stages[0]!);
    const commits = new Commits(watch);
    this.apps = new Apps(
      { watch, commits, commands, tokens: stages[0]!.tokens, kindOf: (token) => stages[0]!.kindOf(token) },
      stages[0]!,
    );
    this.waiter = new Waiter(watch, this.loads, { groups: this.groups, apps: this.apps, commits }, lenient);
  }

  async run(step: Step, number: number): Promise<void> {
    const [name, value] = splitStep(step);
    const named = topicIn(step) ?? this.apps.named((value as Condition | null)?.app)?.spec.reads;
    const index = this.stages[0]!.loads.findIndex(({ topic }) => topic.name === named);
    const loads = this.stages.map((stage) => stage.loads[Math.max(0, index)]!);
    const turn = { loads, number, isTimed: timeOf(step) !== undefined };
    if (name === "at") return;
    await this.watch.refresh();
    this.apps.beforeStep();
    if (!isActionName(name)) return this.steps[name as keyof typeof this.steps](value as never, turn);
    const uses = actionUses(name, value);
    if (turn.isTimed) await Promise.all(uses.map((given) => this.act(name, given, turn)));
    else for (const given of uses) await this.act(name, given, turn);
    const delays = this.watch.cluster.faults().delays.filter(({ between }) => between.includes("clients"));
    this.watch.longestDelayMs = Math.max(this.watch.longestDelayMs, ...delays.map(({ ms }) => ms));
    // Otherwise the next write would race with the news that its connection has been closed.
    if (CLOSING_ACTIONS.includes(name) && !turn.isTimed) await sleep(this.watch.cluster.env.clock, NEWS_MS);
  }

  /** The counts of one stage as they stand. */
  async judge(stage: Stage, isFinal: boolean): Promise<JointVerdict & Pick<DrillReport, "apps">> {
    const verdict = await stage.judge(this.groups.readsOf);
    const { apps, doubts } = await this.apps.reports(isFinal);
    return { ...verdict, apps, doubts: [...verdict.doubts, ...doubts] };
  }

  private readonly steps: {
    [Name in Exclude<keyof StepValues, "repeat">]: (value: StepValues[Name], turn: Turn) => Promise<void>;
  } = {
    produce: async (written, turn) => {
      const args = { ...produceArgs(written), ...(turn.isTimed && { awaited: false }) };
      const sentences = await Promise.all(turn.loads.map((load) => load.produce(args)));
      turn.loads.forEach(({ topic }, index) => this.watch.note(this.about(sentences[index]!, turn), topic.name));
    },
    traffic: async (args, turn) => {
      const [sentence] = (args === "stop" ? this.loads : turn.loads).map((load) => load.traffic(args));
      if (sentence) this.watch.note(args === "stop" ? sentence : this.about(sentence, turn));
    },
    until: (condition, turn) => this.waiter.until(condition, turn.loads, turn.number),
    expect: async (expectations, turn) => {
      // A write with acks=0 counts as acknowledged before it has arrived.
      await sleep(this.watch.cluster.env.clock, NEWS_MS);
      for (const stage of this.stages) {
        const { doubts, ...counts } = await this.judge(stage, false);
        for (const doubt of doubts) this.watch.note(`the counts cannot be checked now. ${doubt}`);
        const unknown = doubts.length > 0 && { actual: null, met: false };
        const checked = checkExpectations(expectations, counts);
        stage.expectations.push(...checked.map((one) => ({ ...one, ...unknown, step: turn.number })));
      }
    },
    set: async (init, turn) => {
      const settings = checkSettings(topicConfigs, configsIn(init));
      for (const { topic } of turn.loads) await this.admin.alterConfig(topic.name, settings);
      await this.untilBrokersHear(turn);
    },
    "add-partitions": async (args, turn) => {
      for (const { topic } of turn.loads) {
        const count = topic.partitionCount + (typeof args === "number" ? args : args.count);
        await this.admin.createPartitions(topic.name, count);
        await this.watch.refresh();
        topic.growTo(count);
      }
    },
    "delete-records": async (args, turn) => {
      for (const load of turn.loads) await deleteRecords(this.admin, load, deleteArgs(args));
    },
    "delete-topic": async (_, turn) => {
      for (const load of turn.loads)
        await deleteTopic(this.watch, this.admin, load, this.groups.readsOf(load.topic.name));
    },
    reassign: async (args, turn) => {
      const { partition = 0, replicas } = Array.isArray(args) ? { replicas: args } : args;
      const chosen = partitionsOf(turn).filter((state) => partition === "all" || state.partition === partition);
      await this.admin.reassign(chosen.map(({ topic, partition }) => ({ topic, partition, replicas })));
    },
    elect: async (args, turn) => {
      const type = typeof args === "string" ? args : args.type;
      const results = await this.admin.electLeaders(type, partitionsOf(turn));
      const errors = new Set(results.flatMap(({ error }) => error ?? []));
      if (results.every(({ error }) => error))
        this.watch.note(`the ${type} election changes nothing: ${[...errors].join(", ")}`);
    },
    wait: async (ms) => {
      await this.watch.until(async () => (await this.apps.supervise(), "waiting"), ms);
    },
    aim: (args) => this.apps.aimAt(aimArgs(args)),
    say: async (text) => this.watch.note(text),
    join: async (args) => {
      this.watch.note(`member ${joinArgs(args).member} starts`);
      this.groups.join(args);
    },
    begin: async (name) => {
      for (const { producers } of this.stages)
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
    for (const { producers } of this.stages) {
      const ending = producers.transactions.end(producers.named(producer), how).then((line) => this.watch.note(line));
      if (awaited) await ending;
      else background(this.watch.cluster.env, ending);
    }
  }

  private async act(name: ActionName, given: readonly unknown[], turn: Turn): Promise<void> {
    for (const { topic, flowing } of turn.isTimed ? [] : this.loads) {
      if (!flowing) await this.watch.until(() => this.lagging(topic.partitions), REPLICATION_MS);
      if (!flowing) await topic.catchUp();
    }
    this.waiter.beforeAction();
    await this.apps.beforeAction();
    const [target] = given;
    if (isName(target) && this.apps.named(target)) return this.apps.act(name, target);
    if (isName(target) && this.groups.ofMember(target)) {
      this.watch.note(`member ${target} is ${name}d`);
      return this.groups.ofMember(target)!.setPaused(target, name === "pause");
    }
    if (isDependencyFault(target)) {
      const containing = target.containing && this.stages[0]!.textsOf(target.containing);
      await addDependencyFault(this.watch.cluster, name as "hold" | "fail", { ...target, containing });
    } else await runAction(this.watch.cluster, name, await this.argumentsOf(name, given, turn));
    if (name === "hold" || name === "fail") this.watch.lastRequestFault = lastFaultId(this.watch.cluster);
  }

  private async argumentsOf(name: ActionName, given: readonly unknown[], turn: Turn): Promise<unknown[]> {
    const args = [];
    for (const word of given) {
      if (word instanceof Object) args.push(await this.placed(word as RequestFaultArgs, name, turn));
      else args.push(isRole(word) ? await this.resolve(word, name, turn) : word);
    }
    return args;
  }

  private async placed({ broker, from, ...args }: RequestFaultArgs, action: ActionName, turn: Turn): Promise<object> {
    const isAlone = this.loads[0] instanceof OwnLoad && this.apps.all.length === 0;
    return {
      ...args,
      containing: args.containing && this.stages[0]!.textsOf(args.containing),
      broker: isRole(broker) ? await this.resolve(broker, action, turn) : broker,
      from: from ?? (isAlone ? "producer" : undefined),
    };
  }

  /** An acks=1 write returns before it is replicated. Where nothing hinders that, an action must not race with it. */
  private async lagging(partitions: readonly PartitionState[]): Promise<string | undefined> {
    const { cluster } = this.watch;
    for (const state of partitions.filter(({ leader }) => leader >= 0)) {
      if (state.isr.some((id) => isHindered(cluster, state.leader, id)) || state.elr.length > 0) continue;
      const highWatermark = await this.watch.probe.offset(state.leader, state, "latest");
      if (highWatermark !== this.watch.files(state.leader, state).leo()) return "replicating";
    }
    return undefined;
  }

  /** `start: leader` after `kill: leader` means the broker that was killed. */
  private async resolve(role: Role, action: ActionName, turn: Turn): Promise<number> {
    const earlier = this.lastInRole.get(role);
    if ((action === "start" || action === "resume") && earlier !== undefined) return earlier;
    const { leader, isr, replicas } = partitionsOf(turn)[0]!;
    const followers = [...isr, ...replicas].filter((id) => id !== leader);
    const broker = {
      leader: () => (leader < 0 ? undefined : leader),
      follower: () => followers.find((id) => this.watch.cluster.state(id) !== "down") ?? followers[0],
      coordinator: () => this.watch.probe.coordinator(this.apps.all[0]?.group.id ?? GROUP_ID),
      "transaction-coordinator": () =>
        this.watch.probe.coordinator(this.stages[0]!.producers.transactions.ids[0] ?? "", "transaction"),
    }[role];
    const id = await broker();
    if (id === undefined) throw new ExplainedError(`There is no ${role} now.`);
    this.lastInRole.set(role, id);
    return id;
  }

  /** A broker's view shows this one config, and the others travel with it. */
  private async untilBrokersHear(turn: Turn): Promise<void> {
    const { watch } = this;
    await watch.until(async () => {
      for (const { topic } of turn.loads) {
        for (const state of topic.partitions.filter(({ leader }) => leader >= 0)) {
          const minIsr = (await watch.view(state.leader, state))?.minIsr;
          if (minIsr !== undefined && minIsr !== watch.minIsr(state)) return nodeName(state.leader);
        }
      }
      return undefined;
    }, REPLICATION_MS);
  }

  private about(sentence: string, turn: Turn): string {
    return this.stages[0]!.loads.length > 1 ? `${turn.loads[0]!.topic.name}: ${sentence}` : sentence;
  }
}
