// Translates the placement of a real topic's replicas into a drill's. In a drill, brokers are numbered from 1, and
// racks have names that an action can take.
import { rackNameProblem, racksProblem } from "@tidemark/cluster";
import { MAX_DRILL_BROKERS } from "@tidemark/drills";
import { BadInputError } from "@tidemark/runtime";
import { groupBy } from "@tidemark/runtime";
import type { RackOf } from "./rack-audit.ts";

/** More partitions would slow the drill, and show nothing new. */
const MAX_PARTITIONS = 50;

export interface RealPartition {
  readonly partition: number;
  readonly replicas: readonly number[];
  /** The replicas that are out of the ISR or down. */
  readonly away: readonly number[];
}

export interface DrillPlacement {
  readonly brokers: number;
  /** This is undefined unless each broker's rack is known. */
  readonly racks: Record<string, number[]> | undefined;
  readonly replicas: number[][];
  /** The partition that the drill is about. */
  readonly partition: number;
  /** That partition's replicas that are out of the ISR or down now. */
  readonly away: number[];
  /** Sentences that say how the drill differs from the real topic. */
  readonly notes: string[];
}

/**
 * Chooses `worst`, and as many other partitions as a drill can hold. They must all have the same number of replicas.
 */
function choosePartitions(all: readonly RealPartition[], worst: RealPartition): RealPartition[] {
  const chosen = [worst];
  let brokers = new Set(worst.replicas);
  for (const one of all) {
    if (chosen.length === MAX_PARTITIONS) break;
    const more = new Set([...brokers, ...one.replicas]);
    if (one === worst || one.replicas.length !== worst.replicas.length || more.size > MAX_DRILL_BROKERS) continue;
    chosen.push(one);
    brokers = more;
  }
  return chosen.sort((a, b) => a.partition - b.partition);
}

/** Maps each rack's real name to one that a drill accepts. Azure's zones, for example, are called 1, 2 and 3. */
function renameRacks(real: readonly string[]): Map<string, string> {
  const mended = real.map((name) => (rackNameProblem(name) ? `zone-${name.replace(/[^\w.-]/g, "-")}` : name));
  const oneEach = Object.fromEntries(mended.map((name, index) => [name, [index + 1]]));
  const areUsable = racksProblem(oneEach, real.length) === undefined;
  return new Map(real.map((name, index) => [name, areUsable ? mended[index]! : `zone-${index + 1}`]));
}

export function placementOf(all: readonly RealPartition[], worst: RealPartition, rackOf: RackOf): DrillPlacement {
  if (worst.replicas.length > MAX_DRILL_BROKERS) {
    throw new BadInputError(
      `A drill has at most ${MAX_DRILL_BROKERS} brokers, and this topic has more replicas. Leave out --out.`,
    );
  }
  const chosen = choosePartitions(all, worst);
  const ids = [...new Set(chosen.flatMap(({ replicas }) => replicas))].sort((a, b) => a - b);
  const renumbered = (real: readonly number[]): number[] => real.map((id) => ids.indexOf(id) + 1);
  const byRack = ids.every((id) => rackOf.get(id)) ? groupBy(ids, (id) => rackOf.get(id)!) : undefined;
  const names = renameRacks([...(byRack?.keys() ?? [])]);
  const notes = [
    ids.some((id, index) => id !== index + 1) && `Brokers ${renumbered(ids).join(", ")} stand for ${ids.join(", ")}.`,
    ...[...names].map(([real, name]) => real !== name && `Rack ${name} stands for ${JSON.stringify(real)}.`),
    chosen.length < all.length &&
      `It has ${chosen.length} of the ${all.length} partitions, and its partition ${chosen.indexOf(worst)} stands for ${worst.partition}.`,
  ];
  return {
    brokers: ids.length,
    racks: byRack && Object.fromEntries([...byRack].map(([real, members]) => [names.get(real)!, renumbered(members)])),
    replicas: chosen.map(({ replicas }) => renumbered(replicas)),
    partition: chosen.indexOf(worst),
    away: renumbered(worst.away),
    notes: notes.filter((note) => note !== false),
  };
}
