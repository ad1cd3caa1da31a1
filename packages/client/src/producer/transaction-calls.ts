import type { ProducerConfig } from "@tidemark/metadata";
import { AddOffsetsToTxn, AddPartitionsToTxn, ApiVersions, EndTxn, ErrorCode } from "@tidemark/protocol";
import { FIRST_IN_VERSION_2, groupByTopic, InitProducerId, partitionName } from "@tidemark/protocol";
import { TRANSACTION_VERSION, TxnOffsetCommit, type Api, type Fields, type TopicPartition } from "@tidemark/protocol";
import { sleep, type Environment } from "@tidemark/runtime";
import { byPartition } from "../answers.ts";
import type { Brokers } from "../brokers.ts";
import { ConnectionError } from "../connection.ts";
import { toTopics, type Commit, type GroupMetadata } from "../consumer/coordinator.ts";
import { CoordinatorLink } from "../coordinator-link.ts";
import { check, hasCode } from "../errors.ts";

// The pauses after CONCURRENT_TRANSACTIONS, which means that the last transaction's markers are still being written.
// That takes a few milliseconds, far less than retry.backoff.ms.
const BUSY_PAUSES_MS = [2, 5, 10, 20, 40];

export interface ProducerIdAndEpoch {
  readonly producerId: number;
  readonly producerEpoch: number;
}

/** Returns the same request, limited to these versions. */
function inVersions<Req extends Fields, Res extends Fields>(api: Api<Req, Res>, min: number, max = min): Api<Req, Res> {
  return { ...api, sends: [min, max] };
}

/** A producer's requests to its coordinators. Each is retried for `max.block.ms`. */
export class TransactionCalls {
  /** The version of the transaction protocol. `init` learns it from the coordinator. */
  version: 1 | 2 = 1;
  private readonly transactionalId: string;
  private readonly coordinator: CoordinatorLink;
  private readonly groups = new Map<string, CoordinatorLink>();

  constructor(
    private readonly env: Environment,
    private readonly config: ProducerConfig,
    private readonly brokers: Brokers,
  ) {
    this.transactionalId = config["transactional.id"];
    this.coordinator = new CoordinatorLink(env, config, brokers, "transaction", this.transactionalId);
  }

  /** Fences whoever had the transactional id, and aborts what that producer left open. */
  async init(): Promise<ProducerIdAndEpoch> {
    const { finalizedFeatures = [] } = await this.retry(() =>
      this.coordinator.call(
        inVersions(ApiVersions, 0, 3),
        { clientSoftwareName: "tidemark", clientSoftwareVersion: "0" },
        (answer) => answer,
      ),
    );
    const isOffered = finalizedFeatures.some(({ name, maxVersion }) => name === TRANSACTION_VERSION && maxVersion >= 2);
    this.version = isOffered ? 2 : 1;
    return this.askForEpoch(InitProducerId, {});
  }

  /**
   * Asks for a higher epoch. It needs InitProducerId v3, which carries the current epoch. With an older version, a
   * producer that has been replaced would fence the one that replaced it.
   */
  bumpEpoch(current: ProducerIdAndEpoch): Promise<ProducerIdAndEpoch> {
    return this.askForEpoch(inVersions(InitProducerId, 3, InitProducerId.maxVersion), current);
  }

  addPartitions(identity: ProducerIdAndEpoch, partitions: readonly TopicPartition[]): Promise<void> {
    const request = { ...this.named(identity), topics: groupByTopic(partitions, ({ partition }) => partition) };
    return this.retry(() =>
      this.coordinator.call(AddPartitionsToTxn, request, (response) => {
        const blamed = byPartition(response).filter(({ errorCode }) => errorCode !== ErrorCode.OPERATION_NOT_ATTEMPTED);
        for (const answer of blamed) check(answer, `add ${partitionName(answer)} to the transaction`);
      }),
    );
  }

  async commitOffsets(identity: ProducerIdAndEpoch, offsets: readonly Commit[], group: GroupMetadata): Promise<void> {
    const { groupId } = group;
    const what = `commit the offsets of group ${groupId} in the transaction`;
    const request = { ...group, ...this.named(identity), topics: toTopics(offsets) };
    if (this.version === 1)
      await this.retry(() => this.coordinator.call(AddOffsetsToTxn, request, (one) => check(one, what)));
    if (!this.groups.has(groupId)) {
      this.groups.set(groupId, new CoordinatorLink(this.env, this.config, this.brokers, "group", groupId));
    }
    await this.retry(() =>
      this.groups.get(groupId)!.call(this.inVersion(TxnOffsetCommit), request, (response) => {
        for (const answer of byPartition(response)) check(answer, what);
      }),
    );
  }

  /**
   * Commits or aborts, and resolves with the producer's id and epoch from now on. `onDoubt` is called for each failed
   * attempt that may have taken effect.
   */
  end(identity: ProducerIdAndEpoch, committed: boolean, onDoubt: () => void): Promise<ProducerIdAndEpoch> {
    return this.retry(async () => {
      try {
        return await this.coordinator.call(this.inVersion(EndTxn), { ...this.named(identity), committed }, (answer) => {
          if (answer.errorCode === ErrorCode.NOT_COORDINATOR) onDoubt();
          if (answer.errorCode === ErrorCode.COORDINATOR_NOT_AVAILABLE) onDoubt();
          check(answer, `${committed ? "commit" : "abort"} the transaction`);
          return this.version === 2 ? { producerId: answer.producerId, producerEpoch: answer.producerEpoch } : identity;
        });
      } catch (error) {
        if (error instanceof ConnectionError && error.reason !== "not-sent") onDoubt();
        throw error;
      }
    });
  }

  /**
   * Chooses a request's version, which is how the broker knows the version of the transaction protocol that the
   * producer follows.
   */
  inVersion<Req extends Fields, Res extends Fields>(api: Api<Req, Res>): Api<Req, Res> {
    return this.version === 2 ? inVersions(api, FIRST_IN_VERSION_2[api.name as keyof typeof FIRST_IN_VERSION_2]) : api;
  }

  close(): void {
    for (const link of [this.coordinator, ...this.groups.values()]) link.close();
  }

  private named(identity: ProducerIdAndEpoch): ProducerIdAndEpoch & { transactionalId: string } {
    return { ...identity, transactionalId: this.transactionalId };
  }

  private askForEpoch(api: typeof InitProducerId, current: Partial<ProducerIdAndEpoch>): Promise<ProducerIdAndEpoch> {
    const { transactionalId } = this;
    const request = { ...current, transactionalId, transactionTimeoutMs: this.config["transaction.timeout.ms"] };
    return this.retry(() =>
      this.coordinator.call(api, request, ({ errorCode, producerId, producerEpoch }) => {
        const isTooLong = errorCode === ErrorCode.INVALID_TRANSACTION_TIMEOUT;
        const errorMessage = isTooLong
          ? "Keep transaction.timeout.ms within the broker's transaction.max.timeout.ms."
          : "";
        check({ errorCode, errorMessage }, `take the transactional id ${transactionalId}`);
        return { producerId, producerEpoch };
      }),
    );
  }

  private retry<T>(attempt: () => Promise<T>): Promise<T> {
    const pauses = [...BUSY_PAUSES_MS];
    return this.brokers.retry(this.config["max.block.ms"], async () => {
      for (;;) {
        try {
          return await attempt();
        } catch (error) {
          if (!hasCode(error, "CONCURRENT_TRANSACTIONS") || pauses.length === 0) throw error;
          await sleep(this.env.clock, pauses.shift()!);
        }
      }
    });
  }
}
