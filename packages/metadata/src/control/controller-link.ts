import type { Outcome, TopicPartition } from "@tidemark/protocol";
import { RoutineError } from "@tidemark/runtime";
import type { Settings } from "../config/definition.ts";
import type { MetadataUpdate, PartitionState } from "./metadata.ts";

interface FromBroker {
  readonly brokerId: number;
  readonly brokerEpoch: number;
}

export interface IsrProposal extends TopicPartition {
  readonly topicId: string;
  readonly leaderEpoch: number;
  readonly partitionEpoch: number;
  /** Each member with the broker epoch that the leader saw it fetch under, or -1 if it has not. */
  readonly isr: readonly FromBroker[];
}

export interface NewTopic {
  readonly name: string;
  readonly partitions?: number;
  readonly replicationFactor?: number;
  /** The replicas of each partition, in place of the two counts. */
  readonly assignments?: readonly (readonly number[])[];
  readonly settings?: Settings;
}

type Call<Request, Response = unknown> = { request: Request; response: Outcome & Response };
type PerPartition = { readonly results: readonly (Outcome & TopicPartition)[] };

/** What may be asked of the controller. Over HTTP, each is `POST /v1/<name>`. */
export interface ControlApi {
  "register-broker": Call<
    {
      brokerId: number;
      incarnationId: string;
      host: string;
      port: number;
      rack?: string;
      /** The cluster that the broker's data folder belongs to, once it has joined one. */
      clusterId?: string;
      /** The epoch of the last run, if that one flushed everything and shut down cleanly. */
      previousBrokerEpoch?: number;
    },
    { brokerEpoch?: number; clusterId?: string }
  >;
  heartbeat: Call<
    FromBroker & { metadataVersion: number; wantShutDown: boolean },
    { fenced?: boolean; shouldShutDown?: boolean }
  >;
  /** A long poll. There is no update if nothing changed within `maxWaitMs`. */
  "fetch-metadata": Call<{ brokerId?: number; version: number; maxWaitMs: number }, { update?: MetadataUpdate }>;
  "alter-partition": Call<
    FromBroker & { proposals: readonly IsrProposal[] },
    { results?: readonly (Outcome & { state?: PartitionState })[] }
  >;
  "allocate-producer-ids": Call<FromBroker, { first?: number; count?: number }>;
  "create-topic": Call<NewTopic & { validateOnly?: boolean }>;
  "delete-topic": Call<{ name: string; id?: string }>;
  "create-partitions": Call<{
    name: string;
    count: number;
    assignments?: readonly (readonly number[])[];
    validateOnly?: boolean;
  }>;
  /** Null removes a setting. With `replace`, every setting that is left out is removed too. */
  "alter-topic-config": Call<{
    name: string;
    changes: Readonly<Record<string, string | null>>;
    replace?: boolean;
    validateOnly?: boolean;
  }>;
  /** Without `partitions`, every partition that needs an election gets one. */
  "elect-leaders": Call<{ type: "preferred" | "unclean"; partitions?: readonly TopicPartition[] }, PerPartition>;
  /** Null replicas cancel a reassignment. */
  reassign: Call<
    {
      partitions: readonly (TopicPartition & { replicas: readonly number[] | null })[];
      keepsReplicationFactor?: boolean;
    },
    PerPartition
  >;
}

export type ControlCall = keyof ControlApi;
export type ControlRequest<K extends ControlCall> = Readonly<ControlApi[K]["request"]>;
/** A broker that has applied the metadata up to `metadataVersion` sees whatever the call changed. */
export type ControlResponse<K extends ControlCall> = ControlApi[K]["response"] & { readonly metadataVersion: number };

/** No answer came. The controller may still have acted. */
export class ControllerUnreachableError extends RoutineError {
  override readonly name: string = "ControllerUnreachableError";
}

export interface ControllerLink {
  /** Rejects with a `ControllerUnreachableError` if there is no answer within the time-out. */
  call<K extends ControlCall>(name: K, request: ControlRequest<K>, timeoutMs: number): Promise<ControlResponse<K>>;
}
