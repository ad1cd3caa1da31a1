// Every setting enters through here: it is checked, and a synonym becomes the config that it stands for.
import { consumerConfigs, producerConfigs } from "./client.ts";
import { ConfigError, formatConfigValue } from "./definition.ts";
import type { ConfigDefinition, ConfigDefinitions, Resolved, Settings, SettingsInit } from "./definition.ts";
import { OPEN_PREFIXES } from "./kafka-table.ts";
import { serverConfigs } from "./server.ts";
import { misspelt } from "./spelling.ts";

/** Checking stops here, because each spelling hint takes time and a request may hold any number of names. */
const MAX_PROBLEMS = 100;

const quoted = (text: string): string => JSON.stringify(text.slice(0, 100));

export function findConfig(definitions: ConfigDefinitions, name: string): ConfigDefinition<unknown> | undefined {
  if (Object.hasOwn(definitions, name)) return definitions[name];
  return OPEN_PREFIXES.test(name) ? definitions["sasl.jaas.config"] : undefined;
}

/** The config that an unknown name was likely meant to be, if any. */
export function misspeltConfig(definitions: ConfigDefinitions, name: string): string | undefined {
  const names = Object.keys(definitions);
  const acting = names.filter((one) => !definitions[one]!.inert);
  return misspelt(name, names, acting);
}

function describeUnknown(definitions: ConfigDefinitions, name: string): string {
  const onTopic = findConfig(serverConfigs, name)?.synonym?.of;
  if (onTopic && findConfig(definitions, onTopic)) return `${name} is a broker's config. Here, write ${onTopic}.`;
  const homes = Object.entries({ broker: serverConfigs, producer: producerConfigs, consumer: consumerConfigs });
  const home = homes.find(([, configs]) => findConfig(configs, name))?.[0];
  if (home) return `${quoted(name)} is a ${home}'s config, and cannot be set here.`;
  const meant = misspeltConfig(definitions, name);
  const hint = meant ? `Did you mean "${meant}"?` : "Leave it out; docs/configuration.md has the names.";
  return `Unknown config ${quoted(name)}. ${hint}`;
}

/** Throws a `ConfigError`. */
export function parseConfigValue(definitions: ConfigDefinitions, name: string, value: string): unknown {
  const definition = findConfig(definitions, name);
  if (!definition) throw new ConfigError(name, describeUnknown(definitions, name));
  const parsed = definition.parse(value.trim());
  const cannot = `${name} cannot be ${quoted(value)}`;
  if (parsed === undefined) throw new ConfigError(name, `${cannot}. It must be ${definition.expects}.`);
  const refusal = definition.refusal?.(formatConfigValue(parsed));
  if (refusal) throw new ConfigError(name, `${cannot}: ${refusal}. Leave it out to go on without it.`);
  return parsed;
}

/**
 * Checks every setting, and returns them as text under the names that the code reads. Throws one `ConfigError` with a
 * line for each problem, which starts with what `placeOf` says.
 */
export function checkSettings(
  definitions: ConfigDefinitions,
  settings: SettingsInit,
  placeOf: (name: string) => string = () => "",
): Settings {
  const winners = new Map<string, { rank: number; value: string }>();
  const problems: ConfigError[] = [];
  for (const [name, given] of Object.entries(settings)) {
    if (given === undefined) continue;
    try {
      const parsed = parseConfigValue(definitions, name, String(given));
      const { synonym: { of, unit, rank } = { of: name, unit: 1, rank: 0 }, dropped } = findConfig(definitions, name)!;
      // -1 means "for ever" in any unit.
      const value = formatConfigValue(unit === 1 ? parsed : Math.max(-1, Number(parsed) * unit));
      if (!dropped && rank < (winners.get(of)?.rank ?? Infinity)) winners.set(of, { rank, value });
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      if (problems.push(error) === MAX_PROBLEMS) break;
    }
  }
  if (problems.length === 0) return Object.fromEntries([...winners].map(([name, { value }]) => [name, value]));
  const lines = problems.map(({ configName, message }) => placeOf(configName) + message);
  if (lines.length === MAX_PROBLEMS) lines.push(`Checking stopped after ${MAX_PROBLEMS} problems.`);
  throw new ConfigError(problems[0]!.configName, lines.join("\n"));
}

/** Data of format 2 may hold any value of the right type for these configs, which had no effect in that format. */
const ONCE_UNCHECKED = new Set([
  "compression.gzip.level",
  "compression.zstd.level",
  "controlled.shutdown.max.retries",
  "group.consumer.assignment.interval.ms",
  "group.consumer.assignors",
  "group.consumer.heartbeat.interval.ms",
  "group.consumer.max.size",
  "group.consumer.session.timeout.ms",
  "internal.segment.bytes",
  "producer.id.expiration.check.interval.ms",
  "segment.index.bytes",
  "segment.jitter.ms",
]);

function isNoLongerValid(name: string, value: string): boolean {
  if (!ONCE_UNCHECKED.has(name)) return false;
  const { parse, refusal } = findConfig(serverConfigs, name)!;
  return parse(value) === undefined || refusal?.(value) !== undefined;
}

/** Stored settings, without the values that were accepted when they were stored and are refused now. */
export function upgradeSettings(stored: Settings): Settings {
  return filterSettings(stored, (name, value) => !isNoLongerValid(name, value));
}

export const filterSettings = <Value>(
  settings: Readonly<Record<string, Value>>,
  keeps: (name: string, value: Value) => unknown,
): Record<string, Value> => Object.fromEntries(Object.entries(settings).filter(([name, value]) => keeps(name, value)));

const defaults = new WeakMap<ConfigDefinitions, Readonly<Record<string, unknown>>>();

/** The definitions that the code reads. */
export const actingConfigs = (definitions: ConfigDefinitions): ConfigDefinitions =>
  filterSettings(definitions, (_, { inert, synonym }) => !inert && !synonym);

/** Typed values for the configs that act. Later layers win, and names that belong elsewhere are passed over. */
export function resolveConfig<D extends ConfigDefinitions>(definitions: D, ...layers: Settings[]): Resolved<D> {
  if (!defaults.has(definitions)) {
    const entries = Object.entries(actingConfigs(definitions)).map(([name, definition]) => [name, definition.default]);
    defaults.set(definitions, Object.fromEntries(entries));
  }
  const config = { ...defaults.get(definitions) };
  for (const layer of layers) {
    for (const name in layer) {
      const value = layer[name];
      if (value === undefined || !Object.hasOwn(config, name) || isNoLongerValid(name, value)) continue;
      config[name] = parseConfigValue(definitions, name, value);
    }
  }
  return config as Resolved<D>;
}

/** The configs of servers and of producers together. Each has a compression.type, and either's values pass. */
export const serverAndProducerConfigs: ConfigDefinitions = /* @__PURE__ */ eitherOf(producerConfigs, serverConfigs);

/** The configs that `--set` takes for a drill, which has consumers as well. */
export const allConfigs: ConfigDefinitions = /* @__PURE__ */ eitherOf(consumerConfigs, serverAndProducerConfigs);

function eitherOf(first: ConfigDefinitions, second: ConfigDefinitions): ConfigDefinitions {
  const merged = Object.entries(first).map(([name, one]) => {
    const other = second[name];
    return [name, other ? { ...one, parse: (text: string) => one.parse(text) ?? other.parse(text) } : one];
  });
  return { ...second, ...Object.fromEntries(merged) };
}

/** Keeps the settings whose name and value `definitions` accept. */
export function pickSettings(definitions: ConfigDefinitions, settings: Settings): Settings {
  return filterSettings(settings, (name, value) => findConfig(definitions, name)?.parse(value) !== undefined);
}

/** A line for each reason why some of these names do nothing. */
export function describeInert(definitions: ConfigDefinitions, names: readonly string[]): string[] {
  const byHeading = new Map<string, string[]>();
  for (const name of new Set(names)) {
    const { inert, dropped } = findConfig(definitions, name) ?? {};
    const heading = dropped ? `Not used, as ${dropped}` : "No effect in tidemark";
    if (inert) byHeading.set(heading, [...(byHeading.get(heading) ?? []), name]);
  }
  return [...byHeading].map(([heading, listed]) => `${heading}: ${listed.join(", ")}.`);
}
