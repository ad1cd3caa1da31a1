import type { ConsumerConfig } from "@tidemark/metadata";
import { ConsumerGroupHeartbeat, groupByTopic, JOIN_EPOCH, LEAVE_EPOCH, partitionName } from "@tidemark/protocol";
import { ungroup, type Response, type TopicPartition } from "@tidemark/protocol";
import { background, randomId, Signal, type Environment } from "@tidemark/runtime";
import { check, closedError, isTransient } from "../errors.ts";
import { NO_GENERATION, type Generation } from "./coordinator.ts";
import { isUnknownMember, type GroupMembership, type MembershipHooks, type MembershipPeers } from "./membership.ts";

/**
 * A heartbeat times out after this many heartbeat intervals, to leave time to find the next coordinator. Under this
 * protocol the member is not told how long its session is.
 */
const PATIENCE_IN_INTERVALS = 5;
const MIN_PATIENCE_MS = 1000;

type HeartbeatResponse = Response<typeof ConsumerGroupHeartbeat>;

/** A set of partitions in which `topic` is the topic's id and not its name, as this protocol sends them. */
type ById = ReadonlyMap<string, TopicPartition>;

/**
 * One member's side of the consumer protocol (KIP-848). It sends only heartbeats, whose answers name its partitions.
 */
export class ConsumerMembership implements GroupMembership {
  generation: Generation = NO_GENERATION;
  mustJoin = true;
  readonly joining = false;
  private readonly memberId: string;
  /** The partitions that the coordinator last assigned to this member. */
  private assigned: ById = new Map();
  /**
   * The partitions that the consumer has taken. One leaves this set once the consumer has stopped reading it and has
   * committed.
   */
  private owned: ById = new Map();
  /** The owned partitions that the consumer goes on reading during a rebalance. */
  private kept: ById = new Map();
  private intervalMs = Infinity;
  /** Whether the consumer has given up a partition since the last heartbeat. */
  private hasGivenUp = false;
  private hasLeft = true;
  /**
   * A new object for each stay in the group. A loop of heartbeats ends when this is no longer the object that it began
   * with.
   */
  private stay: object | undefined;
  private readonly changed: Signal;

  constructor(
    private readonly env: Environment,
    private readonly config: ConsumerConfig,
    private readonly topics: readonly string[],
    private readonly peers: MembershipPeers,
    private readonly hooks: MembershipHooks,
  ) {
    this.memberId = `${config["client.id"].slice(0, 255)}-${randomId(env.random)}`;
    this.changed = new Signal(env.clock);
  }

  revoke(): TopicPartition[] {
    const wanted = this.wanted();
    this.kept = new Map([...this.owned].filter(([name]) => wanted.has(name)));
    return this.named(this.kept);
  }

  async join(): Promise<TopicPartition[]> {
    // A member that was fenced since `revoke` must first drop what it kept.
    if (this.generation === NO_GENERATION && this.kept.size === 0) await this.enter();
    const owned = new Map([...this.kept, ...this.wanted()]);
    this.hasGivenUp ||= [...this.owned.keys()].some((name) => !owned.has(name));
    this.owned = owned;
    this.changed.notify();
    this.noticeNewPartitions();
    return this.named(owned);
  }

  noticeNewPartitions(): void {
    const wanted = this.wanted();
    // The coordinator has assigned a topic id that this consumer's metadata does not have yet.
    if (wanted.size < this.assigned.size) this.peers.metadata.refresh();
    const isSame = wanted.size === this.owned.size && [...wanted.keys()].every((name) => this.owned.has(name));
    this.mustJoin = this.generation === NO_GENERATION || !isSame;
  }

  noticeError(error: unknown, generation: Generation): void {
    if (generation === this.generation && isUnknownMember(error)) this.loseAll();
  }

  async leave(): Promise<void> {
    const wasIn = !this.hasLeft;
    this.hasLeft = true;
    this.loseAll();
    if (wasIn) await Promise.allSettled([this.send(LEAVE_EPOCH)]);
  }

  stopHeartbeats(): void {
    this.stay = undefined;
    this.changed.notify();
  }

  private async enter(): Promise<void> {
    [this.owned, this.hasLeft] = [new Map(), false];
    const send = (): Promise<HeartbeatResponse> =>
      this.hasLeft ? Promise.reject(closedError()) : this.send(JOIN_EPOCH);
    const answer = await this.peers.brokers.retry(Infinity, send);
    if (this.hasLeft || this.peers.brokers.closed) throw closedError();
    this.take(answer);
    background(this.env, this.heartbeats((this.stay = {})));
  }

  private async heartbeats(stay: object): Promise<void> {
    for (let delayMs = this.intervalMs; ;) {
      // A partition's next owner waits until this member reports that it has given the partition up, so that heartbeat
      // goes at once.
      await this.changed.until(() => this.stay !== stay || this.hasGivenUp, delayMs);
      if (this.stay !== stay) return;
      if (this.hooks.isStuck()) return this.leave();
      this.hasGivenUp = false;
      try {
        const answer = await this.send(this.generation.generationId);
        if (this.stay === stay) this.take(answer);
        delayMs = this.intervalMs;
      } catch (error) {
        if (this.stay !== stay) return;
        // A heartbeat reports no error to the application. If the error lasts, the join will get it too, and report it.
        if (!isTransient(error)) return this.loseAll();
        this.peers.brokers.moveOn();
        delayMs = Math.max(1, this.config["retry.backoff.ms"]);
      }
    }
  }

  /**
   * Every heartbeat carries the member's whole state and not only what changed, so a lost answer needs no special care.
   */
  private send(memberEpoch: number): Promise<HeartbeatResponse> {
    const { coordinator } = this.peers;
    const { groupId } = coordinator;
    // The consumer may take an assigned partition at any moment, so the coordinator must count that as owned too.
    const owned = groupByTopic(new Map([...this.owned, ...this.assigned]).values(), ({ partition }) => partition);
    const request = {
      groupId,
      memberId: this.memberId,
      memberEpoch,
      rebalanceTimeoutMs: this.config["max.poll.interval.ms"],
      topics: this.topics,
      assignor: this.config["group.remote.assignor"] || null,
      owned: owned.map(({ name, partitions }) => ({ topicId: name, partitions })),
    };
    const read = (answer: HeartbeatResponse): HeartbeatResponse => (check(answer, `join group ${groupId}`), answer);
    const patienceMs = Math.max(MIN_PATIENCE_MS, PATIENCE_IN_INTERVALS * this.intervalMs);
    return coordinator.call(
      ConsumerGroupHeartbeat,
      request,
      read,
      Math.min(this.config["request.timeout.ms"], patienceMs),
    );
  }

  private take({ memberEpoch, heartbeatIntervalMs, assignment }: HeartbeatResponse): void {
    if (memberEpoch !== this.generation.generationId) {
      this.generation = { generationId: memberEpoch, memberId: this.memberId };
    }
    this.intervalMs = Math.max(1, heartbeatIntervalMs);
    const partitions =
      assignment && ungroup(assignment.topics.map(({ topicId, ...rest }) => ({ name: topicId, ...rest })));
    if (partitions) this.assigned = new Map(partitions.map((one) => [partitionName(one), one]));
    this.noticeNewPartitions();
    if (this.mustJoin) this.hooks.wake();
  }

  /**
   * Forgets the assignment, since other members may have those partitions already. The member joins again only after
   * the consumer has dropped them.
   */
  private loseAll(): void {
    this.stopHeartbeats();
    [this.generation, this.assigned, this.mustJoin] = [NO_GENERATION, new Map(), true];
    this.hooks.wake();
  }

  /** The assigned partitions whose topics the consumer knows by name. */
  private wanted(): ById {
    return new Map([...this.assigned].filter(([, { topic }]) => this.peers.metadata.nameOf(topic) !== undefined));
  }

  private named(partitions: ById): TopicPartition[] {
    return [...partitions.values()].flatMap(({ topic: id, partition }) => {
      const topic = this.peers.metadata.nameOf(id);
      return topic === undefined ? [] : { topic, partition };
    });
  }
}
