import * as kafka from "@tidemark/protocol";
import { adminConfigs, type SettingsInit } from "@tidemark/metadata";
import { ErrorCode, errorName, groupByTopic, partitionName, ResourceType } from "@tidemark/protocol";
import type { TopicPartition } from "@tidemark/protocol";
import { BadInputError, type Address, type Environment } from "@tidemark/runtime";
import { byPartition } from "../answers.ts";
import { check, checkTopicName, checkWhole, errorOf, type KafkaError } from "../errors.ts";
import { readConfig, type ClientOptions } from "../options.ts";
import { AdminCalls } from "./calls.ts";
import { describeGroup } from "./describe-group.ts";
import type { ConfigEntry, ElectionResult, GroupDescription, NewTopic, PartitionOffset } from "./types.ts";
import type { BrokerDescription, Reassignment, TopicDescription } from "./types.ts";

export type AdminOptions = ClientOptions<typeof adminConfigs>;

const CONFIGS_PER_REQUEST = 500;

const byName = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);
const inOrder = (a: TopicPartition, b: TopicPartition): number => byName(a.topic, b.topic) || a.partition - b.partition;

function checkReplicas(assignment: readonly (readonly number[])[] = []): void {
  for (const id of assignment.flat()) checkWhole("A broker id", id);
}

function configEntry({ value, source }: { value: string | null; source: number }): ConfigEntry {
  const { TOPIC, DEFAULT } = kafka.ConfigSource;
  return { value, source: source === TOPIC ? "topic" : source === DEFAULT ? "default" : "broker" };
}

const describeBrokers = (brokers: readonly (Address & { id: number; rack: string | null })[]): BrokerDescription[] =>
  brokers
    .map(({ id, host, port, rack }) => ({ id, host, port, ...(rack ? { rack } : {}) }))
    .sort((a, b) => a.id - b.id);

/** Manages topics, configs, leadership and groups. A call that fails rejects with a `KafkaError`. */
export class Admin {
  private readonly calls: AdminCalls;

  constructor(env: Environment, { bootstrapServers, ...settings }: AdminOptions) {
    this.calls = new AdminCalls(env, bootstrapServers, readConfig(adminConfigs, settings));
  }

  /** Resolves once the topic's partitions have leaders. */
  async createTopic(
    name: string,
    { partitions, replicationFactor, assignment, config = {} }: NewTopic = {},
  ): Promise<void> {
    checkTopicName(name);
    checkWhole("The number of partitions", partitions ?? 1);
    checkWhole("The replication factor", replicationFactor ?? 1, 2 ** 15 - 1);
    checkReplicas(assignment);
    if (assignment && (partitions ?? replicationFactor) !== undefined) {
      throw new BadInputError("Give either a replica assignment, or partitions and a replication factor.");
    }
    const assignments = assignment?.map((replicas, index) => ({ index, replicas }));
    const configs = Object.entries(config)
      .filter(([, value]) => value !== undefined)
      .map(([key, value]) => ({ name: key, value: String(value) }));
    const topics = [{ name, numPartitions: partitions, replicationFactor, assignments, configs }];
    const isNew = (await this.calls.partitionsOf(name)).length === 0;
    await this.calls.once(isNew ? "TOPIC_ALREADY_EXISTS" : undefined, async (send, timeoutMs) => {
      check((await send(kafka.CreateTopics, { topics, timeoutMs })).topics[0]!, `create topic ${name}`);
    });
    await this.calls.untilTopic(name, (known) => known.length > 0 && known.every(({ leader }) => leader >= 0));
  }

  async deleteTopic(name: string): Promise<void> {
    await this.describeTopics([name]);
    await this.calls.once("UNKNOWN_TOPIC_OR_PARTITION", async (send, timeoutMs) => {
      check((await send(kafka.DeleteTopics, { names: [name], timeoutMs })).topics[0]!, `delete topic ${name}`);
    });
    await this.calls.untilTopic(name, (known) => known.length === 0);
  }

  /** Returns the topics' names in order, without Kafka's internal topics. */
  async listTopics(): Promise<string[]> {
    return (await this.describeTopics()).filter((topic) => !topic.internal).map((topic) => topic.name);
  }

  /** Describes the named topics. Without names it describes every topic, internal ones included. */
  async describeTopics(names?: readonly string[]): Promise<TopicDescription[]> {
    names?.forEach(checkTopicName);
    const { topics } = await this.calls.metadata(names);
    return topics
      .toSorted((a, b) => byName(a.name, b.name))
      .map(({ name, isInternal, partitions }) => ({
        name,
        internal: isInternal,
        partitions: partitions
          .toSorted((a, b) => a.index - b.index)
          .map(({ index, leader, leaderEpoch, replicas, isr, offlineReplicas }) => {
            return {
              partition: index,
              leader: leader < 0 ? null : leader,
              leaderEpoch,
              replicas,
              isr,
              offlineReplicas,
            };
          }),
      }));
  }

  /** Lists the brokers that are alive. */
  async listBrokers(): Promise<BrokerDescription[]> {
    return describeBrokers((await this.calls.metadata([])).brokers);
  }

  /** Lists the brokers that have registered and are now down. Kafka before 4.0 does not list them. */
  async listFencedBrokers(): Promise<BrokerDescription[]> {
    const answer = await this.calls.broker(undefined, (send) =>
      send(kafka.DescribeCluster, { includeFencedBrokers: true }),
    );
    check(answer, "describe the cluster");
    return describeBrokers(answer.brokers.filter(({ fenced }) => fenced));
  }

  /** Grows a topic to `count` partitions. `assignment` gives the replicas of the new ones. */
  async createPartitions(name: string, count: number, assignment?: readonly (readonly number[])[]): Promise<void> {
    checkWhole("The number of partitions", count);
    checkReplicas(assignment);
    const before = (await this.describeTopics([name]))[0]!.partitions.length;
    let attempts = 0;
    await this.calls.controller(async (send, timeoutMs) => {
      // An earlier attempt may have worked and lost its answer. The retry would then get INVALID_PARTITIONS, but that
      // error has other causes too, so the number of partitions is checked instead.
      if (attempts++ > 0 && before < count && (await this.calls.partitionsOf(name)).length === count) return;
      const request = {
        topics: [{ name, count, assignments: assignment?.map((replicas) => ({ replicas })) }],
        timeoutMs,
      };
      check((await send(kafka.CreatePartitions, request)).topics[0]!, `add partitions to ${name}`);
    });
    await this.calls.untilTopic(name, (known) => known.length >= count);
  }

  /** Returns every config that is in force for a topic, given its name, or for a broker, given its id. */
  async describeConfig(resource: string | number): Promise<Record<string, ConfigEntry>> {
    const isTopic = typeof resource === "string";
    if (isTopic) await this.describeTopics([resource]);
    const resources = [
      { resourceType: isTopic ? ResourceType.TOPIC : ResourceType.BROKER, resourceName: `${resource}` },
    ];
    return this.calls.broker(isTopic ? undefined : resource, async (send) => {
      const result = (await send(kafka.DescribeConfigs, { resources })).results[0]!;
      check(result, `read the config of ${isTopic ? "topic" : "broker"} ${resource}`);
      return Object.fromEntries(result.configs.map((entry) => [entry.name, configEntry(entry)]));
    });
  }

  /**
   * Reads the configs in `keys` of many topics, in few requests. A topic whose configs cannot be read gets the error in
   * their place. Where a topic sets no value, the default comes from the broker that answers, which is `broker` if that
   * is given.
   */
  async describeTopicConfigs(
    topics: readonly string[],
    keys: readonly string[],
    broker?: number,
  ): Promise<Map<string, Record<string, ConfigEntry> | KafkaError>> {
    const found = new Map<string, Record<string, ConfigEntry> | KafkaError>();
    for (let at = 0; at < topics.length; at += CONFIGS_PER_REQUEST) {
      const names = topics.slice(at, at + CONFIGS_PER_REQUEST);
      const resources = names.map((resourceName) => ({ resourceType: ResourceType.TOPIC, resourceName, keys }));
      const { results } = await this.calls.broker(broker, (send) => send(kafka.DescribeConfigs, { resources }));
      for (const { resourceName: name, configs, ...outcome } of results) {
        if (outcome.errorCode !== ErrorCode.NONE) found.set(name, errorOf(outcome, "read the topic's config"));
        else found.set(name, Object.fromEntries(configs.map((entry) => [entry.name, configEntry(entry)])));
      }
    }
    return found;
  }

  /** Changes only the configs that are named. Null restores a default. */
  async alterConfig(topic: string, changes: Readonly<Record<string, SettingsInit[string] | null>>): Promise<void> {
    await this.describeTopics([topic]);
    const { SET, DELETE } = kafka.ConfigOperation;
    const configs = Object.entries(changes)
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => ({
        name,
        operation: value === null ? DELETE : SET,
        value: value === null ? null : `${value}`,
      }));
    const resources = [{ resourceType: ResourceType.TOPIC, resourceName: topic, configs }];
    await this.calls.controller(async (send) => {
      check((await send(kafka.IncrementalAlterConfigs, { resources })).results[0]!, `change the config of ${topic}`);
    });
  }

  /**
   * Holds elections in the named partitions, or else in all. A partition that gets no new leader has an `error` in the
   * result.
   */
  electLeaders(type: "preferred" | "unclean", partitions?: readonly TopicPartition[]): Promise<ElectionResult[]> {
    const topics = partitions ? groupByTopic(partitions, (one) => one.partition) : null;
    return this.calls.controller(async (send, timeoutMs) => {
      const response = await send(kafka.ElectLeaders, { electionType: kafka.ElectionType[type], topics, timeoutMs });
      check(response, "elect leaders");
      const answers = byPartition(response).toSorted(inOrder);
      return answers.map(({ topic, partition, errorCode }) => {
        if (errorCode === ErrorCode.NOT_CONTROLLER || errorCode === ErrorCode.REQUEST_TIMED_OUT) {
          check({ errorCode }, "elect leaders");
        }
        return errorCode === ErrorCode.NONE ? { topic, partition } : { topic, partition, error: errorName(errorCode) };
      });
    });
  }

  /** Starts moving partitions to new replicas, without waiting for them to catch up. Null cancels a move. */
  async reassign(moves: readonly (TopicPartition & { readonly replicas: readonly number[] | null })[]): Promise<void> {
    checkReplicas(moves.map((move) => move.replicas ?? []));
    await this.describeTopics([...new Set(moves.map((move) => move.topic))]);
    const topics = groupByTopic(moves, ({ partition, replicas }) => ({ index: partition, replicas }));
    await this.calls.controller(async (send, timeoutMs) => {
      const response = await send(kafka.AlterPartitionReassignments, { topics, timeoutMs });
      check(response, "reassign partitions");
      for (const answer of byPartition(response)) {
        const what = `reassign ${partitionName(answer)}`;
        if (answer.errorCode !== ErrorCode.UNKNOWN_TOPIC_OR_PARTITION) check(answer, what);
        else throw new BadInputError(`Cannot ${what}: the topic has no such partition.`);
      }
    });
  }

  listReassignments(): Promise<Reassignment[]> {
    return this.calls.controller(async (send, timeoutMs) => {
      const response = await send(kafka.ListPartitionReassignments, { topics: null, timeoutMs });
      check(response, "list reassignments");
      return response.topics.flatMap(({ name, partitions }) =>
        partitions.map(({ index, ...move }) => ({ topic: name, partition: index, ...move })),
      );
    });
  }

  /**
   * Returns an offset for each partition, or for those in `only`. "earliest" gives the log start, and "latest" the high
   * watermark. A timestamp gives the first offset at or after that time, or -1 if there is none.
   */
  async listOffsets(
    topic: string,
    at: "earliest" | "latest" | number = "latest",
    only?: readonly number[],
    isolation: keyof typeof kafka.IsolationLevel = "read_uncommitted",
  ): Promise<PartitionOffset[]> {
    const isolationLevel = kafka.IsolationLevel[isolation];
    const timestamp = at === "earliest" ? kafka.EARLIEST_TIMESTAMP : at === "latest" ? kafka.LATEST_TIMESTAMP : at;
    checkTopicName(topic);
    const offsets = await this.calls.leaders(topic, only, async (send, led) => {
      const partitions = led.map(({ index, leaderEpoch }) => ({ index, currentLeaderEpoch: leaderEpoch, timestamp }));
      return byPartition(await send(kafka.ListOffsets, { isolationLevel, topics: [{ name: topic, partitions }] })).map(
        (answer) => {
          check(answer, `list the offsets of ${partitionName(answer)}`);
          return { topic, partition: answer.partition, offset: answer.offset };
        },
      );
    });
    return offsets.flat().toSorted(inOrder);
  }

  /**
   * Moves each partition's log start up to `offset`, or with "latest" to the high watermark. Resolves with the new
   * starts once every live replica has followed.
   */
  async deleteRecords(
    cuts: readonly (TopicPartition & { readonly offset: number | "latest" })[],
  ): Promise<PartitionOffset[]> {
    for (const { offset } of cuts) if (offset !== "latest") checkWhole("An offset", offset, Number.MAX_SAFE_INTEGER);
    const described = await this.describeTopics([...new Set(cuts.map(({ topic }) => topic))]);
    for (const cut of cuts) {
      checkWhole("A partition", cut.partition);
      if (cut.partition < described.find(({ name }) => name === cut.topic)!.partitions.length) continue;
      throw new BadInputError(`Cannot delete records of ${partitionName(cut)}: the topic has no such partition.`);
    }
    const topics = groupByTopic(cuts, ({ partition, offset }) => ({
      index: partition,
      offset: offset === "latest" ? kafka.UP_TO_HIGH_WATERMARK : offset,
    }));
    const deletions = topics.map(({ name, partitions: all }) => {
      const indexes = all.map(({ index }) => index);
      return this.calls.leaders(name, indexes, async (send, led, timeoutMs) => {
        const partitions = all.filter(({ index }) => led.some((one) => one.index === index));
        return byPartition(await send(kafka.DeleteRecords, { topics: [{ name, partitions }], timeoutMs })).map(
          (answer) => {
            check(answer, `delete records of ${partitionName(answer)}`);
            return { topic: name, partition: answer.partition, offset: answer.lowWatermark };
          },
        );
      });
    });
    return (await Promise.all(deletions)).flat(2).toSorted(inOrder);
  }

  async listGroups(): Promise<{ groupId: string; state: string }[]> {
    const lists = await this.calls.everyBroker(async (send) => {
      const response = await send(kafka.ListGroups, {});
      check(response, "list groups");
      return response.groups.map(({ groupId, state }) => [groupId, { groupId, state }] as const);
    });
    return [...new Map(lists.flat()).values()].toSorted((a, b) => byName(a.groupId, b.groupId));
  }

  describeGroups(groupIds: readonly string[]): Promise<GroupDescription[]> {
    return Promise.all(
      groupIds.map((groupId) => this.calls.coordinator(groupId, (send) => describeGroup(send, groupId))),
    );
  }

  /** Returns what a group has committed: for each partition, the next offset that the group will read. */
  groupOffsets(groupId: string): Promise<PartitionOffset[]> {
    return this.calls.coordinator(groupId, async (send) => {
      const response = await send(kafka.OffsetFetch, { groupId, topics: null });
      const answers = byPartition(response).toSorted(inOrder);
      for (const answer of [response, ...answers]) check(answer, `read the offsets of group ${groupId}`);
      return answers
        .filter(({ offset }) => offset >= 0)
        .map(({ topic, partition, offset }) => ({ topic, partition, offset }));
    });
  }

  deleteGroup(groupId: string): Promise<void> {
    return this.calls.coordinator(groupId, async (send) => {
      check((await send(kafka.DeleteGroups, { groups: [groupId] })).results[0]!, `delete group ${groupId}`);
    });
  }

  /** Closes the connections. Calls that are under way fail. */
  async close(): Promise<void> {
    this.calls.close();
  }
}
