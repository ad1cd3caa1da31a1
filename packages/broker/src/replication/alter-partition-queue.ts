import type { IsrProposal, PartitionState } from "@tidemark/metadata";
import { ErrorCode, type Outcome } from "@tidemark/protocol";
import { background, sleep, type Environment } from "@tidemark/runtime";
import type { ControllerChannel } from "../controller-channel.ts";

const RETRY_MS = 50;

interface QueuedProposal {
  readonly proposal: IsrProposal;
  /** How many members the proposal adds to the ISR. It is negative if it removes some. */
  readonly growth: number;
  /** False once newer metadata has made the proposal pointless. */
  isCurrent(): boolean;
  /** `retried` is true if an earlier copy of the proposal was sent and got no answer. */
  answered(result: Outcome & { state?: PartitionState }, retried: boolean): void;
}

/** Carries ISR proposals to the controller, many to a request, until each has an answer. */
export class AlterPartitionQueue {
  /** How many proposals the controller has accepted, for the metrics. */
  readonly accepted = { shrinks: 0, expands: 0 };
  /** The proposals that have no answer yet, and for each whether it has been sent before. */
  private readonly waiting = new Map<QueuedProposal, boolean>();
  private sending = false;

  constructor(
    private readonly env: Environment,
    private readonly controller: ControllerChannel,
  ) {}

  submit(queued: QueuedProposal): void {
    this.waiting.set(queued, false);
    if (!this.sending) background(this.env, this.send());
  }

  private async send(): Promise<void> {
    this.sending = true;
    // Wait one turn, because one fetch can bring a follower back into many ISRs, and one request can carry them all.
    await sleep(this.env.clock, 0);
    for (let batch = this.current(); batch.length > 0; batch = this.current()) {
      const proposals = batch.map(([{ proposal }]) => proposal);
      const response = await this.controller.call("alter-partition", { ...this.controller.identity, proposals });
      const results = response?.errorCode === ErrorCode.NONE ? response.results : undefined;
      for (const [index, [queued, retried]] of batch.entries()) {
        const result = results?.[index];
        if (result) this.waiting.delete(queued);
        else this.waiting.set(queued, true);
        if (result?.state && queued.growth !== 0) this.accepted[queued.growth > 0 ? "expands" : "shrinks"]++;
        if (result && queued.isCurrent()) queued.answered(result, retried);
      }
      if (results === undefined) await sleep(this.env.clock, RETRY_MS);
    }
    this.sending = false;
  }

  private current(): [QueuedProposal, boolean][] {
    for (const queued of this.waiting.keys()) if (!queued.isCurrent()) this.waiting.delete(queued);
    return [...this.waiting];
  }
}
