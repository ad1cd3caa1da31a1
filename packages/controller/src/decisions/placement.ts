import type { MetadataImage } from "@tidemark/protocol";

/**
 * Spreads new partitions over the brokers. Leaders go round in turn, carrying on from the partitions that exist.
 * The step to the followers changes each round, so that a dead broker's leaderships do not all fall to one neighbour.
 */
export function placeReplicas(image: MetadataImage, count: number, replicationFactor: number): number[][] {
  const ids = [...image.brokers.keys()].sort((a, b) => a - b);
  const active = ids.filter((id) => image.isActive(id));
  const inactive = ids.filter((id) => !image.isActive(id));
  const first = image.partitions().length;
  return Array.from({ length: count }, (_, index) => {
    const [leader, ...others] = rotate(active, first + index);
    const round = Math.floor((first + index) / active.length);
    return [leader!, ...rotate(others, round), ...inactive].slice(0, replicationFactor);
  });
}

const rotate = (ids: readonly number[], steps: number): number[] =>
  ids.map((_, index) => ids[(index + steps) % ids.length]!);

/** Why a list of replicas cannot be used, if it cannot. */
export function assignmentProblem(image: MetadataImage, replicas: readonly number[]): string | undefined {
  if (replicas.length === 0) return "A partition needs at least one replica.";
  if (new Set(replicas).size < replicas.length) return "A partition cannot have two replicas on one broker.";
  const unknown = replicas.find((id) => !image.brokers.has(id));
  if (unknown === undefined) return undefined;
  return `There is no broker ${unknown}. Choose among ${[...image.brokers.keys()].sort((a, b) => a - b).join(", ")}.`;
}
