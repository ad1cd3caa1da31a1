import type { BrokerConfig, ControlRequest, Emit, MetadataImage } from "@tidemark/metadata";
import { ErrorCode } from "@tidemark/protocol";
import { background, BadInputError, ExplainedError, randomId, Signal, type Environment } from "@tidemark/runtime";
import type { ControllerChannel } from "./controller-channel.ts";

const RETRY_MS = 50;
const METADATA_WAIT_MS = 2000;
const METADATA_GRACE_MS = 2000;
const CONTROLLED_SHUTDOWN_MS = 30_000;

interface LifecycleContext {
  readonly env: Environment;
  readonly emit: Emit;
  readonly config: BrokerConfig;
  readonly metadata: MetadataImage;
  readonly controller: ControllerChannel;
}

type Registration = Omit<ControlRequest<"register-broker">, "brokerId" | "incarnationId">;

/** A broker's dealings with the controller: it registers, follows the metadata, sends heartbeats, and asks to leave. */
export class Lifecycle {
  private readonly changed: Signal;
  private stopped = false;
  private wantShutDown = false;
  private mayShutDown = false;

  constructor(
    private readonly context: LifecycleContext,
    private readonly onMetadata: () => void,
  ) {
    this.changed = new Signal(context.env.clock);
  }

  /**
   * Registers, and resolves with the cluster's id, or with undefined if the broker is stopped first. The controller
   * refuses while an earlier run of this broker still has a session, so this may take a while.
   */
  async register(registration: Registration): Promise<string | undefined> {
    const { env, controller } = this.context;
    const request = { ...registration, brokerId: controller.identity.brokerId, incarnationId: randomId(env.random) };
    for (let reported = false; !this.stopped;) {
      const response = await controller.call("register-broker", request);
      if (response?.errorCode === ErrorCode.INCONSISTENT_CLUSTER_ID) throw new BadInputError(response.errorMessage);
      if (response?.errorCode === ErrorCode.NONE && !this.stopped) {
        controller.identity.brokerEpoch = response.brokerEpoch!;
        return response.clusterId;
      }
      if (response?.errorMessage !== undefined && !reported) {
        this.context.emit({ kind: "registration-delayed", problem: response.errorMessage });
        reported = true;
      }
      await this.pause(RETRY_MS);
    }
    return undefined;
  }

  /** Resolves true once the controller has unfenced this broker, or false if it is stopped first. */
  async join(clusterId: string): Promise<boolean> {
    const { env, metadata, controller } = this.context;
    background(env, this.followMetadata(clusterId));
    await this.changed.until(() => this.stopped || metadata.version > 0);
    background(env, this.sendHeartbeats());
    await this.changed.until(() => this.stopped || metadata.isActive(controller.identity.brokerId));
    return !this.stopped;
  }

  /** Resolves true once this broker's metadata has reached `version`, or false at the time-out. */
  awaitVersion(version: number, timeoutMs: number): Promise<boolean> {
    return this.changed.until(() => this.context.metadata.version >= version, timeoutMs);
  }

  /**
   * Asks the controller to move leadership away before the broker stops. It gives up if the controller does not answer.
   */
  async requestShutdown(): Promise<void> {
    this.wantShutDown = true;
    this.changed.notify();
    await this.changed.until(() => this.mayShutDown || this.stopped, CONTROLLED_SHUTDOWN_MS);
  }

  stop(): void {
    this.stopped = true;
    this.changed.notify();
  }

  private async sendHeartbeats(): Promise<void> {
    const { env, config, metadata, controller } = this.context;
    while (!this.stopped && !this.mayShutDown) {
      const { wantShutDown } = this;
      const sentAt = env.clock.monotonic();
      const request = { metadataVersion: metadata.version, wantShutDown, ...controller.identity };
      const response = await controller.call("heartbeat", request);
      if (this.stopped) return;
      if (response?.errorCode === ErrorCode.STALE_BROKER_EPOCH) throw new ExplainedError(response.errorMessage);
      this.mayShutDown = wantShutDown && (response === undefined || response.shouldShutDown === true);
      this.changed.notify();
      const intervalMs = config["broker.heartbeat.interval.ms"] - (env.clock.monotonic() - sentAt);
      // A broker that waits to be unfenced, or to be allowed to stop, sends heartbeats more often.
      const hurry = wantShutDown || response?.fenced !== false;
      const waitMs = hurry ? Math.min(RETRY_MS, config["broker.heartbeat.interval.ms"]) : intervalMs;
      await this.changed.until(() => this.stopped || this.wantShutDown !== wantShutDown, waitMs);
    }
  }

  /** Long-polls the controller, and applies each change of metadata as it comes. */
  private async followMetadata(clusterId: string): Promise<void> {
    const { metadata, controller } = this.context;
    const { brokerId, brokerEpoch } = controller.identity;
    while (!this.stopped) {
      const request = { brokerId, version: metadata.version, maxWaitMs: METADATA_WAIT_MS };
      const response = await controller.call("fetch-metadata", request, METADATA_WAIT_MS + METADATA_GRACE_MS);
      if (this.stopped) return;
      const update = response?.update;
      // Applying another cluster's metadata would delete every replica here as a stray.
      if (update?.records.some((record) => record.type === "cluster" && record.clusterId !== clusterId)) {
        throw new ExplainedError("The controller now runs another cluster. Start it on its old --dir.");
      }
      // Ignore metadata older than ours or than our registration. A deposed controller may send it after a pause.
      if (update !== undefined && update.version > metadata.version && update.version >= brokerEpoch) {
        metadata.apply(update);
        this.onMetadata();
        this.changed.notify();
      } else if (response?.errorCode !== ErrorCode.NONE || update !== undefined) await this.pause(RETRY_MS);
    }
  }

  private pause(ms: number): Promise<boolean> {
    return this.changed.until(() => this.stopped, ms);
  }
}
