import { InitProducerId } from "@tidemark/protocol";
import { background, type Environment } from "@tidemark/runtime";
import type { Brokers } from "../brokers.ts";
import { check, isSecurityRefusal, KafkaError } from "../errors.ts";
import { ConnectionError } from "../connection.ts";
import type { ProducerIdProvider } from "./sequencer.ts";

/** Fetches a producer id from any broker. After a failure it tries again when a batch next asks for the id. */
export class ProducerIdSource implements ProducerIdProvider {
  /** Why the last request for an id failed. */
  problem: string | undefined;
  private id: number | undefined;
  private fetching = false;

  constructor(
    private readonly env: Environment,
    private readonly brokers: Brokers,
    private readonly onChange: () => void,
    private readonly onRefused: (error: KafkaError) => void,
  ) {}

  get(spent: number): number | undefined {
    if (this.id === spent) this.id = undefined;
    if (this.id === undefined && !this.fetching) background(this.env, this.fetch());
    return this.id;
  }

  private async fetch(): Promise<void> {
    this.fetching = true;
    try {
      const response = await this.brokers.ask(InitProducerId, {});
      check(response, "get a producer id");
      this.id = response.producerId;
      this.problem = undefined;
    } catch (error) {
      if (!(error instanceof KafkaError || error instanceof ConnectionError)) throw error;
      if (error instanceof KafkaError) this.problem = error.message;
      if (error instanceof KafkaError && isSecurityRefusal(error)) this.onRefused(error);
      this.brokers.moveOn();
      await this.brokers.backOff();
    }
    this.fetching = false;
    this.onChange();
  }
}
