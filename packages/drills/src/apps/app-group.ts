import { DescribeGroups, LeaveGroup } from "@tidemark/protocol";
import type { DrillWatch } from "../runner/drill-watch.ts";
import type { Instance, Run } from "./instance.ts";

/** An app's consumer group, and which of its members belongs to which process. */
export class AppGroup {
  /** Undefined until the app has joined a group or committed. */
  id: string | undefined;
  /** False for an app that assigns itself partitions. */
  hasHadMembers = false;
  /** How many members the lab has removed, in place of waiting for their sessions to end. */
  removed = 0;
  private coordinator: number | undefined;
  private state: string | undefined;
  /** The owner is undefined where it could be any of several. */
  private members = new Map<string, Run | undefined>();

  constructor(
    private readonly watch: DrillWatch,
    private readonly instances: readonly Instance[],
  ) {}

  get size(): number {
    return this.members.size;
  }

  /** No rebalance is under way, and none is due for a process that has gone. */
  get isSettled(): boolean {
    const isLeftBehind = [...this.members.values()].some((run) => run?.state === "down");
    return !this.hasHadMembers || (["Stable", "Empty"].includes(this.state ?? "") && !isLeftBehind);
  }

  hasMemberOf({ run }: Instance): boolean {
    return [...this.members.values()].includes(run);
  }

  async look(): Promise<void> {
    if (this.id === undefined) return;
    const { probe } = this.watch;
    this.coordinator ??= await probe.coordinator(this.id);
    const group = (await probe.ask(this.coordinator ?? -1, DescribeGroups, { groups: [this.id] }))?.groups[0];
    if (group?.errorCode !== 0) return void (this.coordinator = this.state = undefined);
    const ids = group.members.map(({ memberId }) => memberId);
    this.state = group.state;
    this.hasHadMembers ||= ids.length > 0;
    this.members = new Map([...this.members].filter(([id]) => ids.includes(id)));
    const owner = this.ownerOfNewcomers();
    for (const id of ids) if (!this.members.has(id)) this.members.set(id, owner);
  }

  /**
   * Removes the members of processes in these states, as the end of their sessions would. A request that is held may
   * yet be released, and must find its sender's member as it was.
   */
  async removeMembers(states: readonly Run["state"][]): Promise<void> {
    if (this.watch.held() > 0) return;
    for (const [memberId, run] of this.members) {
      if (run === undefined || !states.includes(run.state)) continue;
      const answer = await this.watch.probe.ask(this.coordinator ?? -1, LeaveGroup, { groupId: this.id!, memberId });
      if (answer?.errorCode !== 0) continue;
      this.members.delete(memberId);
      this.state = undefined;
      this.removed++;
      this.watch.note(`the lab removes ${run.instance.name} from its group, to save the wait for its session to end`);
    }
  }

  /** Nothing in a request names its process. Instances are started one at a time, so that this is seldom in doubt. */
  private ownerOfNewcomers(): Run | undefined {
    const running = this.instances.filter(({ run }) => run.state === "up");
    const candidates = running.length > 1 ? running.filter((instance) => !this.hasMemberOf(instance)) : running;
    if (this.instances.every(({ run }) => run.state === "down")) return this.instances[0]!.run;
    return candidates.length === 1 ? candidates[0]!.run : undefined;
  }
}
