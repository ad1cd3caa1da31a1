import { isWithin, type Bound } from "@tidemark/cluster";
import type { LedgerCounts } from "@tidemark/ledger";
import { ErrorCode } from "@tidemark/protocol";
import { BadInputError } from "@tidemark/runtime";
import type { AppReport } from "../apps/app.ts";
import { unknownWord } from "../language/schema-parts.ts";
import { APP_COUNTS, COUNT_NAMES, type Drill, type Expectations } from "../language/schema.ts";

export interface Expectation {
  readonly name: string;
  readonly expected: Bound;
  readonly actual: number | null;
  readonly met: boolean;
  /** The number of the `expect` step, from 1. It is left out for what the drill expects at its end. */
  readonly step?: number;
}

export function checkExpectations(
  { errors = {}, apps = {}, ...counts }: Expectations,
  { ledger, apps: reports }: { ledger?: LedgerCounts; apps: Readonly<Record<string, AppReport>> },
): Expectation[] {
  const check = (name: string, expected: Bound, actual: number | null = null): Expectation => ({
    name,
    expected,
    actual,
    met: isWithin(expected, actual),
  });
  return [
    ...Object.entries(counts).map(([name, bound]) => check(name, bound, ledger?.[name as keyof typeof counts])),
    ...Object.entries(errors).map(([name, bound]) => check(name, bound, ledger && (ledger.errors[name] ?? 0))),
    ...Object.entries(apps).flatMap(([app, own]) =>
      Object.entries(own).map(([name, bound]) =>
        check(`${app}.${name}`, bound, reports[app]?.[name as keyof typeof own]),
      ),
    ),
  ];
}

export function mergeExpectations(base: Expectations = {}, over: Expectations = {}): Expectations {
  const names = Object.keys({ ...base.apps, ...over.apps });
  const apps = Object.fromEntries(names.map((name) => [name, { ...base.apps?.[name], ...over.apps?.[name] }]));
  return { ...base, ...over, errors: { ...base.errors, ...over.errors }, ...(names.length > 0 && { apps }) };
}

/** What a drill expects at its end. An app that is `ordered` must keep its order, unless `expect` says otherwise. */
export function ownExpectations({ apps = {}, expect }: Drill): Expectations {
  const ordered = Object.keys(apps).filter((name) => apps[name]!.ordered);
  return mergeExpectations({ apps: Object.fromEntries(ordered.map((name) => [name, { outOfOrder: 0 }])) }, expect);
}

function parseBound(pair: string, text: string): Bound {
  if (/^\d+$/.test(text)) return Number(text);
  const [, min, max] = /^(\d*)\.\.(\d*)$/.exec(text) ?? [];
  if ((min || max) && Number(min) <= Number(max || Infinity)) {
    return { ...(min && { min: Number(min) }), ...(max && { max: Number(max) }) };
  }
  const examples = "lost=0, lost=1.. or unavailableMs=..5000";
  throw new BadInputError(`Cannot read --expect ${JSON.stringify(pair.slice(0, 60))}. Write it like ${examples}.`);
}

/** Reads pairs such as "lost=0", "duplicated=1..5", "billing.missed=0" and "NOT_ENOUGH_REPLICAS=1..". */
export function parseExpectations(pairs: readonly string[], apps: readonly string[] = []): Expectations {
  const errorNames = Object.keys(ErrorCode);
  return pairs.reduce((all: Expectations, pair) => {
    const [, given = pair, text = ""] = /^\s*(?:errors\.|apps\.)?([^=]*?)\s*=\s*(.*?)\s*$/s.exec(pair) ?? [];
    const ofApps = apps.flatMap((app) => APP_COUNTS.map((count) => `${app}.${count}`));
    const names = [...COUNT_NAMES, ...errorNames, ...ofApps];
    const name = names.find((known) => known.toLowerCase() === given.toLowerCase());
    if (name === undefined) throw new BadInputError(`--expect: ${unknownWord("count", given, names)}`);
    const [, app, count] = /^(.+)\.(\w+)$/.exec(name) ?? [];
    if (app) return mergeExpectations(all, { apps: { [app]: { [count!]: parseBound(pair, text) } } });
    const one = { [name]: parseBound(pair, text) };
    return mergeExpectations(all, errorNames.includes(name) ? { errors: one } : one);
  }, {});
}
