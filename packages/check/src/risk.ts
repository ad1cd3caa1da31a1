const SHOWN = 10;

/** Failures after which acks=all writes go on, from full health and from now, and acknowledged ones remain. */
export interface Survival {
  readonly writes: number;
  readonly writesNow: number;
  readonly data: number;
}

export interface Risk {
  readonly kind: string;
  /** The same for every topic that has this risk. `text` adds the partitions. */
  readonly summary: string;
  readonly text: string;
  /** The built-in drill that shows it happening. */
  readonly drill: string;
  /** Left out if it lies in the topic's settings. */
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
