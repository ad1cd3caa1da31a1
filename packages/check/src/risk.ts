const SHOWN = 10;

/** How many failures a topic survives. */
export interface Survival {
  /** acks=all writes go on after this many failures, if every replica was in sync before. */
  readonly writes: number;
  /** acks=all writes go on after this many failures, starting from the present ISRs. */
  readonly writesNow: number;
  /** Acknowledged records remain after this many failures. */
  readonly data: number;
}

export interface Risk {
  readonly kind: string;
  /** The summary is the same for every topic that has this risk. `text` adds the partitions. */
  readonly summary: string;
  readonly text: string;
  /** The built-in drill that shows the risk happening. */
  readonly drill: string;
  /** The partitions that have the risk. They are left out if the risk lies in the topic's settings. */
  readonly partitions?: readonly number[];
}

export type RiskRule = [applies: boolean, kind: string, drill: string, summary: string, partitions?: readonly number[]];

export function firstFew(items: readonly (string | number)[], shown = SHOWN): string {
  return items.slice(0, shown).join(", ") + (items.length > shown ? ` and ${items.length - shown} more` : "");
}

export const partitionNumbers = (partitions: readonly number[]): string =>
  `${partitions.length === 1 ? "partition" : "partitions"} ${firstFew(partitions)}`;

export function risksOf(rules: readonly RiskRule[]): Risk[] {
  return rules
    .filter(([applies]) => applies)
    .map(([, kind, drill, summary, partitions]) =>
      partitions
        ? { kind, summary, text: `${summary} In ${partitionNumbers(partitions)}.`, drill, partitions }
        : { kind, summary, text: summary, drill },
    );
}
