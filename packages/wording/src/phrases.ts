// Pieces of sentences that events, reports, the command line and the page all use.
import { partitionName, type TopicPartition } from "@tidemark/protocol";

const MAX_LISTED_PARTITIONS = 6;

export const idList = (ids: readonly number[]): string => `[${ids.join(", ")}]`;
export const seconds = (ms: number): string => `${(ms / 1000).toFixed(1)} s`;
export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** Such as "a, b and c". */
export const wordList = (words: readonly string[]): string => new Intl.ListFormat("en-GB").format(words);

export const brokerList = (ids: readonly number[]): string =>
  `${ids.length === 1 ? "broker" : "brokers"} ${ids.join(" and ")}`;

export const partitionList = (partitions: readonly TopicPartition[]): string =>
  partitions.length > MAX_LISTED_PARTITIONS
    ? counted(partitions.length, "partition")
    : wordList(partitions.map(partitionName).sort());

/** The offsets in [`first`, `end`). */
export const offsetRange = (first: number, end: number): string =>
  end - first === 1 ? `offset ${first}` : `offsets ${first}–${end - 1}`;

/** A drill's step may also name a broker by its role. */
const NOT_RACKS = ["controller", "clients", "leader", "follower", "coordinator", "transaction-coordinator"];

/** For the middle of a sentence: "broker 1", "the controller", "the clients", "rack east". */
export const nodeInSentence = (node: number | string): string =>
  typeof node === "number" ? `broker ${node}` : `${NOT_RACKS.includes(node) ? "the" : "rack"} ${node}`;

export const nodeName = (node: number | "controller" | "lab"): string =>
  typeof node === "number" ? `broker ${node}` : node;
