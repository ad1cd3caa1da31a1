import type { ControlApi, ControlRequest, MetadataImage } from "@tidemark/metadata";
import { OK, refusal, type Outcome } from "@tidemark/protocol";
import type { Clock } from "@tidemark/runtime";
import type { Decision } from "./decision.ts";
import { beginControlledShutdown, fenceBroker, registerBroker, unfenceBroker } from "./decisions/brokers.ts";
import { unfenceTogether } from "./decisions/cold-start.ts";
import type { MetadataLog } from "./metadata-log.ts";
import { Sessions } from "./sessions.ts";

type Heartbeat = ControlRequest<"heartbeat">;
type Sender = Pick<Heartbeat, "brokerId" | "brokerEpoch">;

/** Refuses a call from a process that is not its broker's latest registration. */
export function staleSender(image: MetadataImage, { brokerId, brokerEpoch }: Sender): Outcome | undefined {
  if (image.brokers.get(brokerId)?.epoch === brokerEpoch) return undefined;
  const cause = "another process has taken its --id, or the controller has lost its data";
  return refusal("STALE_BROKER_EPOCH", `The controller no longer knows this broker ${brokerId}: ${cause}.`);
}

/**
 * Keeps track of which brokers are in the cluster. It handles registration, heartbeats, fencing and controlled
 * shutdown.
 */
export class BrokerRegistry {
  readonly sessions: Sessions;
  /** The metadata version that each broker last said it had. */
  private readonly seenVersions = new Map<number, number>();
  /** For each broker that is shutting down, the metadata version that moved its leaderships away. */
  private readonly handoverVersions = new Map<number, number>();
  /** During a cold start, the brokers that will be unfenced together, and whether each is ready. */
  private readonly awaited = new Map<number, boolean>();

  constructor(
    private readonly log: MetadataLog,
    clock: Clock,
    sessionTimeoutMs: number,
    decideInBackground: (decide: (decision: Decision) => void) => void,
  ) {
    this.sessions = new Sessions(clock, sessionTimeoutMs, (id, silentMs) =>
      decideInBackground((decision) => {
        const stillSilent = !this.sessions.has(id);
        if (stillSilent && !decision.image.brokers.get(id)!.fenced) fenceBroker(decision, id, silentMs);
      }),
    );
  }

  start(coldStart: readonly number[]): void {
    for (const id of coldStart) this.awaited.set(id, false);
    for (const { id, fenced } of this.log.image.brokers.values()) if (!fenced) this.sessions.touch(id);
    this.sessions.start();
  }

  noteSeen(broker: number, version: number): void {
    if (this.log.image.brokers.has(broker)) this.seenVersions.set(broker, version);
  }

  register(request: ControlRequest<"register-broker">): Promise<ControlApi["register-broker"]["response"]> {
    return this.log.decide((decision) => {
      const { brokerId: id } = request;
      const { clusterId } = decision.image.cluster;
      if (request.clusterId !== undefined && request.clusterId !== clusterId) {
        const ids = `belongs to cluster ${request.clusterId}, and this controller runs ${clusterId}`;
        return refusal(
          "INCONSISTENT_CLUSTER_ID",
          `Broker ${id}'s folder ${ids}. Choose another --dir or --controller.`,
        );
      }
      const previous = decision.image.brokers.get(id);
      if (previous?.incarnationId === request.incarnationId) return { ...OK, clusterId, brokerEpoch: previous.epoch };
      // A clean shutdown proves that the earlier process has gone. Without one, its session must run out first.
      if (this.sessions.has(id) && previous?.epoch !== request.previousBrokerEpoch) {
        return refusal("DUPLICATE_BROKER_REGISTRATION", `an earlier broker ${id} still has a session`);
      }
      this.sessions.touch(id);
      this.handoverVersions.delete(id);
      if (this.awaited.has(id)) this.awaited.set(id, false);
      return { ...OK, clusterId, brokerEpoch: registerBroker(decision, request).epoch };
    });
  }

  async heartbeat(request: Heartbeat): Promise<ControlApi["heartbeat"]["response"]> {
    const { image } = this.log;
    const { brokerId: id } = request;
    const stale = staleSender(image, request);
    if (stale) return stale;
    this.noteSeen(id, request.metadataVersion);
    const { fenced, shuttingDown } = image.brokers.get(id)!;
    const hasLeft = fenced && (shuttingDown || request.wantShutDown);
    if (!hasLeft) this.sessions.touch(id);
    // The usual heartbeat changes nothing, and so need not wait behind the store.
    if (!hasLeft && (fenced || request.wantShutDown)) await this.log.decide((decision) => this.step(decision, request));
    const nowFenced = image.brokers.get(id)!.fenced;
    return { fenced: nowFenced, shouldShutDown: nowFenced && request.wantShutDown, ...OK };
  }

  /** Takes a broker one step on: it is unfenced, begins its shutdown, or is allowed to stop. */
  private step(decision: Decision, request: Heartbeat): void {
    if (staleSender(decision.image, request)) return;
    const { id, epoch, fenced, shuttingDown } = decision.image.brokers.get(request.brokerId)!;
    if (!request.wantShutDown) {
      const ready = fenced && !shuttingDown && request.metadataVersion >= epoch && this.sessions.has(id);
      if (ready) this.admit(decision, id);
    } else if (!fenced && !shuttingDown) {
      beginControlledShutdown(decision, id);
      this.handoverVersions.set(id, decision.version);
    } else if (!fenced && this.everyoneHasSeen(this.handoverVersions.get(id) ?? this.log.image.version)) {
      this.sessions.end(id);
      fenceBroker(decision, id, null);
    }
  }

  private admit(decision: Decision, id: number): void {
    if (this.awaited.size === 0) return unfenceBroker(decision, id);
    if (this.awaited.has(id)) this.awaited.set(id, true);
    if (![...this.awaited].every(([broker, ready]) => ready && this.sessions.has(broker))) return;
    unfenceTogether(decision, [...this.awaited.keys()]);
    this.awaited.clear();
  }

  private everyoneHasSeen(version: number): boolean {
    const { image } = this.log;
    return [...image.brokers.keys()].every((id) => !image.isActive(id) || (this.seenVersions.get(id) ?? 0) >= version);
  }
}
