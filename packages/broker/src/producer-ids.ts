import type { ControllerChannel } from "./controller-channel.ts";

/** Hands out producer ids from blocks that the controller never gives out twice. */
export class ProducerIds {
  private next = 0;
  private end = 0;
  private refill: Promise<void> | undefined;

  constructor(private readonly controller: ControllerChannel) {}

  /** Resolves with undefined if the current block is used up and the controller does not answer. */
  async take(): Promise<number | undefined> {
    if (this.next === this.end) await (this.refill ??= this.allocate());
    return this.next < this.end ? this.next++ : undefined;
  }

  private async allocate(): Promise<void> {
    const response = await this.controller.call("allocate-producer-ids", this.controller.identity);
    this.next = response?.first ?? 0;
    this.end = this.next + (response?.count ?? 0);
    this.refill = undefined;
  }
}
