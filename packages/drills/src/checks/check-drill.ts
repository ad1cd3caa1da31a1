import type { z } from "zod";
import { resolveProducerConfig } from "@tidemark/client";
import {
  ACTIONS,
  boundsByBroker,
  isActionName,
  namesRequests,
  parseAction,
  racksProblem,
  type ActionName,
} from "@tidemark/cluster";
import { MAX_PARTITIONS as MAX_CLUSTER_PARTITIONS } from "@tidemark/controller";
import { allConfigs, producerConfigs, topicConfigs } from "@tidemark/metadata";
import { ErrorCode, topicNameProblem } from "@tidemark/protocol";
import { hidePasswords } from "@tidemark/runtime";
import { DEPENDENCY_FAULTS, isDependencyFault } from "../language/dependency-steps.ts";
import { TransactionChecker } from "./check-transactions.ts";
import { checkAppName, checkApps, checkDependencyFault } from "./check-apps.ts";
import { checkTemplates } from "./check-templates.ts";
import { checkClusterConfigs, checkConfigs, checkMemberConfigs, checkTopicConfigs } from "./check-configs.ts";
import { at, DrillMistake, type Path } from "./drill-mistake.ts";
import {
  APP_ACTIONS,
  drillSchema,
  MAX_PARTITIONS,
  MAX_STEPS,
  MEMBER_ACTIONS,
  ROLES,
  STEP_NAMES,
} from "../language/schema.ts";
import { unknownWord } from "../language/schema-parts.ts";
import { MAX_DRILL_BROKERS, needsApp, STEP_SCHEMAS, timeSchema } from "../language/schema.ts";
import type {
  Condition,
  Drill,
  Expectations,
  RequestFaultArgs,
  Step,
  StepValues,
  TopicSpec,
} from "../language/schema.ts";
import { assignmentsOf, brokerCount, producerNames, producerSettingsOf, topicsOf } from "../language/settings.ts";
import { transactionalProducers } from "../language/settings.ts";
import {
  actionUses,
  aimArgs,
  configsIn,
  deleteArgs,
  flow,
  isName,
  isRole,
  joinArgs,
  produceArgs,
  splitStep,
  timeOf,
  topicIn,
  UNTIL_OPTIONS,
} from "../language/step.ts";

const MAX_NAMES = 50;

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
  const given = issue.input === null ? "empty" : hidePasswords(JSON.stringify(issue.input).slice(0, 2000)).slice(0, 60);
  const quoted = /^"(\d+|true|false)"$/.test(given) ? " Leave out the quotes." : "";
  return new DrillMistake(path, `${name} cannot be ${given}. It must be ${issue.message}.${quoted}`);
}

function checkShape<T>(schema: z.ZodType<T>, value: unknown, path: Path): T {
  const result = schema.safeParse(value, { reportInput: true });
  if (result.success) return result.data;
  throw explain(result.error.issues, path);
}

function checkErrorName(name: string, path: Path): void {
  const names = Object.keys(ErrorCode);
  if (!names.includes(name)) throw new DrillMistake(path, unknownWord("error", name, names));
}

function checkExpectations(drill: Omit<Drill, "name" | "steps">, expect: Expectations = {}, path: Path): void {
  const { errors = {}, apps = {}, ...counts } = expect;
  for (const name of Object.keys(apps)) checkAppName(drill, name.replace("/", " "), [...path, "apps", name]);
  for (const name of Object.keys(errors)) checkErrorName(name, [...path, "errors", name]);
  for (const [name, bound] of [counts, errors, ...Object.values(apps)].flatMap((some) => Object.entries(some))) {
    if (typeof bound === "number" || (bound.min ?? 0) <= (bound.max ?? Infinity)) continue;
    throw new DrillMistake([...path, name], `No number fits ${flow(bound)}. Swap min and max.`);
  }
}

/** The checks that need the whole drill: which brokers, partitions and members there are. */
class DrillChecker {
  private readonly brokerIds: number[];
  private readonly members = new Set<string>();
  private readonly partitionCounts = new Map<string, number>();
  private stepCount = 0;
  private lastTime = 0;
  private transactions!: TransactionChecker;

  constructor(private readonly drill: Omit<Drill, "name" | "steps">) {
    this.brokerIds = Array.from({ length: brokerCount(drill) }, (_, index) => index + 1);
  }

  racks(): void {
    const { length } = this.brokerIds;
    const problem =
      length > MAX_DRILL_BROKERS
        ? `A drill has at most ${MAX_DRILL_BROKERS} brokers.`
        : racksProblem(this.drill.racks ?? {}, length);
    if (problem) throw new DrillMistake(["racks"], problem);
  }

  topics(): void {
    const { topic, topics } = this.drill;
    if (topic && topics) throw new DrillMistake(["topics"], "Give topic or topics, not both.");
    for (const [key, named] of Object.entries({ topics, producers: this.drill.producers, apps: this.drill.apps })) {
      const names = Object.keys(named ?? { some: {} });
      if (names.length === 0 || names.length > MAX_NAMES)
        throw new DrillMistake([key], `Name 1 to ${MAX_NAMES} ${key}.`);
      // JavaScript would sort such a name to the front, and the first is the default.
      const number = names.find((name) => /^\d+$/.test(name));
      if (number) throw new DrillMistake([key, number], `The name ${number} needs a letter.`);
    }
    for (const spec of topicsOf(this.drill)) this.topic(spec, topics ? ["topics", spec.name] : ["topic"]);
  }

  producers(): void {
    const { drill } = this;
    checkConfigs(producerConfigs, drill.producer, ["producer"]);
    for (const name of producerNames(drill)) {
      const path = drill.producers ? ["producers", name] : ["producer"];
      if (name === "producer") throw new DrillMistake(path, '"producer" stands for all of them. Choose another name.');
      checkConfigs(producerConfigs, drill.producers?.[name] ?? {}, path);
      at(path, () => resolveProducerConfig(producerSettingsOf(drill, name)));
    }
    this.transactions = new TransactionChecker(drill);
    for (const key of ["groupCoordinators", "transactionCoordinators"] as const) {
      if (drill[key]) this.replicas(drill[key], [key]);
    }
  }

  steps(steps: readonly unknown[], base: Path): Step[] {
    return steps.map((step, index) => this.step(step, [...base, index]));
  }

  private topic(spec: TopicSpec, path: Path): void {
    const { name, replicas, partitions, replicationFactor, config } = spec;
    const refuse = (field: string, message: string | false | undefined): void => {
      if (message) throw new DrillMistake([...path, field], message);
    };
    const [brokers, listed] = [this.brokerIds.length, Array.isArray(replicas?.[0])];
    refuse("name", topicNameProblem(name));
    refuse(
      "replicationFactor",
      (replicationFactor ?? 1) > brokers &&
        `${replicationFactor} replicas need as many brokers, and there are ${brokers}.`,
    );
    refuse("replicas", replicas && replicationFactor !== undefined && "Give replicas or replicationFactor, not both.");
    refuse(
      "partitions",
      listed && partitions !== undefined && "replicas already lists the partitions. Leave partitions out.",
    );
    checkTemplates(this.drill, spec, refuse);
    const assignments = assignmentsOf(this.drill, spec);
    for (const assignment of assignments) this.replicas(assignment, [...path, "replicas"]);
    this.countPartitions(name, assignments.length, path);
    checkTopicConfigs(this.drill, config, [...path, "config"]);
  }

  /** The controller would refuse the topic that passes its limit, but only after it has made all before it. */
  private countPartitions(topic: string, count: number, path: Path): void {
    const total = [...this.partitionCounts.set(topic, count).values()].reduce((sum, one) => sum + one);
    if (total <= MAX_CLUSTER_PARTITIONS) return;
    const limit = `A cluster holds at most ${MAX_CLUSTER_PARTITIONS} partitions`;
    throw new DrillMistake(path, `${limit}, and this makes ${total}. Ask for fewer.`);
  }

  private step(step: unknown, base: Path): Step {
    if (++this.stepCount > MAX_STEPS)
      throw new DrillMistake(base, `A drill runs at most ${MAX_STEPS} steps. Repeat fewer.`);
    const keys =
      typeof step === "string" ? [step] : step instanceof Object && !Array.isArray(step) ? Object.keys(step) : [];
    const names = keys.filter((key) => key !== "at");
    if (names.length < keys.length) this.time(timeOf(step as Step), names, [...base, "at"]);
    if (keys.length > 0 && names.length === 0) return step as Step;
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
    this.names(value, path);
    return step as Step;
  }

  private time(written: unknown, names: readonly string[], path: Path): void {
    const time = checkShape(timeSchema, written, path);
    if (names.includes("repeat") || path.includes("repeat")) {
      throw new DrillMistake(
        path,
        "A repeat and its steps cannot have an at. Write the steps out, each with its time.",
      );
    }
    if (time < this.lastTime) {
      throw new DrillMistake(
        path,
        `An earlier step is at ${this.lastTime}. Put the steps in the order of their times.`,
      );
    }
    this.lastTime = time;
  }

  /** The topic and the producer that a step names. */
  private names(value: unknown, path: Path): void {
    const { topic, producer, from } = Object(value) as Record<string, unknown>;
    const known = (what: string, key: string, name: unknown, names: string[]): void => {
      if (name === undefined || names.includes(name as string)) return;
      throw new DrillMistake([...path, key], unknownWord(what, flow(name), names));
    };
    known("topic", "topic", topic, [...this.partitionCounts.keys()]);
    known("producer", "producer", producer, producerNames(this.drill));
    known("producer", "from", from, ["producer", ...producerNames(this.drill)]);
  }

  private action(name: ActionName, value: unknown, path: Path): void {
    if (namesRequests(ACTIONS[name].takes[0])) return this.requestFault(name, value, path);
    // Roles stand in as brokers that do not exist, so that `cut: [leader, follower]` is a link.
    const standIns = ROLES.map((_, index) => 1001 + index);
    for (const given of actionUses(name, value)) {
      if (MEMBER_ACTIONS.includes(name) && isName(given[0]) && this.members.has(given[0])) continue;
      if (
        APP_ACTIONS.includes(name) &&
        isName(given[0]) &&
        Object.hasOwn(this.drill.apps ?? {}, given[0].split("/")[0]!)
      ) {
        checkAppName(this.drill, given[0], path);
        continue;
      }
      const isEnd = (index: number): boolean => ACTIONS[name].takes[index] !== "ms";
      const words = [
        ...ROLES,
        "controller",
        "clients",
        ...Object.keys({ ...this.drill.racks, ...(APP_ACTIONS.includes(name) && this.drill.apps) }),
      ];
      const odd = given.find(
        (word, index) => isEnd(index) && typeof word === "string" && /^\D/.test(word) && !words.includes(word),
      );
      if (odd !== undefined) throw new DrillMistake(path, unknownWord("node", odd as string, words));
      const args = given.map((word, index) => (isRole(word) && isEnd(index) ? standIns[ROLES.indexOf(word)] : word));
      const known = [...this.brokerIds, ...standIns.filter((id) => args.includes(id) && !given.includes(id))];
      try {
        parseAction(name, args, known, this.drill.racks);
      } catch (error) {
        const message = (error as Error).message.replace(/\b100([1-4])\b/g, (text, n) =>
          given.includes(Number(text)) ? text : ROLES[Number(n) - 1]!,
        );
        throw new DrillMistake(path, message);
      }
    }
  }

  private requestFault(name: ActionName, value: unknown, path: Path): void {
    const uses = actionUses(name, value) as [RequestFaultArgs | null][];
    for (const [order] of uses.length > 0 ? uses : [[null]]) {
      if (isDependencyFault(order)) {
        checkDependencyFault(this.drill, checkShape(DEPENDENCY_FAULTS[name as "hold"], order, path), path);
        continue;
      }
      const placed = isRole(order?.broker) ? { ...order, broker: 1 } : order;
      at(path, () => parseAction(name, [placed], this.brokerIds));
    }
  }

  private other(step: Partial<StepValues>, path: Path): void {
    const { produce, until, set, reassign, expect, repeat, "add-partitions": more, commit, leave, crash } = step;
    const [name, value] = splitStep(step as Step);
    const isAMembers = !(commit instanceof Object) && commit !== null && !this.transactions.has(commit);
    if (name === "begin" || name === "abort" || (name === "commit" && !isAMembers)) {
      return this.transactions.step(name, value as StepValues["commit"], path);
    }
    if (produce) this.transactions.writes(produceArgs(produce).producer, path);
    const { apps = {} } = this.drill;
    if (step.aim !== undefined) checkAppName(this.drill, aimArgs(step.aim).app.replace("/", " "), path);
    if (until && (until.app !== undefined || needsApp(until))) {
      checkAppName(this.drill, (until.app ?? Object.keys(apps)[0] ?? "").replace("/", " "), [...path, "app"]);
    }
    const topic = topicIn(step as Step) ?? apps[until?.app ?? ""]?.reads ?? topicsOf(this.drill)[0]!.name;
    const join = step.join === undefined ? undefined : joinArgs(step.join);
    for (let round = 0; round < (repeat?.times ?? 0); round++) this.steps(repeat!.steps, [...path, "steps"]);
    if (expect) checkExpectations(this.drill, expect, path);
    if (join && Object.hasOwn(apps, join.member))
      throw new DrillMistake(path, `${join.member} is an app's name. Choose another.`);
    if (join && this.transactions.has(join.member))
      throw new DrillMistake(path, `${join.member} is a producer's name. Choose another.`);
    if (join?.config) checkMemberConfigs(this.drill, join.config, [...path, "config"]);
    if (more && this.partitionCounts.has(topic)) {
      const count = this.partitionCounts.get(topic)! + (typeof more === "number" ? more : more.count);
      if (count > MAX_PARTITIONS) throw new DrillMistake(path, `A topic has at most ${MAX_PARTITIONS} partitions.`);
      this.countPartitions(topic, count, path);
    }
    if (typeof produce === "object" && produce.tombstone && produce.key === undefined) {
      throw new DrillMistake(
        path,
        "A tombstone deletes a key. Name one, such as { count: 1, key: a, tombstone: true }.",
      );
    }
    if (typeof produce === "object") {
      if (produce.tombstone && produce.value !== undefined) throw new DrillMistake(path, "A tombstone has no value.");
      this.partition(topic, produce.partition, path);
    }
    if (name === "delete-records")
      this.partition(topic, deleteArgs(value as StepValues["delete-records"]).partition, path);
    if (name === "delete-topic") this.topicDeletion(topic, path);
    if (until) this.condition(until, topic, path);
    if (set) checkConfigs(topicConfigs, configsIn(set), path);
    if (reassign) this.replicas(Array.isArray(reassign) ? reassign : reassign.replicas, path);
    if (reassign && !Array.isArray(reassign)) this.partition(topic, reassign.partition, path);
    const member = join?.member ?? (commit as string | number | undefined) ?? leave ?? crash;
    if (member === undefined) return;
    if (Object.hasOwn(this.drill.racks ?? {}, member))
      throw new DrillMistake(path, `${member} is a rack. Give the member another name.`);
    if (this.members.has(String(member)) === (join !== undefined)) {
      throw new DrillMistake(
        path,
        `Member ${member} ${join === undefined ? "has not joined" : "is already in"} the group at this step.`,
      );
    }
    if (join !== undefined) this.members.add(String(member));
    else if (commit === undefined) this.members.delete(String(member));
  }

  /** An app's records and a transaction's are followed by their offsets, which a new topic gives out again. */
  private topicDeletion(topic: string, path: Path): void {
    this.names({ topic }, path);
    if (!this.drill.apps && transactionalProducers(this.drill).length === 0) return;
    throw new DrillMistake(path, "A drill with apps or transactions cannot judge a deleted topic. Use delete-records.");
  }

  private condition({ partition, ...condition }: Condition, topic: string, path: Path): void {
    if (Object.keys(condition).every((key) => UNTIL_OPTIONS.includes(key)))
      throw new DrillMistake(path, "until needs a condition, such as { isr: [1] }.");
    this.partition(topic, partition, [...path, "partition"]);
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

  private partition(topic: string, partition: number | "all" = 0, path: Path): void {
    const count = this.partitionCounts.get(topic) ?? Infinity;
    if (partition === "all" || partition < count) return;
    throw new DrillMistake(path, `There is no partition ${partition}. The topic has ${count}, numbered from 0.`);
  }
}

/** Checks all that can be checked without a cluster. Throws a `DrillMistake`. */
export function checkDrill(data: unknown, defaultName = "drill"): Drill {
  const { steps, ...drill } = checkShape(drillSchema, data, []);
  const checker = new DrillChecker(drill);
  checkClusterConfigs(drill);
  checker.racks();
  checker.producers();
  checkMemberConfigs(drill, drill.consumer, ["consumer"]);
  checker.topics();
  checkApps(drill);
  const checked = checker.steps(steps, ["steps"]);
  checkExpectations(drill, drill.expect, ["expect"]);
  for (const [index, { set, expect }] of (drill.contrasts ?? []).entries()) {
    checkConfigs(allConfigs, set, ["contrasts", index, "set"]);
    checkExpectations(drill, expect, ["contrasts", index, "expect"]);
  }
  return { ...drill, name: drill.name ?? defaultName, steps: checked };
}
