import { choice, flag, INT_MAX, integer, LONG_MAX, text } from "./definition.ts";
import type { ConfigDefinition, Resolved } from "./definition.ts";

export type Acks = "0" | "1" | "all";

function acks(doc: string): ConfigDefinition<Acks> {
  const definition = choice(["all", "1", "0"], doc);
  return { ...definition, parse: (value) => definition.parse(value === "-1" ? "all" : value) };
}

export const connectionConfigs = {
  "client.id": text("tidemark", "The name that the client gives in each request."),
  "request.timeout.ms": integer(30_000, [1, INT_MAX], "How long to wait for one answer."),
  "retry.backoff.ms": integer(100, [0, INT_MAX], "The pause before a retry."),
};

export const producerConfigs = {
  ...connectionConfigs,
  acks: acks("Who must hold a write before it succeeds: the whole ISR, the leader, or nobody."),
  "enable.idempotence": flag(true, "Numbers each batch, so that a retry neither doubles nor reorders it."),
  retries: integer(INT_MAX, [0, INT_MAX], "How often a batch is sent again after a retriable error."),
  "max.in.flight.requests.per.connection": integer(5, [1, INT_MAX], "Requests sent before the first is answered."),
  "delivery.timeout.ms": integer(120_000, [1, INT_MAX], "The time after which a record fails, retries included."),
  "linger.ms": integer(0, [0, INT_MAX], "How long a batch waits for more records."),
  "batch.size": integer(16_384, [0, INT_MAX], "The size at which a batch is full."),
  "buffer.memory": integer(32 << 20, [1, LONG_MAX], "Bytes of records that may wait for an answer."),
  "max.block.ms": integer(60_000, [0, INT_MAX], "How long a send waits for metadata or buffer space."),
  "max.request.size": integer(1 << 20, [1, INT_MAX], "The largest request, and so the largest record."),
};

export type ProducerConfig = Resolved<typeof producerConfigs>;
