import { unlessUnreadable, type Observer } from "@tidemark/cluster";
import type { ClusterEvent, EventOf, ReplicaView } from "@tidemark/metadata";
import { partitionName, type TopicPartition } from "@tidemark/protocol";
import { partingOffset } from "./epochs.ts";
import { shapeInFiles } from "./from-files.ts";
import { reuse, type RemovedRun, type ReplicaMoment } from "./moment.ts";

const REMOVALS_KEPT = 3;

type ReplicaIdentity = Pick<ReplicaView, "topic" | "partition" | "topicId" | "broker">;

/**
 * Works out how each replica stands. If its broker does not answer, the broker's last answer, its events and its files
 * take the answer's place.
 */
export class ReplicaSampler {
  private readonly truncations = new Map<string, EventOf<"log-truncated">[]>();
  /** The brokers that have exited, or whose disks were hit, since the last moment. */
  private readonly touched = new Set<unknown>();
  /** The role that each replica has taken since the last moment. Its broker may be paused before a sample asks it. */
  private readonly roles = new Map<string, EventOf<"became-leader" | "became-follower">>();
  /**
   * The offset at which a power cut has ended each replica's log. Later segments may remain until its broker recovers.
   */
  private readonly holes = new Map<string, number>();

  constructor(private readonly observer: Observer) {}

  note(event: ClusterEvent): void {
    if (event.kind === "log-truncated") {
      const key = keyOf(event, event.node);
      this.truncations.set(key, [...(this.truncations.get(key) ?? []), event]);
    }
    if (event.kind === "became-leader" || event.kind === "became-follower") {
      this.roles.set(keyOf(event, event.node), event);
      this.holes.delete(keyOf(event, event.node));
    }
    if (event.kind === "records-dropped") {
      this.touched.add(event.broker);
      const key = keyOf(event, event.broker);
      this.holes.set(key, Math.min(event.from, this.holes.get(key) ?? Infinity));
    }
    if (event.kind === "process-exited") {
      this.touched.add(event.target);
      for (const [key, { node }] of this.roles) if (node === event.target) this.roles.delete(key);
    }
  }

  /**
   * `answer` is "silent" if the broker runs and did not answer. It is undefined if the broker is down or paused, or
   * lacks the replica.
   */
  take(
    replica: ReplicaIdentity,
    answer: ReplicaView | "silent" | undefined,
    earlier: ReplicaMoment | undefined,
  ): ReplicaMoment {
    const now =
      typeof answer === "object"
        ? this.reported(answer, earlier)
        : this.unreported(replica, earlier, answer === "silent");
    const removed = [...now.removed, ...this.removals(replica, now, earlier)].slice(-REMOVALS_KEPT);
    return reuse(earlier, { ...now, removed });
  }

  /** Call this once `take` has been called for every replica. */
  endMoment(): void {
    this.truncations.clear();
    this.touched.clear();
    this.roles.clear();
  }

  private reported(view: ReplicaView, earlier: ReplicaMoment | undefined): ReplicaMoment {
    const { broker, logStartOffset, leo, role, leaderEpoch, highWatermark, lastStableOffset, isr, minIsr, followers } =
      view;
    const claim = { role, leaderEpoch, highWatermark, lastStableOffset, isr, minIsr, followers };
    const epochs = reuse(
      earlier?.epochs,
      view.epochs.map((entry) => ({ ...entry })),
    );
    return {
      broker,
      state: "up",
      sizeBytes: view.sizeBytes,
      logStartOffset,
      leo,
      epochs,
      claim,
      removed: earlier?.removed ?? [],
    };
  }

  private unreported(replica: ReplicaIdentity, earlier: ReplicaMoment | undefined, isSilent: boolean): ReplicaMoment {
    const { broker, topicId } = replica;
    const state = isSilent ? "silent" : this.observer.cluster.state(broker);
    const [key, isTouched] = [keyOf(replica, broker), this.touched.has(broker)];
    const taken = state === "up" ? undefined : this.roles.get(key);
    // A broker that is down or paused cannot change its files. One that runs can, so its files are read each time.
    if (earlier?.state === state && !isTouched && !taken && (state === "down" || state === "paused")) return earlier;
    const files = unlessUnreadable(() => {
      const own = this.observer.files(broker, replica);
      return own.areOfAnotherTopic(topicId) ? undefined : shapeInFiles(own, earlier, this.holes.get(key));
    });
    const { logStartOffset = 0, leo = 0, epochs = [] } = files ?? earlier ?? {};
    const shape = { logStartOffset, leo, epochs };
    // A broker no longer leads if it has been started again, or if it answers and lacks the replica.
    const hasResigned = state === "up" || (state !== "down" && (isTouched || earlier?.state === "down"));
    const claim = taken
      ? claimIn(taken)
      : earlier?.claim && {
          ...earlier.claim,
          role: hasResigned ? ("follower" as const) : earlier.claim.role,
          highWatermark: Math.min(earlier.claim.highWatermark, partingOffset(earlier, shape)),
        };
    return { broker, state, ...shape, claim, removed: earlier?.removed ?? [] };
  }

  private removals(partition: TopicPartition, now: ReplicaMoment, earlier: ReplicaMoment | undefined): RemovedRun[] {
    if (earlier === undefined) return [];
    const time = this.observer.cluster.env.clock.now();
    const { epochs } = earlier;
    const cuts = this.truncations.get(keyOf(partition, now.broker));
    if (cuts) return cuts.map((cut) => ({ cause: "truncation", from: cut.to, to: cut.from, epochs, time }));
    const lostFromDisk = now.state === "down" && now.leo < earlier.leo;
    return lostFromDisk ? [{ cause: "disk", from: now.leo, to: earlier.leo, epochs, time }] : [];
  }
}

function claimIn(event: EventOf<"became-leader" | "became-follower">): ReplicaMoment["claim"] {
  const { kind, leaderEpoch, highWatermark } = event;
  const role = kind === "became-leader" ? "leader" : "follower";
  return { role, leaderEpoch, highWatermark, lastStableOffset: highWatermark, isr: [], minIsr: 0, followers: [] };
}

function keyOf(partition: TopicPartition, broker: ClusterEvent["node"]): string {
  return `${broker}/${partitionName(partition)}`;
}
