import { ACTIONS, boundsByBroker, isActionName, namesRequests, parseAction, type ActionName } from "@tidemark/cluster";
import { topicConfigs } from "@tidemark/metadata";
import { ErrorCode } from "@tidemark/protocol";
import { DEPENDENCY_FAULTS, isDependencyFault } from "../language/dependency-steps.ts";
import { unknownWord } from "../language/schema-parts.ts";
import { APP_ACTIONS, MAX_STEPS, MEMBER_ACTIONS, needsApp, ROLES } from "../language/schema.ts";
import { STEP_NAMES, STEP_SCHEMAS, timeSchema } from "../language/schema.ts";
import type { Condition, DrillHeading, Expectations, RequestFaultArgs, Step, StepValues } from "../language/schema.ts";
import { producerNames, topicsOf, transactionalProducers } from "../language/settings.ts";
import { actionUses, aimArgs, configsIn, deleteArgs, inlineYaml, isName, isRole, joinArgs } from "../language/step.ts";
import { produceArgs, splitStep, timeOf, topicIn, UNTIL_OPTIONS } from "../language/step.ts";
import type { JoinArgs, ProduceArgs } from "../language/step.ts";
import { checkAppName, checkDependencyFault, checkWholeApp } from "./check-apps.ts";
import { checkConfigs, checkMemberConfigs } from "./check-configs.ts";
import { checkShape } from "./check-shape.ts";
import { TransactionChecker } from "./check-transactions.ts";
import type { DrillLayout } from "./cluster-layout.ts";
import { checkAt, DrillMistake, type Path } from "./drill-mistake.ts";

function checkErrorName(name: string, path: Path): void {
  const names = Object.keys(ErrorCode);
  if (!names.includes(name)) throw new DrillMistake(path, unknownWord("error", name, names));
}

/** Checks an `expect`, which may be a step, the drill's own or a contrast's. */
export function checkExpect(drill: DrillHeading, expect: Expectations = {}, path: Path): void {
  const { errors = {}, apps = {}, ...counts } = expect;
  for (const name of Object.keys(apps)) checkWholeApp(drill, name, [...path, "apps", name]);
  for (const name of Object.keys(errors)) checkErrorName(name, [...path, "errors", name]);
  for (const [name, bound] of [counts, errors, ...Object.values(apps)].flatMap((some) => Object.entries(some))) {
    if (typeof bound === "number" || (bound.min ?? 0) <= (bound.max ?? Infinity)) continue;
    throw new DrillMistake([...path, name], `No number fits ${inlineYaml(bound)}. Swap min and max.`);
  }
}

/** Checks the steps in the order in which they run, since earlier steps decide which members and partitions exist. */
export class StepChecker {
  private readonly members = new Set<string>();
  private readonly transactions: TransactionChecker;
  private stepCount = 0;
  private lastTime = 0;

  constructor(
    private readonly drill: DrillHeading,
    private readonly layout: DrillLayout,
  ) {
    this.transactions = new TransactionChecker(drill);
  }

  steps(steps: readonly unknown[], base: Path): Step[] {
    return steps.map((step, index) => this.step(step, [...base, index]));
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
    else this.plainStep({ [name]: checkShape<unknown>(STEP_SCHEMAS[name as keyof StepValues], value, path) }, path);
    this.topicAndProducer(value, path);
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

  /** Checks that the topic and the producer that a step names exist. */
  private topicAndProducer(value: unknown, path: Path): void {
    const { topic, producer, from } = Object(value) as Record<string, unknown>;
    const known = (what: string, key: string, name: unknown, names: string[]): void => {
      if (name === undefined || names.includes(name as string)) return;
      throw new DrillMistake([...path, key], unknownWord(what, inlineYaml(name), names));
    };
    known("topic", "topic", topic, this.layout.topics);
    known("producer", "producer", producer, producerNames(this.drill));
    known("producer", "from", from, ["producer", ...producerNames(this.drill)]);
  }

  private action(name: ActionName, value: unknown, path: Path): void {
    if (namesRequests(ACTIONS[name].takes[0])) return this.requestFault(name, value, path);
    // Each role is replaced by a made-up broker id, so that `parseAction` accepts `cut: [leader, follower]` as a link.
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
      const namesNode = (index: number): boolean => ACTIONS[name].takes[index] !== "ms";
      const words = [
        ...ROLES,
        "controller",
        "clients",
        ...Object.keys({ ...this.drill.racks, ...(APP_ACTIONS.includes(name) && this.drill.apps) }),
      ];
      const unknown = given.find(
        (word, index) => namesNode(index) && typeof word === "string" && /^\D/.test(word) && !words.includes(word),
      );
      if (unknown !== undefined) throw new DrillMistake(path, unknownWord("node", unknown as string, words));
      const args = given.map((word, index) =>
        isRole(word) && namesNode(index) ? standIns[ROLES.indexOf(word)] : word,
      );
      const known = [...this.layout.brokerIds, ...standIns.filter((id) => args.includes(id) && !given.includes(id))];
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
    for (const [args] of uses.length > 0 ? uses : [[null]]) {
      if (isDependencyFault(args)) {
        checkDependencyFault(this.drill, checkShape(DEPENDENCY_FAULTS[name as "hold"], args, path), path);
        continue;
      }
      const placed = isRole(args?.broker) ? { ...args, broker: 1 } : args;
      checkAt(path, () => parseAction(name, [placed], this.layout.brokerIds));
    }
  }

  /** Checks a step that is not an action, once its shape is known to be right. */
  private plainStep(step: Partial<StepValues>, path: Path): void {
    const { produce, until, set, reassign, expect, repeat, aim, commit, "add-partitions": added } = step;
    const [name, value] = splitStep(step as Step);
    const isMembersCommit = !(commit instanceof Object) && commit !== null && !this.transactions.has(commit);
    if (name === "begin" || name === "abort" || (name === "commit" && !isMembersCommit)) {
      return this.transactions.step(name, value as StepValues["commit"], path);
    }
    const { drill, layout } = this;
    const topic = topicIn(step as Step) ?? drill.apps?.[until?.app ?? ""]?.reads ?? topicsOf(drill)[0]!.name;
    if (produce) this.produce(produceArgs(produce), topic, path);
    if (until) this.until(until, topic, path);
    if (aim !== undefined) checkWholeApp(drill, aimArgs(aim).app, path);
    if (expect) checkExpect(drill, expect, path);
    if (set) checkConfigs(topicConfigs, configsIn(set), path);
    if (added) layout.addPartitions(topic, typeof added === "number" ? added : added.count, path);
    if (reassign) layout.checkReplicas(Array.isArray(reassign) ? reassign : reassign.replicas, path);
    if (reassign && !Array.isArray(reassign)) layout.checkPartition(topic, reassign.partition, path);
    if (name === "delete-records") layout.checkPartition(topic, deleteArgs(step[name]!).partition, path);
    if (name === "delete-topic") this.topicDeletion(topic, path);
    if (name === "join") this.join(joinArgs(step[name]!), path);
    if (name === "commit" || name === "leave" || name === "crash") this.memberStep(name, String(value), path);
    for (let round = 0; round < (repeat?.times ?? 0); round++) this.steps(repeat!.steps, [...path, "steps"]);
  }

  private produce({ producer, tombstone, key, value, partition }: ProduceArgs, topic: string, path: Path): void {
    this.transactions.writes(producer, path);
    if (tombstone && key === undefined) {
      throw new DrillMistake(
        path,
        "A tombstone deletes a key. Name one, such as { count: 1, key: a, tombstone: true }.",
      );
    }
    if (tombstone && value !== undefined) throw new DrillMistake(path, "A tombstone has no value.");
    this.layout.checkPartition(topic, partition, path);
  }

  private join({ member, config }: JoinArgs, path: Path): void {
    const refuse = (isWrong: boolean, message: string): void => {
      if (isWrong) throw new DrillMistake(path, message);
    };
    refuse(Object.hasOwn(this.drill.apps ?? {}, member), `${member} is an app's name. Choose another.`);
    refuse(this.transactions.has(member), `${member} is a producer's name. Choose another.`);
    if (config) checkMemberConfigs(this.drill, config, [...path, "config"]);
    refuse(Object.hasOwn(this.drill.racks ?? {}, member), `${member} is a rack. Give the member another name.`);
    refuse(this.members.has(member), `Member ${member} is already in the group at this step.`);
    this.members.add(member);
  }

  private memberStep(name: "commit" | "leave" | "crash", member: string, path: Path): void {
    if (!this.members.has(member))
      throw new DrillMistake(path, `Member ${member} has not joined the group at this step.`);
    if (name !== "commit") this.members.delete(member);
  }

  /** The records of apps and transactions are tracked by offset, and a re-created topic would reuse those offsets. */
  private topicDeletion(topic: string, path: Path): void {
    this.topicAndProducer({ topic }, path);
    if (!this.drill.apps && transactionalProducers(this.drill).length === 0) return;
    throw new DrillMistake(path, "A drill with apps or transactions cannot judge a deleted topic. Use delete-records.");
  }

  private until({ partition, ...condition }: Condition, topic: string, path: Path): void {
    if (condition.app !== undefined || needsApp(condition)) {
      checkWholeApp(this.drill, condition.app ?? Object.keys(this.drill.apps ?? {})[0] ?? "", [...path, "app"]);
    }
    if (Object.keys(condition).every((key) => UNTIL_OPTIONS.includes(key)))
      throw new DrillMistake(path, "until needs a condition, such as { isr: [1] }.");
    this.layout.checkPartition(topic, partition, [...path, "partition"]);
    if (condition.error !== undefined) checkErrorName(condition.error, [...path, "error"]);
    for (const key of ["leader", "isr", "elr", "replicas", "truncated", "fenced", "down"] as const) {
      for (const id of [condition[key]].flat()) if (typeof id === "number") this.layout.checkBroker(id, [...path, key]);
    }
    for (const key of ["leo", "hw", "logStart"] as const) {
      for (const [id] of boundsByBroker(condition[key] ?? 0, 1)) this.layout.checkBroker(id, [...path, key]);
    }
  }
}
