// What an entry under `apps` means.
import type { AppSpec, Condition } from "./schema.ts";

/** The name of the destination that standard output is. No topic can have it. */
export const PRINTED_LINES = "printed lines";

export const listed = (topics: string | readonly string[] | undefined): string[] => [topics ?? []].flat();

/** Where an app's work goes. */
export function destinationsOf({ writes, prints }: Pick<AppSpec, "writes" | "prints">): string[] {
  const topics = listed(writes);
  return (prints ?? topics.length === 0) ? [...topics, PRINTED_LINES] : topics;
}

/** Every topic that the entry names. */
export const topicsNamedBy = (spec: AppSpec): string[] =>
  [spec.reads, spec.writes, spec.deadLetter, spec.ignore].flatMap(listed);

export const instanceCount = ({ instances = 1, spares = 0 }: AppSpec): number => instances + spares;

/** Whether a condition asks for something that only an app has. */
export const needsApp = ({ handled, missed, newOutputs, stable, caughtUp }: Condition): boolean =>
  (handled ?? missed ?? newOutputs ?? stable ?? caughtUp) !== undefined;
