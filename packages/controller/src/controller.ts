import { controllerConfigs, resolveConfig } from "@tidemark/metadata";
import type { ControlApi, ControlCall, ControllerConfig, ControlRequest, ControlResponse } from "@tidemark/metadata";
import type { Emit, MetadataImage, Settings } from "@tidemark/metadata";
import { OK, refusal } from "@tidemark/protocol";
import { background, every, randomId, type Environment, type Timer } from "@tidemark/runtime";
import type { Decision } from "./decision.ts";
import { alterPartition } from "./decisions/alter-partition.ts";
import { fenceTogether } from "./decisions/cold-start.ts";
import { electLeaders } from "./decisions/leaders.ts";
import { reassign } from "./decisions/reassignment.ts";
import { alterTopicConfig, applyConfig, createPartitions, createTopic, deleteTopic } from "./decisions/topics.ts";
import { BrokerRegistry, staleSender } from "./broker-registry.ts";
import { MetadataLog } from "./metadata-log.ts";
import { loadUpdate, type MetadataStore } from "./metadata-store.ts";

const PRODUCER_ID_BLOCK = 1000;
const MAX_POLL_MS = 30_000;

export interface ControllerOptions {
  readonly store: MetadataStore;
  readonly settings: Settings;
  readonly emit: Emit;
  /**
   * In a cold start, the brokers that are known to be down and are all being started now. None serves until all are
   * ready.
   */
  readonly coldStart?: readonly number[];
}

type Calls = { [K in ControlCall]: (request: ControlRequest<K>) => Promise<ControlApi[K]["response"]> };

/** Decides who leads each partition and who is in sync. No record passes through it. */
export class Controller {
  readonly image: MetadataImage;
  private readonly config: ControllerConfig;
  private readonly log: MetadataLog;
  private readonly registry: BrokerRegistry;
  private rebalanceTimer: Timer | undefined;
  private active = false;

  constructor(
    private readonly env: Environment,
    private readonly options: ControllerOptions,
  ) {
    this.config = resolveConfig(controllerConfigs, options.settings);
    this.log = new MetadataLog(env, options.store, options.emit);
    this.image = this.log.image;
    this.registry = new BrokerRegistry(this.log, env.clock, this.config["broker.session.timeout.ms"], (decide) =>
      background(env, this.log.decide(decide)),
    );
  }

  async start(): Promise<void> {
    this.image.apply(await loadUpdate(this.options.store));
    await this.log.decide((decision) => this.takeOffice(decision));
    this.registry.start(this.options.coldStart ?? []);
    if (this.config["auto.leader.rebalance.enable"]) {
      this.rebalanceTimer = every(this.env.clock, 1000 * this.config["leader.imbalance.check.interval.seconds"], () =>
        background(this.env, this.handle("elect-leaders", { type: "preferred" })),
      );
    }
    this.active = true;
  }

  stop(): void {
    this.active = false;
    this.registry.sessions.stop();
    this.rebalanceTimer?.cancel();
    this.log.changed.notify();
  }

  /** Rejects only if the store has failed or an invariant is broken. This controller is of no more use after that. */
  async handle<K extends ControlCall>(name: K, request: ControlRequest<K>): Promise<ControlResponse<K>> {
    const response = this.active ? await this.calls[name](request) : refusal("NOT_CONTROLLER");
    return { metadataVersion: this.image.version, ...response } as ControlResponse<K>;
  }

  // Each call that changes metadata goes through `log.decide`, which stores the change before it is answered.
  private readonly calls: Calls = {
    "register-broker": (request) => this.registry.register(request),
    heartbeat: (request) => this.registry.heartbeat(request),
    "fetch-metadata": async ({ brokerId, version, maxWaitMs }) => {
      if (brokerId !== undefined) this.registry.noteSeen(brokerId, version);
      await this.log.changed.until(
        () => !this.active || this.image.version > version,
        Math.min(maxWaitMs, MAX_POLL_MS),
      );
      return { update: this.log.updateSince(version), ...OK };
    },
    "alter-partition": (request) =>
      this.log.decide(
        (decision) =>
          staleSender(decision.image, request) ?? {
            ...OK,
            results: request.proposals.map((proposal) => alterPartition(decision, request.brokerId, proposal)),
          },
      ),
    "allocate-producer-ids": (request) =>
      this.log.decide((decision) => staleSender(decision.image, request) ?? allocateProducerIds(decision)),
    "create-topic": (request) =>
      this.log.decide((decision) => createTopic(decision, request, randomId(this.env.random)), {
        dryRun: request.validateOnly,
      }),
    "delete-topic": ({ name, id }) => this.log.decide((decision) => deleteTopic(decision, name, id)),
    "create-partitions": (request) =>
      this.log.decide((decision) => createPartitions(decision, request), { dryRun: request.validateOnly }),
    "alter-topic-config": (request) =>
      this.log.decide((decision) => alterTopicConfig(decision, request), { dryRun: request.validateOnly }),
    "elect-leaders": (request) => this.log.decide((decision) => ({ ...OK, results: electLeaders(decision, request) })),
    reassign: ({ partitions, keepsReplicationFactor }) =>
      this.log.decide((decision) => ({
        ...OK,
        results: partitions.map(({ replicas, ...id }) => ({
          ...id,
          ...reassign(decision, id, replicas, keepsReplicationFactor),
        })),
      })),
  };

  /** Publishes this run's settings, which may differ from the last run's. */
  private takeOffice(decision: Decision): void {
    const { cluster, topics } = decision.image;
    const { settings } = this.options;
    const clusterId = cluster.clusterId || randomId(this.env.random);
    decision.report({ kind: "controller-started", clusterId, metadataVersion: decision.version });
    decision.put({ ...cluster, clusterId, settings });
    fenceTogether(decision, this.options.coldStart ?? []);
    const minIsrChanged = settings["min.insync.replicas"] !== cluster.settings["min.insync.replicas"];
    for (const name of topics.keys()) applyConfig(decision, name, minIsrChanged);
  }
}

function allocateProducerIds(decision: Decision): ControlApi["allocate-producer-ids"]["response"] {
  const { cluster } = decision.image;
  decision.put({ ...cluster, nextProducerId: cluster.nextProducerId + PRODUCER_ID_BLOCK });
  return { ...OK, first: cluster.nextProducerId, count: PRODUCER_ID_BLOCK };
}
