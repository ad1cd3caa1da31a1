import { isHindered, lastFaultId, runAction, type ActionName } from "@tidemark/cluster";
import type { PartitionState } from "@tidemark/metadata";
import { ExplainedError, sleep } from "@tidemark/runtime";
import type { Apps } from "../apps/apps.ts";
import type { DrillGroups } from "../groups/drill-groups.ts";
import { addDependencyFault, isDependencyFault } from "../language/dependency-steps.ts";
import type { RequestFaultArgs, RoleName } from "../language/schema.ts";
import { actionUses, GROUP_ID, isName, isRole } from "../language/step.ts";
import { OwnLoad, type Load } from "../load/load.ts";
import type { Workload } from "../load/workload.ts";
import type { DrillWatch } from "../runner/drill-watch.ts";
import { NETWORK_GRACE_MS, partitionsOf, type ActiveStep } from "./active-step.ts";
import type { UntilRunner } from "./until-runner.ts";

/** How long an action waits for followers that are copying the last writes. */
const REPLICATION_MS = 2000;
/** The actions that can close a client's connection. */
const CLOSING_ACTIONS: readonly ActionName[] = ["kill", "stop", "power-off", "wipe-disk", "heal"];

/** Carries out the steps that cause or repair a fault, such as `kill`, `cut` and `heal`. */
export class ActionRunner {
  /** The longest `delay` that a step has put on the clients. Delayed data stays late even after a `heal`. */
  longestClientDelayMs = 0;
  private readonly loads: readonly Load[];
  private readonly lastInRole = new Map<RoleName, number>();

  constructor(
    private readonly watch: DrillWatch,
    private readonly workloads: readonly Workload[],
    private readonly parts: { readonly groups: DrillGroups; readonly apps: Apps; readonly untils: UntilRunner },
  ) {
    this.loads = workloads.flatMap(({ loads }) => loads);
  }

  async run(name: ActionName, value: unknown, active: ActiveStep): Promise<void> {
    const { cluster } = this.watch;
    const uses = actionUses(name, value);
    if (active.isTimed) await Promise.all(uses.map((given) => this.act(name, given, active)));
    else for (const given of uses) await this.act(name, given, active);
    const delays = cluster.faults().delays.filter(({ between }) => between.includes("clients"));
    this.longestClientDelayMs = Math.max(this.longestClientDelayMs, ...delays.map(({ ms }) => ms));
    // The producer must learn that its connection is closed before the next step writes, or the two would race.
    if (CLOSING_ACTIONS.includes(name) && !active.isTimed) await sleep(cluster.env.clock, NETWORK_GRACE_MS);
  }

  private async act(name: ActionName, given: readonly unknown[], active: ActiveStep): Promise<void> {
    const { groups, apps, untils } = this.parts;
    for (const { topic, flowing } of active.isTimed ? [] : this.loads) {
      if (!flowing) await this.watch.until(() => this.replicationObstacle(topic.partitions), REPLICATION_MS);
      if (!flowing) await topic.catchUp();
    }
    untils.beforeAction();
    await apps.beforeAction();
    const [target] = given;
    if (isName(target) && apps.named(target)) return apps.act(name, target);
    if (isName(target) && groups.ofMember(target)) {
      this.watch.note(`member ${target} is ${name}d`);
      return groups.ofMember(target)!.setPaused(target, name === "pause");
    }
    if (isDependencyFault(target)) {
      const containing = target.containing && this.workloads[0]!.textsOf(target.containing);
      await addDependencyFault(this.watch.cluster, name as "hold" | "fail", { ...target, containing });
    } else await runAction(this.watch.cluster, name, await this.argumentsOf(name, given, active));
    if (name === "hold" || name === "fail") this.watch.lastRequestFault = lastFaultId(this.watch.cluster);
  }

  /** Replaces each role in an action's arguments, such as "leader", by a broker's id. */
  private async argumentsOf(name: ActionName, given: readonly unknown[], active: ActiveStep): Promise<unknown[]> {
    const args = [];
    for (const word of given) {
      if (word instanceof Object) args.push(await this.resolveFault(word as RequestFaultArgs, name, active));
      else args.push(isRole(word) ? await this.brokerIn(word, name, active) : word);
    }
    return args;
  }

  /**
   * Fills in a `hold` or `fail`. Unless a user's program takes part, it touches only the drill's producers by default.
   */
  private async resolveFault(
    { broker, from, ...args }: RequestFaultArgs,
    action: ActionName,
    active: ActiveStep,
  ): Promise<object> {
    const hasOnlyOwnProducers = this.loads[0] instanceof OwnLoad && this.parts.apps.all.length === 0;
    return {
      ...args,
      containing: args.containing && this.workloads[0]!.textsOf(args.containing),
      broker: isRole(broker) ? await this.brokerIn(broker, action, active) : broker,
      from: from ?? (hasOnlyOwnProducers ? "producer" : undefined),
    };
  }

  /**
   * An acks=1 write is acknowledged before it is replicated, and an action must not race with that replication. So this
   * names an obstacle until the high watermark reaches the leader's LEO, unless a fault may keep it from doing so.
   */
  private async replicationObstacle(partitions: readonly PartitionState[]): Promise<string | undefined> {
    const { cluster } = this.watch;
    for (const state of partitions.filter(({ leader }) => leader >= 0)) {
      if (state.isr.some((id) => isHindered(cluster, state.leader, id)) || state.elr.length > 0) continue;
      const highWatermark = await this.watch.probe.offset(state.leader, state, "latest");
      if (highWatermark !== this.watch.files(state.leader, state).leo()) return "replicating";
    }
    return undefined;
  }

  /**
   * Finds the broker that has a role now. But `start: leader` after `kill: leader` means the broker that was killed.
   */
  private async brokerIn(role: RoleName, action: ActionName, active: ActiveStep): Promise<number> {
    const earlier = this.lastInRole.get(role);
    if ((action === "start" || action === "resume") && earlier !== undefined) return earlier;
    const { leader, isr, replicas } = partitionsOf(active)[0]!;
    const followers = [...isr, ...replicas].filter((id) => id !== leader);
    const broker = {
      leader: () => (leader < 0 ? undefined : leader),
      follower: () => followers.find((id) => this.watch.cluster.state(id) !== "down") ?? followers[0],
      coordinator: () => this.watch.probe.coordinator(this.parts.apps.all[0]?.group.id ?? GROUP_ID),
      "transaction-coordinator": () =>
        this.watch.probe.coordinator(this.workloads[0]!.producers.transactions.ids[0] ?? "", "transaction"),
    }[role];
    const id = await broker();
    if (id === undefined) throw new ExplainedError(`There is no ${role} now.`);
    this.lastInRole.set(role, id);
    return id;
  }
}
