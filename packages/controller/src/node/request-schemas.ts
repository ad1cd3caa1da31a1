import type { ControlCall, ControlRequest } from "@tidemark/metadata";
import * as z from "zod/mini";

const id = z.int().check(z.gte(0), z.lt(2 ** 31));
const text = z.string().check(z.maxLength(32_767));
const sender = { brokerId: id, brokerEpoch: z.int() };
const partition = { topic: text, partition: z.int() };
const assignments = z.optional(z.array(z.array(z.int())));
const validateOnly = z.optional(z.boolean());

/** The shape of each call's body. A request of another shape never reaches the controller. */
export const REQUEST_SCHEMAS: { [K in ControlCall]: z.ZodMiniType<ControlRequest<K>> } = {
  "register-broker": z.object({
    brokerId: id,
    incarnationId: text,
    host: z.string().check(z.maxLength(255)),
    port: id.check(z.lte(65_535)),
    rack: z.optional(text),
    clusterId: z.optional(text),
    previousBrokerEpoch: z.optional(z.int()),
  }),
  heartbeat: z.object({ ...sender, metadataVersion: z.int(), wantShutDown: z.boolean() }),
  "fetch-metadata": z.object({ brokerId: z.optional(id), version: z.int(), maxWaitMs: z.int() }),
  "alter-partition": z.object({
    ...sender,
    proposals: z.array(
      z.object({
        ...partition,
        topicId: text,
        leaderEpoch: z.int(),
        partitionEpoch: z.int(),
        isr: z.array(z.object(sender)),
      }),
    ),
  }),
  "allocate-producer-ids": z.object(sender),
  "create-topic": z.object({
    name: text,
    partitions: z.optional(z.int()),
    replicationFactor: z.optional(z.int()),
    assignments,
    settings: z.optional(z.record(text, text)),
    validateOnly,
  }),
  "delete-topic": z.object({ name: text, id: z.optional(text) }),
  "create-partitions": z.object({ name: text, count: z.int(), assignments, validateOnly }),
  "alter-topic-config": z.object({
    name: text,
    changes: z.record(text, z.nullable(text)),
    replace: z.optional(z.boolean()),
    validateOnly,
  }),
  "elect-leaders": z.object({
    type: z.enum(["preferred", "unclean"]),
    partitions: z.optional(z.array(z.object(partition))),
  }),
  reassign: z.object({
    partitions: z.array(z.object({ ...partition, replicas: z.nullable(z.array(z.int())) })),
    keepsReplicationFactor: z.optional(z.boolean()),
  }),
};
