import { LeaveGroup, type GroupProtocol } from "@tidemark/protocol";
import type { DrillWatch } from "../runner/drill-watch.ts";
import type { Instance, InstanceRun } from "./instance.ts";

/** A process with several consumers joins with all of them within this time. */
const JOINING_MS = 3000;

/** One of an app's consumer groups, and which of its members belongs to which process. */
export class AppGroup {
  /** False for an app that assigns itself partitions. */
  hasHadMembers = false;
  /** The members' `group.protocol`. Undefined until the group has had a member. */
  type: GroupProtocol | undefined;
  /** The name of the group's assignor, which can reveal the client library. */
  protocol: string | undefined;
  /** Every topic that a member has been assigned. */
  readonly topics = new Set<string>();
  /** The times at which the drill removed a member, instead of waiting for its session to end. */
  readonly removals: number[] = [];
  private coordinator: number | undefined;
  private state: string | undefined;
  /** By member id, the processes that the member may belong to. */
  private members = new Map<string, readonly InstanceRun[]>();
  private readonly joinedAt = new Map<InstanceRun, number>();
  private lookedAt = 0;

  /** The `id` of an app's main group is undefined until the app has joined it or committed. */
  constructor(
    private readonly watch: DrillWatch,
    private readonly instances: readonly Instance[],
    public id?: string,
  ) {}

  get size(): number {
    return this.members.size;
  }

  /** No rebalance is under way, and none is due for a process that has gone. */
  get isSettled(): boolean {
    const isLeftBehind = this.membersOf(["down"]).length > 0;
    return !this.hasHadMembers || (["Stable", "Empty"].includes(this.state ?? "") && !isLeftBehind);
  }

  /** The members that can only belong to processes in these states. */
  membersOf(states: readonly InstanceRun["state"][]): string[] {
    return [...this.members].filter(([, runs]) => runs.every(({ state }) => states.includes(state))).map(([id]) => id);
  }

  hasMemberOf(run: InstanceRun): boolean {
    return [...this.members.values()].some((runs) => runs.includes(run));
  }

  /** Whether the process is running, but has not yet joined the group for the first time. */
  awaits(run: InstanceRun): boolean {
    return this.hasHadMembers && run.state === "up" && !this.joinedAt.has(run);
  }

  /** Asks the coordinator for the group's state and members. */
  async look(): Promise<void> {
    if (this.id === undefined) return;
    const { probe, cluster } = this.watch;
    const askedAt = cluster.env.clock.now();
    this.coordinator ??= await probe.coordinator(this.id);
    const group = await probe.group(this.coordinator, this.id);
    if (group === undefined) return void (this.coordinator = this.state = undefined);
    const ids = group.members.map(({ memberId }) => memberId);
    this.state = group.state;
    this.protocol = group.protocol || this.protocol;
    this.hasHadMembers ||= ids.length > 0;
    if (ids.length > 0) this.type = group.type;
    for (const { topic } of group.members.flatMap(({ assignment }) => assignment)) this.topics.add(topic);
    this.members = new Map([...this.members].filter(([id]) => ids.includes(id)));
    const owners = this.ownersOfNewcomers(askedAt);
    for (const id of ids.filter((one) => !this.members.has(one))) {
      this.members.set(id, owners);
      for (const run of owners) this.joinedAt.set(run, this.joinedAt.get(run) ?? askedAt);
    }
    this.lookedAt = askedAt;
  }

  /**
   * Removes the members of processes in these states, as the end of their sessions would. It removes none while a
   * request such as a commit is held: that request may yet be released, and must then find its member still there.
   */
  async removeMembers(states: readonly InstanceRun["state"][]): Promise<void> {
    const { watch } = this;
    for (const memberId of this.membersOf(states)) {
      if (watch.held().some((held) => held.kind === "request-held" && held.request !== "Produce")) return;
      const name = this.members.get(memberId)?.[0]?.instance.name ?? "a process that has gone";
      const answer = await watch.probe.ask(this.coordinator ?? -1, LeaveGroup, { groupId: this.id!, memberId });
      if (answer?.errorCode !== 0) continue;
      this.members.delete(memberId);
      this.state = undefined;
      this.removals.push(watch.cluster.env.clock.now());
      watch.note(`tidemark removes ${name} from its group, to save the wait for its session to end`);
    }
  }

  /**
   * Guesses which processes a new member may belong to, since no request names its process. Instances are started one
   * at a time, so there is usually only one candidate.
   */
  private ownersOfNewcomers(now: number): InstanceRun[] {
    const runs = this.instances.map(({ run }) => run);
    const active = runs.filter(({ state, endedAt }) => state !== "paused" && endedAt >= this.lookedAt);
    const absent = active.filter((run) => !this.hasMemberOf(run));
    const joining = active.filter((run) => now - (this.joinedAt.get(run) ?? 0) < JOINING_MS);
    return [absent, joining, active].find(({ length }) => length > 0) ?? runs;
  }
}
