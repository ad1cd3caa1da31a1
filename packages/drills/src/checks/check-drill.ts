import { resolveProducerConfig } from "@tidemark/client";
import { racksProblem } from "@tidemark/cluster";
import { allConfigs, producerConfigs } from "@tidemark/metadata";
import { topicNameProblem } from "@tidemark/protocol";
import { drillSchema, MAX_DRILL_BROKERS, type Drill, type DrillHeading, type TopicSpec } from "../language/schema.ts";
import { assignmentsOf, brokerCount, producerNames, producerSettingsOf, topicsOf } from "../language/settings.ts";
import { checkApps } from "./check-apps.ts";
import { checkClusterConfigs, checkConfigs, checkMemberConfigs, checkTopicConfigs } from "./check-configs.ts";
import { checkShape } from "./check-shape.ts";
import { checkExpect, StepChecker } from "./check-steps.ts";
import { checkTemplates } from "./check-templates.ts";
import { DrillLayout } from "./cluster-layout.ts";
import { checkAt, DrillMistake, type Path } from "./drill-mistake.ts";

const MAX_NAMES = 50;

/** Checks all that can be checked without a cluster, and throws a `DrillMistake` for the first thing that is wrong. */
export function checkDrill(data: unknown, defaultName = "drill"): Drill {
  const { steps, ...drill } = checkShape(drillSchema, data, []);
  const layout = new DrillLayout(brokerCount(drill));
  checkClusterConfigs(drill);
  checkRacks(drill);
  checkProducers(drill);
  for (const key of ["groupCoordinators", "transactionCoordinators"] as const) {
    if (drill[key]) layout.checkReplicas(drill[key], [key]);
  }
  checkMemberConfigs(drill, drill.consumer, ["consumer"]);
  checkNames(drill);
  for (const spec of topicsOf(drill)) checkTopic(drill, layout, spec, drill.topics ? ["topics", spec.name] : ["topic"]);
  checkApps(drill);
  const checked = new StepChecker(drill, layout).steps(steps, ["steps"]);
  checkExpect(drill, drill.expect, ["expect"]);
  for (const [index, { set, expect }] of (drill.contrasts ?? []).entries()) {
    checkConfigs(allConfigs, set, ["contrasts", index, "set"]);
    checkExpect(drill, expect, ["contrasts", index, "expect"]);
  }
  return { ...drill, name: drill.name ?? defaultName, steps: checked };
}

function checkRacks(drill: DrillHeading): void {
  const length = brokerCount(drill);
  const problem =
    length > MAX_DRILL_BROKERS
      ? `A drill has at most ${MAX_DRILL_BROKERS} brokers.`
      : racksProblem(drill.racks ?? {}, length);
  if (problem) throw new DrillMistake(["racks"], problem);
}

/** Checks the names under `topics`, `producers` and `apps`. */
function checkNames(drill: DrillHeading): void {
  const { topic, topics } = drill;
  if (topic && topics) throw new DrillMistake(["topics"], "Give topic or topics, not both.");
  for (const [key, named] of Object.entries({ topics, producers: drill.producers, apps: drill.apps })) {
    if (named === undefined) continue;
    const names = Object.keys(named);
    if (names.length === 0 || names.length > MAX_NAMES) throw new DrillMistake([key], `Name 1 to ${MAX_NAMES} ${key}.`);
    // JavaScript would move a numeric key to the front, and so change which entry is the first, and thus the default.
    const number = names.find((name) => /^\d+$/.test(name));
    if (number) throw new DrillMistake([key, number], `The name ${number} needs a letter.`);
  }
}

function checkProducers(drill: DrillHeading): void {
  checkConfigs(producerConfigs, drill.producer, ["producer"]);
  for (const name of producerNames(drill)) {
    const path = drill.producers ? ["producers", name] : ["producer"];
    if (name === "producer") throw new DrillMistake(path, '"producer" stands for all of them. Choose another name.');
    checkConfigs(producerConfigs, drill.producers?.[name] ?? {}, path);
    checkAt(path, () => resolveProducerConfig(producerSettingsOf(drill, name)));
  }
}

function checkTopic(drill: DrillHeading, layout: DrillLayout, spec: TopicSpec, path: Path): void {
  const { name, replicas, partitions, replicationFactor, config } = spec;
  const refuse = (field: string, message: string | false | undefined): void => {
    if (message) throw new DrillMistake([...path, field], message);
  };
  const brokers = brokerCount(drill);
  refuse("name", topicNameProblem(name));
  refuse(
    "replicationFactor",
    (replicationFactor ?? 1) > brokers &&
      `${replicationFactor} replicas need as many brokers, and there are ${brokers}.`,
  );
  refuse("replicas", replicas && replicationFactor !== undefined && "Give replicas or replicationFactor, not both.");
  refuse(
    "partitions",
    Array.isArray(replicas?.[0]) &&
      partitions !== undefined &&
      "replicas already lists the partitions. Leave partitions out.",
  );
  checkTemplates(drill, spec, refuse);
  const assignments = assignmentsOf(drill, spec);
  for (const assignment of assignments) layout.checkReplicas(assignment, [...path, "replicas"]);
  layout.setPartitionCount(name, assignments.length, path);
  checkTopicConfigs(drill, config, [...path, "config"]);
}
