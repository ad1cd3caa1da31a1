import type { Incident } from "./app-causes.ts";
import type { AppHistory, Interruption } from "./app-history.ts";

/** Records and outputs are seen by polling, so the times at which they were seen can be this late. */
export const SLACK_MS = 1000;

/** An app's history, prepared for the search for causes. */
export interface CauseEvidence extends AppHistory {
  /** The interruptions that ended a process, which are all but the pauses. */
  readonly ends: readonly Interruption[];
  /** The undeclared topics to which the app sends only some records, as it would to a dead-letter topic. */
  readonly detours: readonly string[];
}

export function causeEvidence(history: AppHistory, detours: readonly string[]): CauseEvidence {
  // The events are searched for each harmed record, and these two kinds, which come with every request, are not needed.
  const events = history.events.filter(({ kind }) => kind !== "write-answered" && kind !== "request-seen");
  return { ...history, events, detours, ends: history.interruptions.filter(({ how }) => how !== "paused") };
}

export const msIntoDrill = ({ startedAt }: AppHistory, time: number): number => Math.round(time - startedAt);

export function incidentOf(history: AppHistory, { instance, how, time }: Interruption): Incident {
  return { instance, how, atMs: msIntoDrill(history, time) };
}
