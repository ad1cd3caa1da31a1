import type { PartitionState } from "@tidemark/metadata";
import type { Load } from "../load/load.ts";

/** A pause that lets a packet which is already on its way arrive before the drill goes on. */
export const NETWORK_GRACE_MS = 50;

/** A step that is being carried out. Several timed steps can be active at once. */
export interface ActiveStep {
  /** The load of the step's topic, in each workload. */
  readonly loads: readonly Load[];
  /** The step's number in the file, from 1. */
  readonly number: number;
  /** The step has an `at`, and so waits for nothing to settle. */
  readonly isTimed: boolean;
}

export const partitionsOf = ({ loads }: ActiveStep): PartitionState[] => loads.flatMap(({ topic }) => topic.partitions);
