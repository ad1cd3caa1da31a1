import type { BrokerConfig, ControlCall, ControlRequest, ControlResponse, Emit } from "@tidemark/metadata";
import type { MetadataImage, Settings } from "@tidemark/metadata";
import type { Environment } from "@tidemark/runtime";
import type { GroupCoordinator } from "../groups/coordinator.ts";
import type { ProducerIds } from "../producer-ids.ts";
import type { ReplicaManager } from "../replication/replica-manager.ts";
import type { WriteQueue } from "../replication/write-queue.ts";
import type { TransactionCoordinator } from "../transactions/coordinator.ts";
import type { Verifier } from "../transactions/verifier.ts";

/** All that a broker offers to its request handlers. */
export interface BrokerServices {
  readonly id: number;
  readonly dir: string;
  readonly env: Environment;
  readonly emit: Emit;
  readonly config: BrokerConfig;
  /** The configs that this broker was given, as text. */
  readonly settings: Settings;
  readonly metadata: MetadataImage;
  readonly replicas: ReplicaManager;
  readonly writeQueue: WriteQueue;
  readonly groups: GroupCoordinator;
  readonly transactions: TransactionCoordinator;
  readonly verifier: Verifier;
  readonly producerIds: ProducerIds;
  /**
   * The defaults for a new topic that gives no counts. A count that this broker was not given is left to the
   * controller.
   */
  topicCounts(): { partitions?: number; replicationFactor?: number };
  /** Passes a client's request to the controller, and waits until this broker's metadata shows the result. */
  forward<K extends ControlCall>(name: K, request: ControlRequest<K>, timeoutMs: number): Promise<ControlResponse<K>>;
}

/** A broker as one handler sees it, with only the services that the handler needs. */
export type BrokerWith<Name extends keyof BrokerServices> = Pick<BrokerServices, Name>;
