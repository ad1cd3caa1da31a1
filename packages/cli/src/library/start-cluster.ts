import type { AdminOptions, ConsumerOptions, NewTopic, ProducerOptions } from "@tidemark/client";
import {
  ACTION_NAMES,
  awaitPartition,
  ADMIN_CLIENT_ID,
  type ActionArguments,
  type ActionName,
  type ClusterStatus,
  type PartitionCondition,
} from "@tidemark/cluster";
import { ProcessCluster } from "@tidemark/cluster/node";
import { checkSettings, describeInert, nearest } from "@tidemark/metadata";
import { checkConflicts, serverConfigs } from "@tidemark/metadata";
import type { SettingsInit } from "@tidemark/metadata";
import { BadInputError } from "@tidemark/runtime";
import { describeEvent, isRoutine } from "@tidemark/wording";
import { Admin, Consumer, Producer } from "./clients.ts";

const UNTIL_TIMEOUT_MS = 30_000;

export interface ClusterOptions {
  /** How many brokers to start, three by default. Their ids start at 1. */
  readonly brokers?: number;
  /**
   * Either rack names, which the brokers take in turn, or each rack's brokers. An action on a rack hits all its brokers
   * at once.
   */
  readonly racks?: readonly string[] | Readonly<Record<string, readonly number[]>>;
  /**
   * The folder in which to keep the data. A cluster that is there already starts again. Without `dir`, the data is
   * deleted at the end.
   */
  readonly dir?: string;
  /** The first broker's port. By default the ports are free ones. */
  readonly port?: number;
  /** Controller, broker and default topic configs, under Kafka's names. */
  readonly config?: SettingsInit;
}

export interface TopicOptions extends Omit<NewTopic, "assignment"> {
  /** The replicas of a single partition, with the preferred leader first, or one such list for each partition. */
  readonly replicas?: readonly number[] | readonly (readonly number[])[];
}

export interface Topic {
  readonly name: string;
  /** Waits for a state of one partition, by default the first, for up to 30 s. */
  until(condition: PartitionCondition & { partition?: number; timeoutMs?: number }): Promise<void>;
}

/** Something that happened to the cluster, as `tidemark up` prints it. */
export interface ClusterEvent {
  readonly time: number;
  /** Where it happened: on a broker, on the controller, or "lab" for the process that started the cluster. */
  readonly node: number | "controller" | "lab";
  readonly kind: string;
  readonly text: string;
}

type CamelCase<Name> = Name extends `${infer Head}-${infer Tail}` ? `${Head}${Capitalize<Tail>}` : Name;
type Actions = { [Name in ActionName as CamelCase<Name>]: (...args: ActionArguments<Name>) => Promise<void> };
type Local<Options> = Omit<Options, "bootstrapServers">;

/** A controller and brokers as real processes. Each action of the command line is a method, such as `powerOff`. */
export interface Cluster extends Actions, AsyncDisposable {
  readonly bootstrapServers: string;
  status(): Omit<ClusterStatus, "dashboard">;
  createTopic(name: string, options?: TopicOptions): Promise<Topic>;
  /** Returns a handle on a topic that exists already. */
  topic(name: string): Topic;
  /** These clients are closed with the cluster. */
  producer(options?: Local<ProducerOptions>): Producer;
  consumer(options: Local<ConsumerOptions>): Consumer;
  admin(options?: Local<AdminOptions>): Admin;
  /** Calls `listener` with each later event, until the function that it returns is called. */
  onEvent(listener: (event: ClusterEvent) => void): () => void;
  close(): Promise<void>;
}

/**
 * Refuses an unknown option. If a misspelt option were ignored, a test would not have the cluster that it asked for.
 */
export function checkNames(options: object, known: string[]): void {
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown === undefined) return;
  const meant = unknown.includes(".") ? "to put it in config" : `"${nearest(unknown, known)}"`;
  throw new BadInputError(`Unknown option "${unknown}". Did you mean ${meant}?`);
}

function actionMethods(cluster: ProcessCluster): Actions {
  const methods = ACTION_NAMES.map((name) => [
    name.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase()),
    (...args: unknown[]) => cluster.act(name, args).then(() => {}),
  ]);
  return Object.fromEntries(methods) as Actions;
}

/** Starts a cluster, and resolves once every broker serves. No process of it outlives the calling one. */
export async function startCluster(options: ClusterOptions = {}): Promise<Cluster> {
  checkNames(options, ["brokers", "racks", "dir", "port", "config"]);
  const { config = {}, ...layout } = options;
  const settings = checkSettings(serverConfigs, config);
  checkConflicts(settings);
  for (const note of describeInert(serverConfigs, Object.keys(config))) process.emitWarning(note, "TidemarkWarning");
  const cluster = await ProcessCluster.start({ ...layout, settings });
  const { bootstrapServers } = cluster;
  const clients: (Producer | Consumer | Admin)[] = [];
  const own = <Client extends (typeof clients)[number]>(client: Client): Client => {
    clients.push(client);
    return client;
  };
  const admin = own(new Admin({ bootstrapServers, "client.id": ADMIN_CLIENT_ID }));
  const topic = (name: string): Topic => ({
    name,
    until: ({ partition = 0, timeoutMs = UNTIL_TIMEOUT_MS, ...condition }) =>
      awaitPartition(cluster, { topic: name, partition }, condition, timeoutMs),
  });
  const close = async (): Promise<void> => {
    await Promise.allSettled(clients.splice(0).map((client) => client.close({ force: true })));
    await cluster.close();
  };

  return {
    ...actionMethods(cluster),
    bootstrapServers,
    status() {
      const { dashboard: _dashboard, ...status } = cluster.status();
      return status;
    },
    async createTopic(name, topicOptions = {}) {
      checkNames(topicOptions, ["replicas", "partitions", "replicationFactor", "config"]);
      const { replicas, ...rest } = topicOptions;
      const assignment = (typeof replicas?.[0] === "number" ? [replicas] : replicas) as NewTopic["assignment"];
      await admin.createTopic(name, { ...rest, assignment });
      return topic(name);
    },
    topic,
    producer: (given) => own(new Producer({ ...given, bootstrapServers })),
    consumer: (given) => own(new Consumer({ ...given, bootstrapServers })),
    admin: (given) => own(new Admin({ ...given, bootstrapServers })),
    onEvent: (listener) =>
      cluster.onEvent((event) => {
        if (!isRoutine(event))
          listener({ time: event.time, node: event.node, kind: event.kind, text: describeEvent(event) });
      }),
    close,
    [Symbol.asyncDispose]: close,
  };
}
