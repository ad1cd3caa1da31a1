import { checkSettings, ConfigError, controllerConfigs, NO_LEADER, resolveConfig } from "@tidemark/metadata";
import { checkConflicts, topicConfigs, upgradeSettings } from "@tidemark/metadata";
import type { ControlRequest, MetadataImage, NewTopic, Settings } from "@tidemark/metadata";
import { OK, refusal, topicNameProblem, type Outcome } from "@tidemark/protocol";
import type { Decision } from "../decision.ts";
import { changePartition } from "../partition-change.ts";
import { assignmentProblem, placeReplicas } from "./placement.ts";

/** The most partitions that a cluster can have, over all its topics. */
export const MAX_PARTITIONS = 10_000;

type Assignments = readonly (readonly number[])[];

const unknownTopic = (name: string): Outcome =>
  refusal("UNKNOWN_TOPIC_OR_PARTITION", `There is no topic ${JSON.stringify(name.slice(0, 249))}.`);

export function createTopic(decision: Decision, topic: NewTopic, id: string): Outcome {
  const { image } = decision;
  const { name } = topic;
  if (image.topics.has(name)) return refusal("TOPIC_ALREADY_EXISTS", `Topic "${name}" already exists.`);
  const badName = topicNameProblem(name) ?? collision(image, name);
  if (badName) return refusal("INVALID_TOPIC_EXCEPTION", badName);
  const checked = checkTopicSettings(image, topic.settings ?? {});
  if ("errorCode" in checked) return checked;

  const defaults = resolveConfig(controllerConfigs, image.cluster.settings);
  const count = topic.assignments?.length ?? topic.partitions ?? defaults["num.partitions"];
  const factor = topic.assignments?.[0]?.length ?? topic.replicationFactor ?? defaults["default.replication.factor"];
  const assignments = assign(image, count, factor, topic.assignments);
  if ("errorCode" in assignments) return assignments;

  decision.report({ kind: "topic-created", topic: name, assignments, settings: checked.settings });
  decision.put({ type: "topic", name, id, settings: checked.settings });
  addPartitions(decision, name, assignments);
  return OK;
}

export function createPartitions(decision: Decision, request: ControlRequest<"create-partitions">): Outcome {
  const { name, count } = request;
  const partitions = decision.image.topics.get(name)?.partitions;
  if (partitions === undefined) return unknownTopic(name);
  if (count <= partitions.length) {
    return refusal(
      "INVALID_PARTITIONS",
      `Topic "${name}" has ${partitions.length} partitions, and can only gain more.`,
    );
  }
  const factor = partitions[0]!.replicas.length - partitions[0]!.removing.length;
  const assignments = assign(decision.image, count - partitions.length, factor, request.assignments);
  if ("errorCode" in assignments) return assignments;
  decision.report({ kind: "partitions-added", topic: name, count });
  addPartitions(decision, name, assignments);
  return OK;
}

export function deleteTopic(decision: Decision, name: string, id?: string): Outcome {
  if (!resolveConfig(controllerConfigs, decision.image.cluster.settings)["delete.topic.enable"]) {
    return refusal("TOPIC_DELETION_DISABLED", "The controller was started with delete.topic.enable=false.");
  }
  const topic = decision.image.topics.get(name);
  if (id !== undefined && id !== topic?.id) return refusal("UNKNOWN_TOPIC_ID", "There is no topic with this id.");
  if (!topic) return unknownTopic(name);
  decision.report({ kind: "topic-deleted", topic: name });
  decision.put({ type: "topic-removed", name });
  return OK;
}

export function alterTopicConfig(decision: Decision, request: ControlRequest<"alter-topic-config">): Outcome {
  const { name, changes, replace } = request;
  const topic = decision.image.topics.get(name);
  if (topic === undefined) return unknownTopic(name);
  const merged = Object.entries({ ...(replace ? {} : upgradeSettings(topic.settings)), ...changes });
  const checked = checkTopicSettings(
    decision.image,
    Object.fromEntries(merged.filter(([, value]) => value !== null)) as Settings,
  );
  if ("errorCode" in checked) return checked;

  const { settings } = checked;
  const changed = Object.keys({ ...topic.settings, ...settings }).filter(
    (key) => settings[key] !== topic.settings[key],
  );
  if (changed.length === 0) return OK;
  const shown = Object.fromEntries(changed.map((key) => [key, settings[key] ?? null]));
  decision.report({ kind: "config-changed", topic: name, changes: shown });
  decision.put({ type: "topic", name, id: topic.id, settings });
  applyConfig(decision, name, changed.includes("min.insync.replicas"));
  return OK;
}

/**
 * Holds any elections that a topic's new configs allow. A change of min.insync.replicas also clears the eligible leader
 * replicas, because they were only known to be safe under the old value.
 */
export function applyConfig(decision: Decision, name: string, minIsrChanged: boolean): void {
  for (const state of decision.image.topics.get(name)!.partitions) {
    changePartition(decision, state, { cause: "config-change", set: minIsrChanged ? { elr: [] } : {} });
  }
}

function checkTopicSettings({ cluster }: MetadataImage, given: Settings): { settings: Settings } | Outcome {
  try {
    const settings = checkSettings(topicConfigs, given);
    checkConflicts(settings, cluster.settings);
    return { settings };
  } catch (error) {
    if (error instanceof ConfigError) return refusal("INVALID_CONFIG", error.message);
    throw error;
  }
}

/**
 * Refuses a name that is too like another topic's. Kafka's metric names cannot tell "." from "_", and a Mac's folders
 * cannot tell "A" from "a".
 */
function collision(image: MetadataImage, name: string): string | undefined {
  const blurred = (topic: string): string => topic.toLowerCase().replaceAll(".", "_");
  const other = [...image.topics.keys()].find((topic) => blurred(topic) === blurred(name));
  return other && `Topic "${name}" is too like "${other}". Names must differ in more than case, "." and "_".`;
}

function assign(image: MetadataImage, count: number, factor: number, given?: Assignments): Assignments | Outcome {
  if (count < 1) return refusal("INVALID_PARTITIONS", "A topic needs at least one partition.");
  if (image.partitions().length + count > MAX_PARTITIONS) {
    return refusal("INVALID_PARTITIONS", `A cluster holds at most ${MAX_PARTITIONS} partitions. Ask for fewer.`);
  }
  if (given !== undefined) {
    const problem = manualProblem(image, count, factor, given);
    return problem === undefined ? given : refusal("INVALID_REPLICA_ASSIGNMENT", problem);
  }
  const brokers = [...image.brokers.keys()];
  if (factor < 1 || factor > brokers.length) {
    const advice = `Choose from 1 to ${brokers.length}, the number of brokers.`;
    return refusal("INVALID_REPLICATION_FACTOR", `The replication factor cannot be ${factor}. ${advice}`);
  }
  if (!brokers.some((id) => image.isActive(id))) return refusal("INVALID_REPLICATION_FACTOR", "No broker is up.");
  return placeReplicas(image, count, factor);
}

function manualProblem(image: MetadataImage, count: number, factor: number, given: Assignments): string | undefined {
  if (given.length !== count) return `Give replicas for ${count} partitions, not ${given.length}.`;
  for (const replicas of given) {
    const problem = assignmentProblem(image, replicas);
    if (problem !== undefined) return problem;
    if (replicas.length !== factor) return `Every partition needs the same number of replicas, ${factor}.`;
    if (!replicas.some((id) => image.isActive(id))) return `None of brokers ${replicas.join(", ")} is up. Start one.`;
  }
  return undefined;
}

function addPartitions(decision: Decision, topic: string, assignments: Assignments): void {
  for (const replicas of assignments) {
    const isr = replicas.filter((id) => decision.image.isActive(id));
    decision.put({
      type: "partition",
      topic,
      partition: decision.image.topics.get(topic)!.partitions.length,
      replicas,
      isr,
      leader: isr[0]!,
      leaderEpoch: 0,
      partitionEpoch: 0,
      recovering: false,
      adding: [],
      removing: [],
      elr: [],
      lastKnownLeader: NO_LEADER,
    });
  }
}
