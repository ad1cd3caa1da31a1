import type { z } from "zod";
import { resolveProducerConfig } from "@tidemark/client";
import { ConfigError, ErrorCode, parseConfigValue, producerConfigs, serverConfigs } from "@tidemark/protocol";
import { topicConfigs, topicNameProblem, type ConfigDefinitions, type SettingsInit } from "@tidemark/protocol";
import { BadInputError, ExplainedError } from "@tidemark/runtime";
import { ACTIONS, isActionName, parseAction, type ActionName } from "../actions.ts";
import { boundsByBroker } from "./conditions.ts";
import { drillSchema, ROLES, STEP_NAMES, STEP_SCHEMAS, unknownWord } from "./schema.ts";
import type { Condition, Drill, Expectations, Step, StepValues } from "./schema.ts";
import { assignmentsOf, brokerCount, drillConfigs, producerSettingsOf } from "./settings.ts";
import { actionUses, flow, isRole, splitStep } from "./step.ts";

type Path = readonly PropertyKey[];

/** A mistake in a drill, and the way to it from the top of the file. */
export class DrillMistake extends BadInputError {
  constructor(
    readonly path: Path,
    message: string,
  ) {
    super(message);
  }
}

function at<T>(path: Path, check: () => T): T {
  try {
    return check();
  } catch (error) {
    if (error instanceof ConfigError || error instanceof ExplainedError) throw new DrillMistake(path, error.message);
    throw error;
  }
}

function explain(issues: readonly z.core.$ZodIssue[], base: Path): DrillMistake {
  // A misspelt key also leaves the right one missing, and is the better news.
  const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0]!;
  const path = [...base, ...issue.path];
  if (issue.code === "unrecognized_keys") return new DrillMistake([...path, issue.keys[0]!], issue.message);
  const inside = ({ code, path }: z.core.$ZodIssue): boolean => code === "unrecognized_keys" || path.length > 0;
  const meant = issue.code === "invalid_union" && issue.errors.findLast((branch) => branch.some(inside));
  if (meant) return explain(meant, path);
  const name = path.findLast((key) => typeof key === "string") ?? "A drill";
  if (issue.input === undefined) return new DrillMistake(path, `${name} is missing. It must be ${issue.message}.`);
  const given = issue.input === null ? "empty" : JSON.stringify(issue.input).slice(0, 60);
  const quoted = /^"(\d+|true|false)"$/.test(given) ? " Leave out the quotes." : "";
  return new DrillMistake(path, `${name} cannot be ${given}. It must be ${issue.message}.${quoted}`);
}

function checkShape<T>(schema: z.ZodType<T>, value: unknown, path: Path): T {
  const result = schema.safeParse(value, { reportInput: true });
  if (result.success) return result.data;
  throw explain(result.error.issues, path);
}

function checkConfigs(definitions: ConfigDefinitions, settings: SettingsInit = {}, path: Path): void {
  for (const [name, value] of Object.entries(settings)) {
    if (!Object.hasOwn(definitions, name) && Object.hasOwn(drillConfigs, name)) {
      const home = name in producerConfigs ? "producer" : name in topicConfigs ? "topic.config" : "cluster";
      throw new DrillMistake([...path, name], `${name} belongs under ${home}.`);
    }
    at([...path, name], () => parseConfigValue(definitions, name, String(value)));
  }
}

function checkErrorName(name: string, path: Path): void {
  const names = Object.keys(ErrorCode);
  if (!names.includes(name)) throw new DrillMistake(path, unknownWord("error", name, names));
}

function checkExpectations({ errors = {}, ...counts }: Expectations = {}, path: Path): void {
  for (const name of Object.keys(errors)) checkErrorName(name, [...path, "errors", name]);
  for (const [name, bound] of Object.entries({ ...counts, ...errors })) {
    if (typeof bound === "number" || (bound.min ?? 0) <= (bound.max ?? Infinity)) continue;
    throw new DrillMistake([...path, name], `No number fits ${flow(bound)}. Swap min and max.`);
  }
}

/** The checks that need the whole drill: which brokers, partitions and members there are. */
class DrillChecker {
  private readonly brokerIds: number[];
  private readonly members = new Set<string>();

  constructor(private readonly drill: Omit<Drill, "name" | "steps">) {
    this.brokerIds = Array.from({ length: brokerCount(drill) }, (_, index) => index + 1);
  }

  topic(): void {
    const { name = "drill", replicas, partitions, replicationFactor = 1, config } = this.drill.topic ?? {};
    const refuse = (key: string, message: string | false | undefined): void => {
      if (message) throw new DrillMistake(["topic", key], message);
    };
    const [brokers, listed] = [this.brokerIds.length, Array.isArray(replicas?.[0])];
    refuse("name", topicNameProblem(name));
    refuse(
      "replicationFactor",
      replicationFactor > brokers && `${replicationFactor} replicas need as many brokers, and there are ${brokers}.`,
    );
    refuse(
      "replicas",
      replicas && this.drill.topic?.replicationFactor !== undefined && "Give replicas or replicationFactor, not both.",
    );
    refuse(
      "partitions",
      listed && partitions !== undefined && "replicas already lists the partitions. Leave partitions out.",
    );
    for (const assignment of assignmentsOf(this.drill)) this.replicas(assignment, ["topic", "replicas"]);
    checkConfigs(topicConfigs, config, ["topic", "config"]);
  }

  step(step: unknown, base: Path): Step {
    const names =
      typeof step === "string" ? [step] : step instanceof Object && !Array.isArray(step) ? Object.keys(step) : [];
    if (names.length !== 1) {
      const hint =
        names.length === 0 ? 'such as "- produce: 3"' : `so "${names[1]}" needs a dash of its own, or to be indented`;
      throw new DrillMistake(names.length === 0 ? base : [...base, names[1]!], `A step has one name, ${hint}.`);
    }
    const [name, value] = splitStep(step as Step);
    const path = [...base, name];
    if (!STEP_NAMES.includes(name)) throw new DrillMistake(path, unknownWord("step", name, STEP_NAMES));
    if (isActionName(name)) this.action(name, value, path);
    else this.other({ [name]: checkShape<unknown>(STEP_SCHEMAS[name as keyof StepValues], value, path) }, path);
    return step as Step;
  }

  private action(name: ActionName, value: unknown, path: Path): void {
    // Roles stand in as brokers that do not exist, so that `cut: [leader, follower]` is a link.
    const standIns = ROLES.map((_, index) => 1001 + index);
    for (const given of actionUses(name, value)) {
      const isEnd = (index: number): boolean => ACTIONS[name].takes[index] !== "ms";
      const words = [...ROLES, "controller", "clients"];
      const odd = given.find(
        (word, index) => isEnd(index) && typeof word === "string" && /^\D/.test(word) && !words.includes(word),
      );
      if (odd !== undefined) throw new DrillMistake(path, unknownWord("node", odd as string, words));
      const args = given.map((word, index) => (isRole(word) && isEnd(index) ? standIns[ROLES.indexOf(word)] : word));
      const known = [...this.brokerIds, ...standIns.filter((id) => args.includes(id) && !given.includes(id))];
      try {
        parseAction(name, args, known);
      } catch (error) {
        const message = (error as Error).message.replace(/\b100([123])\b/g, (text, n) =>
          given.includes(Number(text)) ? text : ROLES[Number(n) - 1]!,
        );
        throw new DrillMistake(path, message);
      }
    }
  }

  private other({ until, set, reassign, join, commit, leave, crash }: Partial<StepValues>, path: Path): void {
    if (until) this.condition(until, path);
    if (set) checkConfigs(topicConfigs, set, path);
    if (reassign) this.replicas(Array.isArray(reassign) ? reassign : reassign.replicas, path);
    if (reassign && !Array.isArray(reassign)) this.partition(reassign.partition, path);
    const member = join ?? commit ?? leave ?? crash;
    if (member === undefined) return;
    if (this.members.has(String(member)) === (join !== undefined)) {
      throw new DrillMistake(
        path,
        `Member ${member} ${join === undefined ? "has not joined" : "is already in"} the group at this step.`,
      );
    }
    if (join !== undefined) this.members.add(String(member));
    else if (commit === undefined) this.members.delete(String(member));
  }

  private condition({ partition, ...condition }: Condition, path: Path): void {
    if (Object.keys(condition).every((key) => key === "timeoutMs"))
      throw new DrillMistake(path, "until needs a condition, such as { isr: [1] }.");
    this.partition(partition, [...path, "partition"]);
    if (condition.error !== undefined) checkErrorName(condition.error, [...path, "error"]);
    for (const key of ["leader", "isr", "elr", "replicas", "truncated", "fenced", "down"] as const) {
      for (const id of [condition[key]].flat()) if (typeof id === "number") this.broker(id, [...path, key]);
    }
    for (const key of ["leo", "hw", "logStart"] as const) {
      for (const [id] of boundsByBroker(condition[key] ?? 0, 1)) this.broker(id, [...path, key]);
    }
  }

  private replicas(replicas: readonly number[], path: Path): void {
    for (const id of replicas) this.broker(id, path);
    if (replicas.length > 0 && new Set(replicas).size === replicas.length) return;
    throw new DrillMistake(path, `The replicas cannot be ${flow(replicas)}. Name one or more brokers, each once.`);
  }

  private broker(id: number, path: Path): void {
    if (this.brokerIds.includes(id)) return;
    throw new DrillMistake(
      path,
      `There is no broker ${id}. Choose from ${this.brokerIds.join(", ")}, or raise brokers.`,
    );
  }

  private partition(partition: number | "all" = 0, path: Path): void {
    const count = assignmentsOf(this.drill).length;
    if (partition === "all" || partition < count) return;
    throw new DrillMistake(path, `There is no partition ${partition}. The topic has ${count}, numbered from 0.`);
  }
}

/** Checks all that can be checked without a cluster. Throws a `DrillMistake`. */
export function checkDrill(data: unknown, defaultName = "drill"): Drill {
  const { steps, ...drill } = checkShape(drillSchema, data, []);
  const checker = new DrillChecker(drill);
  checkConfigs(serverConfigs, drill.cluster, ["cluster"]);
  checkConfigs(producerConfigs, drill.producer, ["producer"]);
  at(["producer"], () => resolveProducerConfig(producerSettingsOf(drill)));
  checker.topic();
  const checked = steps.map((step, index) => checker.step(step, ["steps", index]));
  checkExpectations(drill.expect, ["expect"]);
  for (const [index, { set, expect }] of (drill.contrasts ?? []).entries()) {
    checkConfigs(drillConfigs, set, ["contrasts", index, "set"]);
    checkExpectations(expect, ["contrasts", index, "expect"]);
  }
  return { ...drill, name: drill.name ?? defaultName, steps: checked };
}
