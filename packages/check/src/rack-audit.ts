// What a topic survives when a whole rack fails at once.
import { groupBy } from "@tidemark/runtime";
import type { RiskRule, Survival } from "./risk.ts";

/**
 * The rack of each broker, by id. It is null for a broker without `broker.rack`. A broker that is down may be missing.
 */
export type RackOf = ReadonlyMap<number, string | null>;

interface PlacedPartition {
  readonly partition: number;
  readonly leader: number | null;
  readonly isr: readonly number[];
  /** The replicas before and after a reassignment. Without one, the two lists are the same. */
  readonly before: readonly number[];
  readonly after: readonly number[];
}

interface ReplicationSettings {
  readonly replicationFactor: number;
  readonly minIsr: number;
  /** How many replicas are sure to hold an acknowledged record. */
  readonly copies: number;
}

/** The replicas that each rack holds, the fullest rack first. */
const byRack = (replicas: readonly number[], rackOf: RackOf): number[][] =>
  [...groupBy(replicas, (id) => rackOf.get(id)).values()].sort((a, b) => b.length - a.length);

/** The fewest racks that must fail for `count` of these replicas to be lost. */
function racksToLose(count: number, replicas: readonly number[], rackOf: RackOf): number {
  let [racks, taken] = [0, 0];
  for (const held of byRack(replicas, rackOf)) if (taken < count) [racks, taken] = [racks + 1, taken + held.length];
  return racks;
}

export function judgeRacks(
  partitions: readonly PlacedPartition[],
  { replicationFactor, minIsr, copies }: ReplicationSettings,
  rackOf: RackOf,
): { survives: Survival | null; rules: RiskRule[] } {
  if (![...rackOf.values()].some(Boolean)) return { survives: null, rules: [] };
  const spare = (count: number, replicas: readonly number[]): number =>
    Math.max(0, racksToLose(count, replicas, rackOf) - 1);
  const writesOn = (replicas: readonly number[]): number => spare(replicas.length - minIsr + 1, replicas);
  const isKnown = ({ before, after }: PlacedPartition): boolean => [...before, ...after].every((id) => rackOf.get(id));
  const judged = partitions.filter(isKnown).map(({ partition, leader, isr, before, after }) => ({
    partition,
    racks: Math.min(byRack(before, rackOf).length, byRack(after, rackOf).length),
    writes: Math.min(writesOn(before), writesOn(after)),
    writesNow: Math.min(writesOn(before), writesOn(after), leader === null ? 0 : writesOn(isr)),
    data: Math.min(spare(copies, before), spare(copies, after)),
  }));
  const fewest = (figure: keyof Survival): number =>
    judged.reduce((least, one) => Math.min(least, one[figure]), Infinity);

  // If one broker's failure already does the harm, that is reported as a risk of the settings. `applies` keeps the
  // racks from being blamed for it too.
  const rule = (
    applies: boolean,
    kind: string,
    drill: string,
    summary: string,
    found: readonly { partition: number }[],
  ): RiskRule => [applies && found.length > 0, kind, drill, summary, found.map(({ partition }) => partition)];
  const spread = judged.filter(({ racks }) => racks > 1);
  const rules = [
    rule(
      replicationFactor > 1,
      "single-rack",
      "offline-partition",
      "All replicas share a rack, whose failure stops reads and writes. Spread them over three racks.",
      judged.filter(({ racks }) => racks === 1),
    ),
    rule(
      replicationFactor > minIsr,
      "rack-stops-writes",
      "two-zones",
      "One rack's failure stops acks=all writes. Spread the replicas evenly over three racks.",
      spread.filter(({ writes }) => writes === 0),
    ),
    rule(
      copies > 1,
      "rack-acks-alone",
      "lonely-leader",
      "acks=all can succeed in one rack alone. Keep fewer than min.insync.replicas in each rack.",
      spread.filter(({ data }) => data === 0),
    ),
    rule(
      true,
      "rack-unknown",
      "two-zones",
      "A replica's rack is unknown: its broker has no broker.rack, or is down.",
      partitions.filter((one) => !isKnown(one)),
    ),
  ];
  const survives = { writes: fewest("writes"), writesNow: fewest("writesNow"), data: fewest("data") };
  return { survives: judged.length === partitions.length ? survives : null, rules };
}
