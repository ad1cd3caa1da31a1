import { closest, distance } from "fastest-levenshtein";

/** Configs as people give them. They are kept as text, as Kafka keeps them. */
export type Settings = Readonly<Record<string, string>>;
export type SettingsInit = Readonly<Record<string, string | number | boolean | undefined>>;

/** An unknown config name, or a value that its definition refuses. */
export class ConfigError extends Error {
  override readonly name: string = "ConfigError";

  constructor(
    readonly configName: string,
    message: string,
  ) {
    super(message);
  }
}

export interface ConfigDefinition<T> {
  readonly default: T;
  readonly doc: string;
  /** What a value must be, to finish the sentence "It must be ...". */
  readonly expects: string;
  /** Undefined if the text is not a legal value. */
  readonly parse: (text: string) => T | undefined;
}

export type ConfigDefinitions = Readonly<Record<string, ConfigDefinition<unknown>>>;
export type Resolved<D extends ConfigDefinitions> = { readonly [K in keyof D]: D[K]["default"] };

export const INT_MAX = 2 ** 31 - 1;
/** Java's Long.MAX_VALUE, as near as a number gets. Kafka uses it for "never". */
export const LONG_MAX = 2 ** 63;

export function integer(initial: number, [min, max]: [number, number], doc: string): ConfigDefinition<number> {
  return {
    default: initial,
    doc,
    expects: max === LONG_MAX ? `a whole number, at least ${min}` : `a whole number from ${min} to ${max}`,
    parse: (text) => (/^[+-]?\d+$/.test(text) && Number(text) >= min && Number(text) <= max ? Number(text) : undefined),
  };
}

export function flag(initial: boolean, doc: string): ConfigDefinition<boolean> {
  const parse = (text: string): boolean | undefined =>
    /^(true|false)$/i.test(text) ? text.toLowerCase() === "true" : undefined;
  return { default: initial, doc, expects: "true or false", parse };
}

/** The first choice is the default. */
export function choice<const T extends string>(choices: readonly [T, ...T[]], doc: string): ConfigDefinition<T> {
  const parse = (text: string): T | undefined => choices.find((one) => one.toLowerCase() === text.toLowerCase());
  return { default: choices[0], doc, expects: choices.join(" or "), parse };
}

export function text(initial: string, doc: string): ConfigDefinition<string> {
  return { default: initial, doc, expects: "text", parse: (value) => value };
}

export function formatConfigValue(value: unknown): string {
  return value === LONG_MAX ? "9223372036854775807" : String(value);
}

/** As "min.isr" does "min.insync.replicas". */
function abbreviates(short: string, long: string): boolean {
  let matched = 0;
  for (const letter of long) if (letter === short[matched]) matched++;
  return matched === short.length && long[0] === short[0];
}

/** The valid word that `word` was most likely meant to be. */
export function nearest(word: string, valid: readonly string[]): string {
  const short = word.slice(0, 100).toLowerCase();
  const lowered = valid.map((candidate) => candidate.toLowerCase());
  const best = closest(short, lowered);
  // Kafka spells a topic config with a prefix when it is a broker's default, as in log.retention.ms.
  const unprefixed = lowered.find((candidate) => short.endsWith(`.${candidate}`));
  const longer = short.length > 3 ? lowered.toSorted((a, b) => a.length - b.length) : [];
  const likely =
    unprefixed ?? longer.find((one) => one.includes(short)) ?? longer.find((one) => abbreviates(short, one));
  return valid[lowered.indexOf(distance(short, best) <= 2 ? best : (likely ?? best))]!;
}

export function parseConfigValue(definitions: ConfigDefinitions, name: string, value: string): unknown {
  if (!Object.hasOwn(definitions, name)) {
    const hint = `Did you mean "${nearest(name, Object.keys(definitions))}"?`;
    throw new ConfigError(name, `Unknown config ${JSON.stringify(name.slice(0, 100))}. ${hint}`);
  }
  const { parse, expects } = definitions[name]!;
  const parsed = parse(value.trim());
  if (parsed !== undefined) return parsed;
  throw new ConfigError(name, `${name} cannot be ${JSON.stringify(value.slice(0, 100))}. It must be ${expects}.`);
}

/** Checks every setting, and returns them as text. Throws a `ConfigError`. */
export function checkSettings(definitions: ConfigDefinitions, settings: SettingsInit): Settings {
  const given = Object.entries(settings).filter(([, value]) => value !== undefined);
  return Object.fromEntries(
    given.map(([name, value]) => [name, formatConfigValue(parseConfigValue(definitions, name, String(value)))]),
  );
}

/** Typed values for all of `definitions`. Later layers win, and names that belong elsewhere are passed over. */
export function resolveConfig<D extends ConfigDefinitions>(definitions: D, ...layers: Settings[]): Resolved<D> {
  const values = Object.entries(definitions).map(([name, definition]) => {
    const value = layers.findLast((layer) => layer[name] !== undefined)?.[name];
    return [name, value === undefined ? definition.default : parseConfigValue(definitions, name, value)];
  });
  return Object.fromEntries(values) as Resolved<D>;
}

/** The settings that `definitions` knows. */
export function pickSettings(definitions: ConfigDefinitions, settings: Settings): Settings {
  return Object.fromEntries(Object.entries(settings).filter(([name]) => Object.hasOwn(definitions, name)));
}
