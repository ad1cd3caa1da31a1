import { ControllerUnreachableError, NO_BROKER_EPOCH } from "@tidemark/metadata";
import type { ControlCall, ControllerLink, ControlRequest, ControlResponse, Emit } from "@tidemark/metadata";
import type { Clock } from "@tidemark/runtime";

const TIMEOUT_MS = 2000;

/**
 * A broker's calls to the controller. A call that gets no answer is no error, since leaders keep serving without a
 * controller.
 */
export class ControllerChannel {
  /** How this process names itself to the controller. `brokerEpoch` is set when the broker registers. */
  readonly identity: { readonly brokerId: number; brokerEpoch: number };
  private unreachableSince: number | undefined;

  constructor(
    private readonly link: ControllerLink,
    private readonly clock: Clock,
    private readonly emit: Emit,
    brokerId: number,
  ) {
    this.identity = { brokerId, brokerEpoch: NO_BROKER_EPOCH };
  }

  /** Resolves with undefined if no answer came. The controller may have acted all the same. */
  async call<K extends ControlCall>(
    name: K,
    request: ControlRequest<K>,
    timeoutMs = TIMEOUT_MS,
  ): Promise<ControlResponse<K> | undefined> {
    // Judge reachability by heartbeats alone: an old long poll may time out well after the controller is back.
    const showsReachability = name === "heartbeat" || name === "register-broker";
    try {
      const response = await this.link.call(name, request, timeoutMs);
      if (showsReachability) this.noteReached();
      return response;
    } catch (error) {
      if (!(error instanceof ControllerUnreachableError)) throw error;
      if (showsReachability) this.noteUnreachable(error.message);
      return undefined;
    }
  }

  private noteReached(): void {
    if (this.unreachableSince === undefined) return;
    this.emit({ kind: "controller-reached", afterMs: Math.round(this.clock.monotonic() - this.unreachableSince) });
    this.unreachableSince = undefined;
  }

  private noteUnreachable(problem: string): void {
    if (this.unreachableSince !== undefined) return;
    this.unreachableSince = this.clock.monotonic();
    this.emit({ kind: "controller-unreachable", problem });
  }
}
