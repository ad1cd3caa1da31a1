import { isInternalTopic } from "@tidemark/protocol";
import type { Overview, PartitionTile } from "../model.ts";
import type { Moment } from "./moment.ts";
import { situationOf } from "./situation.ts";

const MAX_TILES = 1000;

function inOrder(a: PartitionTile, b: PartitionTile): number {
  const internal = Number(isInternalTopic(a.topic)) - Number(isInternalTopic(b.topic));
  return internal || (a.topic === b.topic ? a.partition - b.partition : a.topic < b.topic ? -1 : 1);
}

/** Makes a tile for each partition. If there are too many, healthy partitions are the first to be left out. */
export function overviewOf(moment: Moment): Overview {
  const partitions = [...moment.partitions.values()];
  const tiles = partitions
    .map((one): PartitionTile => {
      const { topic, partition, leader, isr, replicas } = one.state;
      return {
        topic,
        partition,
        leader: leader < 0 ? null : leader,
        situation: situationOf(one).situation,
        isr: isr.length,
        replicas: replicas.length,
      };
    })
    .sort(inOrder);
  const troubled = tiles.filter(({ situation }) => situation !== "inSync");
  const healthy = tiles.filter(({ situation }) => situation === "inSync");
  return {
    partitions: tiles.length,
    troubled: troubled.length,
    tiles: [...troubled, ...healthy].slice(0, MAX_TILES).sort(inOrder),
  };
}
