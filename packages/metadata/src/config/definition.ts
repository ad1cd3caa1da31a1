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

export type ConfigType = "boolean" | "string" | "int" | "short" | "long" | "double" | "list" | "class" | "password";

export interface ConfigDefinition<T> {
  /** The type that DescribeConfigs reports. If it is left out, the type is a string. */
  readonly type?: ConfigType;
  readonly default: T;
  readonly doc: string;
  /** What a value must be, to finish the sentence "It must be ...". */
  readonly expects: string;
  /** Returns undefined if the text is not a legal value. */
  readonly parse: (text: string) => T | undefined;
  /** True for a config that Kafka has, and that has no effect in tidemark. */
  readonly inert?: boolean;
  /** For a config whose value tidemark does not even store, this says why. */
  readonly dropped?: string;
  /** Returns the reason if tidemark refuses a value that Kafka would take. */
  readonly refusal?: (value: string) => string | undefined;
  /** A synonym sets the config `of`, to its value times `unit`. If several are given, the lowest rank wins. */
  readonly synonym?: { readonly of: string; readonly unit: number; readonly rank: number };
}

export type ConfigDefinitions = Readonly<Record<string, ConfigDefinition<unknown>>>;
export type Resolved<D extends ConfigDefinitions> = { readonly [K in keyof D]: D[K]["default"] };

export const INT_MAX = 2 ** 31 - 1;
/** Java's Long.MAX_VALUE, as near as a number gets. Kafka uses it for "never". */
export const LONG_MAX = 2 ** 63;

export function integer(initial: number, [min, max]: [number, number], doc: string): ConfigDefinition<number> {
  return {
    type: max > INT_MAX ? "long" : "int",
    default: initial,
    doc,
    expects: max === LONG_MAX ? `a whole number, at least ${min}` : `a whole number from ${min} to ${max}`,
    parse: (text) => (/^[+-]?\d+$/.test(text) && Number(text) >= min && Number(text) <= max ? Number(text) : undefined),
  };
}

export function flag(initial: boolean, doc: string): ConfigDefinition<boolean> {
  const parse = (text: string): boolean | undefined =>
    /^(true|false)$/i.test(text) ? text.toLowerCase() === "true" : undefined;
  return { type: "boolean", default: initial, doc, expects: "true or false", parse };
}

/** The first choice is the default. */
export function choice<const T extends string>(choices: readonly [T, ...T[]], doc: string): ConfigDefinition<T> {
  const parse = (text: string): T | undefined => choices.find((one) => one.toLowerCase() === text.toLowerCase());
  return { default: choices[0], doc, expects: choices.join(" or "), parse };
}

/** One or more of the choices, with commas between them. The first is the default. */
export function list(choices: readonly [string, ...string[]], doc: string): ConfigDefinition<string> {
  const parse = (text: string): string | undefined => {
    const items = text.split(",").map((item) => choice(choices, doc).parse(item.trim()));
    return items.includes(undefined) ? undefined : [...new Set(items)].join();
  };
  return { type: "list", default: choices[0], doc, expects: `a list of ${choices.join(" and ")}`, parse };
}

export function ratio(initial: number, doc: string): ConfigDefinition<number> {
  const parse = (text: string): number | undefined => (text !== "" && +text >= 0 && +text <= 1 ? +text : undefined);
  return { type: "double", default: initial, doc, expects: "a number from 0 to 1", parse };
}

export function text(initial: string, doc: string): ConfigDefinition<string> {
  return { default: initial, doc, expects: "text", parse: (value) => value };
}

export function formatConfigValue(value: unknown): string {
  return value === LONG_MAX ? "9223372036854775807" : String(value);
}
