import type { Settings } from "@tidemark/metadata";
import { BadInputError } from "@tidemark/runtime";

/** The brokers in each rack. Either every broker is in a rack, or the cluster has no racks. */
export type Racks = Readonly<Record<string, readonly number[]>>;

export const rackOf = (racks: Racks, broker: number): string | undefined =>
  Object.keys(racks).find((name) => racks[name]!.includes(broker));

/** The settings with which one broker is started: the cluster's, and its own `broker.rack`. */
export function withRack(settings: Settings, racks: Racks, broker: number): Settings {
  const rack = rackOf(racks, broker);
  return rack === undefined ? settings : { ...settings, "broker.rack": rack };
}

/** Actions take a rack's name wherever they take a broker, so a rack must not be named like any other argument. */
export function rackNameProblem(name: unknown): string | undefined {
  if (typeof name !== "string" || !/^[a-z][\w.-]{0,62}$/i.test(name)) {
    const shown = JSON.stringify(String(name).slice(0, 70));
    return `${shown} cannot name a rack. Start with a letter, and use up to 63 letters, digits, ".", "_" and "-".`;
  }
  return /^(controller|clients|leader|follower|coordinator|producer)$/i.test(name)
    ? `"${name}" means something else in an action. Give the rack another name.`
    : undefined;
}

export function racksProblem(racks: Racks, brokers: number): string | undefined {
  const names = Object.keys(racks);
  for (const name of names) {
    const problem = rackNameProblem(name);
    if (problem) return problem;
    const twin = names.find((other) => other !== name && other.toLowerCase() === name.toLowerCase());
    if (twin) return `The racks ${name} and ${twin} differ only in case. Spell one rack one way.`;
    const ids = racks[name]!;
    if (!Array.isArray(ids) || ids.length === 0) return `Rack ${name} needs a list of brokers, such as [1, 2].`;
    const stray = ids.find((id) => !Number.isInteger(id) || id < 1 || id > brokers);
    if (stray !== undefined)
      return `Rack ${name} lists broker ${stray}. The brokers are 1 to ${brokers}, and each is in one rack.`;
  }
  const listed = Object.values(racks).flat();
  const twice = listed.find((id, index) => listed.indexOf(id) < index);
  if (twice !== undefined) return `Broker ${twice} is listed twice. Put each broker in one rack.`;
  if (names.length === 0 || listed.length === brokers) return undefined;
  const homeless = Array.from({ length: brokers }, (_, index) => index + 1).find((id) => !listed.includes(id));
  return `Broker ${homeless} is in no rack. Put each broker in one.`;
}

/** Puts brokers 1, 2 and so on into the named racks in turn, starting again at the first rack after the last. */
export function dealRacks(names: readonly string[], brokers: number): Record<string, number[]> {
  for (const problem of names.map(rackNameProblem)) if (problem) throw new BadInputError(problem);
  if (names.length > brokers) {
    throw new BadInputError(`There are more racks than brokers. Name fewer, or ask for ${names.length} brokers.`);
  }
  const ids = Array.from({ length: brokers }, (_, index) => index + 1);
  return Object.fromEntries(names.map((name) => [name, ids.filter((id) => names[(id - 1) % names.length] === name)]));
}

/** Replaces each rack's name by each of its brokers. For example, ["east", 3] becomes [1, 3] and [2, 3]. */
export function spreadOverRacks<T>(args: readonly T[], racks: Racks): (T | number)[][] {
  const choices = (arg: T): readonly (T | number)[] =>
    typeof arg === "string" && Object.hasOwn(racks, arg) ? racks[arg]! : [arg];
  return args.reduce<(T | number)[][]>(
    (lists, arg) => lists.flatMap((list) => choices(arg).map((one) => [...list, one])),
    [[]],
  );
}
