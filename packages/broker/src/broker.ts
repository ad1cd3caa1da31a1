import { brokerConfigs, MetadataImage, resolveConfig } from "@tidemark/metadata";
import type { BrokerConfig, ControlCall, ControllerLink, ControlRequest, ControlResponse } from "@tidemark/metadata";
import type { Emit, ReplicaView, Settings, Trace } from "@tidemark/metadata";
import { ErrorCode } from "@tidemark/protocol";
import { checkFolder, claimFolder, formatAddress, upgradeFolder } from "@tidemark/runtime";
import type { Address, Environment, FolderIdentity, Timer } from "@tidemark/runtime";
import { Cleaner } from "./compaction/cleaner.ts";
import { ControllerChannel } from "./controller-channel.ts";
import { GroupCoordinator } from "./groups/coordinator.ts";
import { startHousekeeping } from "./housekeeping.ts";
import { Lifecycle } from "./lifecycle.ts";
import { LogFolder } from "./log/log-folder.ts";
import { ProducerIds } from "./producer-ids.ts";
import { replicaView } from "./replica-view.ts";
import { AlterPartitionQueue } from "./replication/alter-partition-queue.ts";
import { ReplicaManager } from "./replication/replica-manager.ts";
import { WriteQueue } from "./replication/write-queue.ts";
import { HANDLERS } from "./requests/index.ts";
import type { BrokerServices } from "./server/broker-services.ts";
import type { RequestObserver } from "./server/handler.ts";
import { Server } from "./server/server.ts";
import { TransactionCoordinator } from "./transactions/coordinator.ts";
import { TransactionIndex } from "./transactions/transaction-index.ts";
import { Verifier } from "./transactions/verifier.ts";

interface BrokerOptions {
  readonly id: number;
  readonly dir: string;
  readonly listen: Address;
  /** The address that clients and other brokers dial, if it is not `listen`. */
  readonly advertise?: Address;
  readonly settings: Settings;
  readonly link: ControllerLink;
  readonly emit: Emit;
  readonly trace?: Trace;
  readonly observe?: RequestObserver;
}

/** Puts a broker's parts together. It touches the world only through its environment and its controller link. */
export class Broker implements BrokerServices {
  readonly id: number;
  readonly dir: string;
  readonly config: BrokerConfig;
  readonly settings: Settings;
  readonly emit: Emit;
  readonly trace: Trace | undefined;
  readonly metadata = new MetadataImage();
  readonly controller: ControllerChannel;
  readonly alterPartition: AlterPartitionQueue;
  readonly replicas: ReplicaManager;
  readonly writeQueue: WriteQueue;
  readonly groups: GroupCoordinator;
  readonly transactions: TransactionCoordinator;
  readonly verifier: Verifier;
  readonly producerIds: ProducerIds;
  readonly server: Server;
  private readonly folder: LogFolder;
  private readonly cleaner: Cleaner;
  private readonly lifecycle: Lifecycle;
  private readonly identity: FolderIdentity | undefined;
  private housekeeping: Timer[] | undefined;
  private stopping: Promise<void> | undefined;

  constructor(
    readonly env: Environment,
    private readonly options: BrokerOptions,
  ) {
    ({ id: this.id, dir: this.dir, settings: this.settings, emit: this.emit, trace: this.trace } = options);
    this.config = resolveConfig(brokerConfigs, options.settings);
    this.identity = checkFolder(env.disk, options.dir, this.owner);
    this.folder = new LogFolder(options.dir, {
      env,
      emit: this.emit,
      producerIdExpirationMs: this.config["producer.id.expiration.ms"],
      newTransactionTracker: () => new TransactionIndex(),
    });
    this.controller = new ControllerChannel(options.link, env.clock, this.emit, this.id);
    this.alterPartition = new AlterPartitionQueue(env, this.controller);
    this.replicas = new ReplicaManager(this, this.folder, options.settings);
    this.writeQueue = new WriteQueue(env.disk);
    this.cleaner = new Cleaner(this, this.replicas);
    this.groups = new GroupCoordinator(this);
    this.producerIds = new ProducerIds(this.controller);
    this.transactions = new TransactionCoordinator(this);
    this.verifier = new Verifier(this);
    this.server = new Server(this, HANDLERS, options.observe);
    this.lifecycle = new Lifecycle(this, () => {
      this.replicas.reconcile();
      this.housekeeping ??= startHousekeeping(env.clock, this.config, this.folder, this.replicas);
      this.groups.reconcile();
      this.transactions.reconcile();
      this.verifier.peers.reconcile();
    });
  }

  /** Binds the port. Connections wait until `join` has finished. */
  listen(): Promise<Address> {
    return this.server.listen(this.options.listen);
  }

  /** Registers, recovers the logs, and resolves once the broker is unfenced and serving, or has been stopped. */
  async join(): Promise<void> {
    const { host, port } = this.options.advertise ?? this.server.address;
    // The controller compares this with our last registration, to tell whether that run flushed everything.
    const previousBrokerEpoch = this.folder.cleanShutdownEpoch;
    const clusterId = await this.lifecycle.register({
      host,
      port,
      rack: this.config["broker.rack"] || undefined,
      clusterId: this.identity?.clusterId,
      previousBrokerEpoch,
    });
    if (clusterId === undefined) return;
    if (this.identity?.clusterId === undefined) claimFolder(this.env.disk, this.dir, this.owner, clusterId);
    else upgradeFolder(this.env.disk, this.dir, this.identity);
    if (!(await this.lifecycle.join(clusterId))) return;
    this.emit({ kind: "broker-serving", address: formatAddress({ host, port }), brokerEpoch: this.brokerEpoch() });
    this.server.open();
    this.cleaner.start();
  }

  /** A controlled stop first asks the controller to move leadership away. Every stop flushes the logs. */
  stop({ controlled }: { controlled: boolean }): Promise<void> {
    if (!controlled) this.lifecycle.stop();
    return (this.stopping ??= this.shutDown());
  }

  brokerEpoch(): number {
    return this.controller.identity.brokerEpoch;
  }

  replicaViews(): ReplicaView[] {
    return this.replicas.all().map(replicaView);
  }

  topicCounts(): { partitions?: number; replicationFactor?: number } {
    const given = (name: "num.partitions" | "default.replication.factor"): number | undefined =>
      name in this.settings ? this.config[name] : undefined;
    return { partitions: given("num.partitions"), replicationFactor: given("default.replication.factor") };
  }

  async forward<K extends ControlCall>(
    name: K,
    request: ControlRequest<K>,
    timeoutMs: number,
  ): Promise<ControlResponse<K>> {
    const response = await this.controller.call(name, request, timeoutMs);
    if (response === undefined) {
      const errorMessage = "The controller did not answer. Start it, or heal its links.";
      return { errorCode: ErrorCode.REQUEST_TIMED_OUT, errorMessage, metadataVersion: 0 };
    }
    await this.lifecycle.awaitVersion(response.metadataVersion, timeoutMs);
    return response;
  }

  private get owner(): string {
    return `broker ${this.id}`;
  }

  private async shutDown(): Promise<void> {
    if (this.server.isOpen) await this.lifecycle.requestShutdown();
    this.lifecycle.stop();
    this.server.close();
    this.groups.close();
    this.transactions.close();
    this.verifier.peers.close();
    this.cleaner.stop();
    for (const timer of this.housekeeping ?? []) timer.cancel();
    // Before its first metadata a broker has opened no log, and cannot vouch for what an earlier run left unflushed.
    const clean = this.metadata.version > 0;
    if (clean) {
      await this.replicas.close();
      this.folder.markCleanShutdown(this.brokerEpoch());
    }
    this.emit({ kind: "broker-stopped", clean });
  }
}
