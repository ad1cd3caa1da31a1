// Turns the table of Kafka's other configs into definitions.
import { flag, formatConfigValue, INT_MAX, integer, LONG_MAX, text } from "./definition.ts";
import type { ConfigDefinition, ConfigDefinitions, ConfigType } from "./definition.ts";
import { KAFKA_SYNONYMS, type ConfigGroup } from "./kafka-table.ts";

type Definition = ConfigDefinition<unknown>;

const UNITS: Readonly<Record<string, number>> = { minutes: 60_000, hours: 3_600_000 };

const SYNTAX: Partial<Record<ConfigType, Pick<Definition, "expects" | "parse">>> = {
  boolean: flag(false, ""),
  short: integer(0, [-32_768, 32_767], ""),
  int: integer(0, [-INT_MAX - 1, INT_MAX], ""),
  long: { ...integer(0, [-LONG_MAX, LONG_MAX], ""), expects: "a whole number" },
  double: { expects: "a number", parse: (value) => (value !== "" && Number.isFinite(+value) ? value : undefined) },
};

function inertConfig(row: string, { lacks, harmless, dropped }: ConfigGroup): [string, Definition] {
  const [, name, type, written] = /^([^:]+):(\w+)(?:=(.*))?$/.exec(row) as unknown as [
    string,
    string,
    ConfigType,
    string?,
  ];
  const initial = written === "MAX" ? formatConfigValue(LONG_MAX) : (written ?? null);
  // A value that is never used may be a template's blank, as in node.id=${ID}.
  const { expects, parse } = (!dropped && SYNTAX[type]) || text("", "");
  const refusal = (value: string): string | undefined =>
    !lacks || value === (initial ?? "") || harmless?.test(value) ? undefined : `tidemark ${lacks}`;
  return [name, { type, default: initial, doc: "", expects, parse, inert: true, dropped, refusal }];
}

/** Adds the configs that have no effect. The result keeps the type of `acting`, so no code can read one of them. */
export function withInert<D extends ConfigDefinitions>(groups: readonly ConfigGroup[], acting: D): D {
  const rows = groups.flatMap((group) => group.rows.match(/\S+/g)!.map((row) => inertConfig(row, group)));
  return { ...acting, ...Object.fromEntries(rows.filter(([name]) => !Object.hasOwn(acting, name))) };
}

/** Adds a broker's names for the topic configs, such as log.retention.hours. Existing definitions stay. */
export function withSynonyms<D extends ConfigDefinitions>(definitions: D): D {
  const synonyms = Object.entries(KAFKA_SYNONYMS).flatMap(([of, names]) =>
    names.map((name, index): [string, Definition] => {
      const target = definitions[of]!;
      const unit = UNITS[name.split(".").at(-1)!] ?? 1;
      const inUnits = unit === 1 ? target : coarser(target, unit);
      // Only the last synonym has a default. An earlier one with a default would always win over it.
      const initial = index === names.length - 1 ? inUnits.default : null;
      return [name, { ...inUnits, default: initial, synonym: { of, unit, rank: index + 1 } }];
    }),
  );
  return { ...definitions, ...Object.fromEntries(synonyms.filter(([name]) => !Object.hasOwn(definitions, name))) };
}

function coarser(target: Definition, unit: number): Definition {
  const min = [-INT_MAX, -1, 0].find((value) => target.parse(String(value)) !== undefined) ?? 1;
  return { ...target, ...integer(Number(target.default) / unit, [min, INT_MAX], target.doc) };
}
