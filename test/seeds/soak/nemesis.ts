import { runAction } from "@tidemark/cluster";
import type { ClusterEvent, ControlCall, ControlRequest, IsrProposal, PartitionState } from "@tidemark/metadata";
import { background, Signal, sleep, type NodeId } from "@tidemark/runtime";
import type { Dice, SimulatedCluster, World } from "@tidemark/simulator";
import { LateHeartbeats } from "./late-heartbeats.ts";

/** One fault, or a short story of several, with its repair. */
export type Move = (nemesis: Nemesis) => Promise<void>;
type ProposalDelay = (leader: number, proposal: IsrProposal) => number;

const TURNING_POINTS = new Set<ClusterEvent["kind"]>([
  "leader-elected",
  "became-leader",
  "log-truncated",
  "isr-shrunk",
  "isr-grown",
  "broker-unfenced",
  "follower-lagging",
]);

/** Breaks a cluster at random. Its moves overlap, and many come right after one of the cluster's own decisions. */
export class Nemesis {
  readonly dice: Dice;
  /** The one broker that may lose power, under the rules that are meant to survive that. */
  readonly flaky: number | undefined;
  private readonly turningPoint: Signal;
  private readonly dataLostInEpoch = new Map<number, number>();
  private readonly heartbeats: LateHeartbeats;
  private proposalDelay: ProposalDelay | undefined;
  private over = false;

  constructor(
    readonly world: World,
    readonly cluster: SimulatedCluster,
  ) {
    this.dice = world.dice;
    this.flaky =
      cluster.store.image.elrEnabled && this.dice.chance(0.5) ? this.dice.pick(cluster.brokerIds) : undefined;
    this.turningPoint = new Signal(world.env.clock);
    cluster.onEvent(({ kind }) => TURNING_POINTS.has(kind) && this.turningPoint.notify());
    this.heartbeats = new LateHeartbeats(world.scheduler, cluster);
    cluster.holdMs = (broker, name, request) => {
      if (name === "heartbeat") this.heartbeats.noteSent(broker);
      if (name !== "alter-partition" || this.over) return 0;
      return this.proposalDelay?.(broker, (request as ControlRequest<typeof name>).proposals[0]!) ?? 0;
    };
  }

  /** Each run draws on only some of the moves, since a move that is always there would mask the others. */
  async run(moves: readonly Move[], durationMs: number): Promise<void> {
    const { dice, world } = this;
    const chosen = dice.shuffled(moves).slice(0, dice.int(2, 6));
    const longestGapMs = dice.pick([3000, 8000, 16_000]);
    const endAt = world.scheduler.now + durationMs;
    world.network.turbulence = dice.pick([0, 0, 0.01, 0.1]);
    while (world.scheduler.now < endAt) {
      const gapMs = Math.min(dice.between(0, longestGapMs), endAt - world.scheduler.now);
      if (dice.chance(0.6)) await sleep(world.env.clock, gapMs);
      else if (await this.turningPoint.wait(gapMs)) await sleep(world.env.clock, dice.int(0, 3));
      background(world.env, dice.pick(chosen)(this));
    }
    await this.relent();
  }

  /** Moves that are under way stop at their next step. */
  async act(name: string, ...args: (NodeId | "clients")[]): Promise<void> {
    if (this.over) await new Promise(() => {});
    const pointless = (name === "pause" || name === "resume") && this.cluster.state(args[0] as NodeId) === "down";
    if (!pointless) await runAction(this.cluster, name, args);
  }

  async wait(lowMs: number, highMs = lowMs): Promise<void> {
    await sleep(this.world.env.clock, this.dice.anyScale(lowMs, highMs));
    if (this.over) await new Promise(() => {});
  }

  /** Asks the controller by way of a broker, as an admin client does. Nobody waits for the answer. */
  ask<K extends ControlCall>(name: K, request: ControlRequest<K>): void {
    const broker = this.cluster.broker(this.dice.pick(this.cluster.brokerIds));
    if (broker && !this.over) background(this.world.env, broker.forward(name, request, 1000));
  }

  /** Holds up the ISR proposals for which `choose` returns a delay, until the function that it returns is called. */
  holdProposals(choose: ProposalDelay): () => void {
    this.proposalDelay = choose;
    return () => {
      if (this.proposalDelay === choose) this.proposalDelay = undefined;
    };
  }

  partition(): PartitionState {
    return this.dice.pick(this.cluster.store.image.partitions());
  }

  /** Picks a broker, and favours leaders. */
  broker(): number {
    const { leader } = this.partition();
    return leader >= 0 && this.dice.chance(0.4) ? leader : this.dice.pick(this.cluster.brokerIds);
  }

  /** Eligible leader replicas survive data loss on one broker. So if one broker may lose power, no other crashes. */
  crashable(broker = this.broker()): number {
    return this.flaky ?? broker;
  }

  /**
   * True if nothing relies on a broker's disk, and nothing can before it registers again. Being fenced is not enough:
   * a late heartbeat would unfence it in its old broker epoch, and a late fetch would then bring it into an ISR.
   */
  mayLoseDisk(broker: number): boolean {
    const { image } = this.cluster.store;
    const trusted = image
      .partitions()
      .some(({ isr, elr, lastKnownLeader }) => [...isr, ...elr, lastKnownLeader].includes(broker));
    return !trusted && image.brokers.get(broker)!.fenced && !this.heartbeats.mayArriveFrom(broker);
  }

  noteDataLoss(broker: number): void {
    this.dataLostInEpoch.set(broker, this.cluster.store.image.brokers.get(broker)!.epoch);
  }

  readonly isExcused = (broker: number): boolean =>
    this.dataLostInEpoch.get(broker) === this.cluster.store.image.brokers.get(broker)!.epoch;

  private async relent(): Promise<void> {
    const { cluster, world } = this;
    this.over = true;
    world.network.turbulence = 0;
    for (const id of cluster.brokerIds) cluster.disk(id).writesUntilCrash = undefined;
    await runAction(cluster, "heal");
  }
}
