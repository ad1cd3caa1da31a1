import type { MetadataImage } from "@tidemark/metadata";
import { stripeReplicas } from "./rack-placement.ts";

/** Spreads new partitions over the racks and their brokers. The rotation carries on from the partitions that exist. */
export function placeReplicas(image: MetadataImage, count: number, replicationFactor: number): number[][] {
  const brokers = [...image.brokers.values()]
    .map(({ id, rack }) => ({ id, rack, active: image.isActive(id) }))
    .sort((a, b) => a.id - b.id);
  const first = image.partitions().length;
  return Array.from({ length: count }, (_, index) => stripeReplicas(brokers, first + index, replicationFactor));
}

/** Says why a list of replicas cannot be used, or returns undefined if it can. */
export function assignmentProblem(image: MetadataImage, replicas: readonly number[]): string | undefined {
  if (replicas.length === 0) return "A partition needs at least one replica.";
  if (new Set(replicas).size < replicas.length) return "A partition cannot have two replicas on one broker.";
  const unknown = replicas.find((id) => !image.brokers.has(id));
  if (unknown === undefined) return undefined;
  return `There is no broker ${unknown}. Choose among ${[...image.brokers.keys()].sort((a, b) => a - b).join(", ")}.`;
}
