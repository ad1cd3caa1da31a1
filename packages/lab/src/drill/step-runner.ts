import type { Admin } from "@tidemark/client";
import { checkSettings, nodeName, topicConfigs, type PartitionState } from "@tidemark/protocol";
import { ExplainedError, FaultSwitch, sleep } from "@tidemark/runtime";
import { isActionName, runAction, type ActionName } from "../actions.ts";
import type { ClusterWatch } from "./cluster-watch.ts";
import { Conditions } from "./conditions.ts";
import { DrillGroup, GROUP_ID, MEMBER_SESSION_MS } from "./group.ts";
import type { Load } from "./load.ts";
import type { Observer } from "./observer.ts";
import type { Condition, Role, Step, StepValues } from "./schema.ts";
import { actionUses, flow, isRole, splitStep } from "./step.ts";

const REPLICATION_MS = 2000;
const NEWS_MS = 50;
const CLOSING_ACTIONS: readonly ActionName[] = ["kill", "stop", "power-off", "wipe-disk", "heal"];
const MARGIN_MS = 1500;
const STRICT_MARGIN_MS = 15_000;

/** Carries out steps. A step that concerns a topic is done to each of them: the matrix has twelve. */
export class StepRunner {
  group: DrillGroup | undefined;
  private readonly conditions: readonly Conditions[];
  private readonly lastInRole = new Map<Role, number>();

  constructor(
    private readonly watch: ClusterWatch,
    private readonly observer: Observer,
    private readonly admin: Admin,
    private readonly loads: readonly Load[],
    private readonly lenient: boolean,
  ) {
    this.conditions = loads.map(({ subject }) => new Conditions(watch, observer, subject));
  }

  async run(step: Step): Promise<void> {
    const [name, value] = splitStep(step);
    await this.watch.refresh();
    if (!isActionName(name)) return this.steps[name as keyof StepValues](value as never);
    for (const given of actionUses(name, value)) await this.act(name, given);
    // Otherwise the next write would race with the news that its connection has been closed.
    if (CLOSING_ACTIONS.includes(name)) await sleep(this.watch.cluster.env.clock, NEWS_MS);
  }

  private readonly steps: { [Name in keyof StepValues]: (value: StepValues[Name]) => Promise<void> } = {
    produce: async (order) => {
      const { count, await: awaited = true } = typeof order === "number" ? { count: order } : order;
      const [sentence] = await Promise.all(this.loads.map((load) => load.produce(count, awaited)));
      this.watch.note(sentence!);
    },
    traffic: async (order) => {
      const [sentence] = this.loads.map((load) => load.traffic(order));
      if (sentence) this.watch.note(sentence);
    },
    until: (condition) => this.until(condition),
    set: async (init) => {
      const settings = checkSettings(topicConfigs, init);
      for (const { subject } of this.loads) await this.admin.alterConfig(subject.topic, settings);
      await this.untilBrokersHear();
    },
    reassign: async (order) => {
      const { partition, replicas } = Array.isArray(order) ? { partition: 0, replicas: order } : order;
      const chosen = this.partitions().filter((state) => partition === "all" || state.partition === partition);
      await this.admin.reassign(chosen.map(({ topic, partition }) => ({ topic, partition, replicas })));
    },
    elect: async (type) => {
      const results = await this.admin.electLeaders(type, this.partitions());
      const errors = new Set(results.flatMap(({ error }) => error ?? []));
      if (results.every(({ error }) => error))
        this.watch.note(`the ${type} election changes nothing: ${[...errors].join(", ")}`);
    },
    wait: async (ms) => {
      await this.watch.until(() => "waiting", ms);
    },
    say: async (text) => this.watch.note(text),
    join: async (member) => {
      this.watch.note(`member ${member} starts`);
      this.theGroup().join(String(member));
    },
    commit: async (member) => {
      await this.theGroup().commit(String(member));
      this.watch.note(`member ${member} has committed what it read`);
    },
    leave: (member) => {
      this.watch.note(`member ${member} commits and leaves`);
      return this.theGroup().end(String(member), "leave");
    },
    crash: (member) => {
      this.watch.note(`member ${member} crashes, after the group has read ${this.theGroup().reads} records`);
      return this.theGroup().end(String(member), "crash");
    },
  };

  private async act(name: ActionName, given: readonly unknown[]): Promise<void> {
    for (const { subject, flowing } of this.loads) {
      if (!flowing) await this.watch.until(() => this.lagging(subject.partitions), REPLICATION_MS);
      if (!flowing) await subject.catchUp();
    }
    for (const { truncations } of this.conditions) truncations.sample();
    const args = [];
    for (const word of given) args.push(isRole(word) ? await this.resolve(word, name) : word);
    await runAction(this.watch.cluster, name, args);
  }

  /** An acks=1 write returns before it is replicated. Where nothing hinders that, an action must not race with it. */
  private async lagging(partitions: readonly PartitionState[]): Promise<string | undefined> {
    const { cluster } = this.watch;
    for (const state of partitions.filter(({ leader }) => leader >= 0)) {
      const links = new FaultSwitch(state.leader, cluster.faults());
      const hindered = (id: number): boolean =>
        cluster.state(id) !== "up" ||
        links.isCut(id) ||
        links.delayMs(id) + new FaultSwitch(id, cluster.faults()).diskDelayMs() > 0;
      if (state.isr.some(hindered) || state.elr.length > 0) continue;
      const highWatermark = await this.observer.offset(state.leader, state, "latest");
      if (highWatermark !== this.watch.files(state.leader, state).leo()) return "replicating";
    }
    return undefined;
  }

  /** `start: leader` after `kill: leader` means the broker that was killed. */
  private async resolve(role: Role, action: ActionName): Promise<number> {
    const earlier = this.lastInRole.get(role);
    if ((action === "start" || action === "resume") && earlier !== undefined) return earlier;
    const { leader, isr, replicas } = this.partitions()[0]!;
    const followers = [...isr, ...replicas].filter((id) => id !== leader);
    const broker = {
      leader: () => (leader < 0 ? undefined : leader),
      follower: () => followers.find((id) => this.watch.cluster.state(id) !== "down") ?? followers[0],
      coordinator: () => this.observer.coordinator(GROUP_ID),
    }[role];
    const id = await broker();
    if (id === undefined) throw new ExplainedError(`There is no ${role} now.`);
    this.lastInRole.set(role, id);
    return id;
  }

  private async until(written: Condition): Promise<void> {
    const condition = this.loads[0]!.adapt(written);
    const obstacle = async (): Promise<string | undefined> => {
      if (this.loads.some((load) => load.problem)) return undefined;
      for (const conditions of this.conditions) {
        const seen = await conditions.obstacle(condition);
        if (seen) return seen;
      }
      return (condition.consumed ?? condition.members) === undefined ? undefined : this.theGroup().obstacle(condition);
    };
    const { ledger } = this.loads[0]!.subject.writer;
    const progress = (): number => ((condition.acked ?? condition.newAcks) === undefined ? 0 : ledger.count("acked"));
    const timeoutMs = condition.timeoutMs ?? this.patienceMs(condition);
    for (const conditions of this.conditions) conditions.begin();
    const seen = await this.watch.until(obstacle, timeoutMs, progress);
    for (const conditions of this.conditions) conditions.end(condition);
    if (condition.read !== undefined) this.watch.note(`a consumer has read ${ledger.reads} records`);
    if (seen === undefined && condition.error) this.watch.note(`the producer has met ${condition.error}`);
    if (seen === undefined) return;
    const controller = this.watch.cluster.state("controller");
    const waited = `waited ${(timeoutMs / 1000).toFixed(1)} s for ${flow(written)}`;
    const saw = `saw that ${seen}${controller === "up" ? "" : `, while the controller is ${controller}`}`;
    if (!this.lenient) throw new ExplainedError(`It ${waited}, and ${saw}.`);
    this.watch.note(`the drill goes on: it ${waited}, and ${saw}`);
  }

  /** Long enough for each timer that could bring the condition about. */
  private patienceMs({ isr, hw, read, event, error, pending, acked, newAcks, members, consumed }: Condition): number {
    const { subject } = this.loads[0]!;
    const lag =
      (isr ?? hw ?? read ?? event ?? error ?? pending ?? acked ?? newAcks) === undefined ? 0 : subject.lagTimeMs * 1.5;
    const answers = (event ?? error ?? pending) === undefined ? 0 : (subject.writer.config?.deliveryTimeoutMs ?? 0);
    const rebalance = (members ?? consumed) === undefined ? 0 : MEMBER_SESSION_MS * 2;
    return (
      Math.max(this.watch.sessionTimeoutMs, lag, answers, rebalance) + (this.lenient ? MARGIN_MS : STRICT_MARGIN_MS)
    );
  }

  /** A broker's view shows this one config, and the others travel with it. */
  private async untilBrokersHear(): Promise<void> {
    const { watch } = this;
    await watch.until(async () => {
      for (const { subject } of this.loads) {
        for (const state of subject.partitions.filter(({ leader }) => leader >= 0)) {
          const minIsr = (await watch.view(state.leader, state))?.minIsr;
          if (minIsr !== undefined && minIsr !== subject.minIsr(state)) return nodeName(state.leader);
        }
      }
      return undefined;
    }, REPLICATION_MS);
  }

  private partitions(): PartitionState[] {
    return this.loads.flatMap(({ subject }) => subject.partitions);
  }

  private theGroup(): DrillGroup {
    return (this.group ??= new DrillGroup(this.watch, this.observer, this.loads[0]!.subject));
  }
}
