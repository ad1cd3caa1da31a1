// Every sandbox is a drill. This file adapts and checks that drill, and works out which clients its steps have set up.
import { resolveProducerConfig } from "@tidemark/client";
import { checkDrill, endArgs, joinArgs, producerNames, producerSettingsOf, splitStep } from "@tidemark/drills";
import { stepsOf, transactionalProducers, type Drill, type Step, type StepValues } from "@tidemark/drills";
import { formatConfigValue, producerConfigs, type Acks } from "@tidemark/metadata";
import { BadInputError } from "@tidemark/runtime";
import { CHALLENGE_STEPS, type SandboxSource, type SandboxState } from "./model.ts";

/** The limit keeps the drill small enough for the page's address, and for a file that the page can open. */
const MAX_SANDBOX_STEPS = 2000;
const OWN_TRANSACTIONAL_PRODUCER = "tx";

/** Refuses a drill that compresses. The codecs are native code, which the page cannot run. */
export function checkRunsInPage(drill: Drill): Drill {
  const [, codec] = /compression\.type":"\s*(gzip|snappy|lz4|zstd)/i.exec(JSON.stringify(drill)) ?? [];
  if (codec === undefined) return drill;
  throw new BadInputError(`The page cannot compress with ${codec}. Save the drill, and run it with "tidemark drill".`);
}

/** Checks a drill as `tidemark drill` would, and against the sandbox's own limits. */
export function checkSandboxDrill(drill: Drill, challenge: SandboxSource["challenge"]): void {
  if (drill.steps.length > MAX_SANDBOX_STEPS) {
    throw new BadInputError(`The sandbox holds at most ${MAX_SANDBOX_STEPS} steps. Go back, or start again.`);
  }
  const barred = challenge && drill.steps.map(splitStep).find(([name]) => !CHALLENGE_STEPS.includes(name));
  if (barred) throw new BadInputError(`This challenge does not allow the step ${barred[0]}.`);
  checkRunsInPage(checkDrill({ ...drill, steps: drill.steps.length > 0 ? drill.steps : [{ at: 0 }] }));
}

/**
 * Adapts a drill for the sandbox. The user will take it off its course, so its expectations are dropped, and an `until`
 * that no longer comes true is passed over.
 */
export function forSandbox(written: Drill, challenge: SandboxSource["challenge"]): Drill {
  const { expect: _expect, contrasts: _contrasts, lesson: _lesson, about: _about, steps: _steps, ...own } = written;
  const steps = stepsOf(written)
    .filter((step) => splitStep(step)[0] !== "expect")
    .map((step) =>
      typeof step === "object" && "until" in step ? { ...step, until: { ...step.until, optional: true } } : step,
    );
  return { ...(challenge ?? own), steps };
}

export const acksOf = (drill: Drill, producer?: string): Acks =>
  resolveProducerConfig(producerSettingsOf(drill, producer)).acks;

function withProducer(drill: Drill, wanted: string, settings: Drill["producer"]): { drill: Drill; producer: string } {
  const producers = drill.producers ?? Object.fromEntries(producerNames(drill).map((name) => [name, {}]));
  let producer = wanted;
  while (Object.hasOwn(producers, producer)) producer += "+";
  const { steps, ...rest } = drill;
  return { drill: { ...rest, producers: { ...producers, [producer]: settings! }, steps }, producer };
}

/** Finds a producer that writes with `acks` and uses no transactions. If the drill has none, one is added. */
export function producerWith(drill: Drill, acks: Acks): { drill: Drill; producer: string } {
  const transactional = transactionalProducers(drill);
  const producer = producerNames(drill).find((name) => !transactional.includes(name) && acksOf(drill, name) === acks);
  if (producer) return { drill, producer };
  const shared = drill.producer ?? {};
  return withProducer(drill, `acks-${acks}`, {
    acks,
    ...(acks !== "all" && "enable.idempotence" in shared && { "enable.idempotence": false }),
    ...("transactional.id" in shared && { "transactional.id": "" }),
  });
}

/** The drill's first transactional producer, or else a new one. */
export function transactionalProducer(drill: Drill): { drill: Drill; producer: string } {
  const [producer] = transactionalProducers(drill);
  if (producer) return { drill, producer };
  // The drill's shared producer settings may rule out transactions, so the new producer takes Kafka's defaults.
  const needed = (["acks", "enable.idempotence", "retries", "max.in.flight.requests.per.connection"] as const)
    .filter((name) => name in (drill.producer ?? {}))
    .map((name) => [name, formatConfigValue(producerConfigs[name].default)]);
  const settings = { "transactional.id": OWN_TRANSACTIONAL_PRODUCER, ...Object.fromEntries(needed) };
  return withProducer(drill, OWN_TRANSACTIONAL_PRODUCER, settings);
}

/** The group's members, and the producers' transactions, after these steps. */
export function clientsAfter(drill: Drill, steps: readonly Step[]): Pick<SandboxState, "members" | "transactions"> {
  const members = new Map<string, boolean>();
  const transactions = new Map(transactionalProducers(drill).map((name) => [name, false]));
  for (const [name, value] of steps.map(splitStep)) {
    if (name === "join") members.set(joinArgs(value as StepValues["join"]).member, false);
    if (name === "leave" || name === "crash") members.delete(String(value));
    if ((name === "pause" || name === "resume") && typeof value === "string" && members.has(value))
      members.set(value, name === "pause");
    if (name !== "begin" && name !== "commit" && name !== "abort") continue;
    const { producer = producerNames(drill)[0]! } = endArgs(value as StepValues["commit"]);
    if (transactions.has(producer)) transactions.set(producer, name === "begin");
  }
  return {
    members: [...members].map(([name, isPaused]) => ({ name, isPaused })),
    transactions: [...transactions].map(([producer, isOpen]) => ({ producer, isOpen })),
  };
}
