// Pieces of sentences that events, reports, the command line and the page all use.
import { partitionName, type TopicPartition } from "@tidemark/protocol";

const MAX_LISTED_PARTITIONS = 6;

export const idList = (ids: readonly number[]): string => `[${ids.join(", ")}]`;
export const seconds = (ms: number): string => `${(ms / 1000).toFixed(1)} s`;
export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** Joins words into a list such as "a, b and c". */
export const wordList = (words: readonly string[]): string => new Intl.ListFormat("en-GB").format(words);

export const brokerList = (ids: readonly number[]): string =>
  `${ids.length === 1 ? "broker" : "brokers"} ${ids.join(" and ")}`;

/** Names a few partitions, as in "orders-0 and orders-1". Many partitions are only counted. */
export const partitionList = (partitions: readonly TopicPartition[]): string =>
  partitions.length > MAX_LISTED_PARTITIONS
    ? counted(partitions.length, "partition")
    : wordList(partitions.map(partitionName).sort());

/** The offsets in [`first`, `end`). */
export const offsetRange = (first: number, end: number): string =>
  end - first === 1 ? `offset ${first}` : `offsets ${first}–${end - 1}`;

/** The names that are not racks. A drill's step may name a broker by its role, so the roles are among them. */
const NOT_RACKS = ["controller", "clients", "leader", "follower", "coordinator", "transaction-coordinator"];

/** Names a node inside a sentence: "broker 1", "the controller", "the clients" or "rack east". */
export const nodeInSentence = (node: number | string): string =>
  typeof node === "number" ? `broker ${node}` : `${NOT_RACKS.includes(node) ? "the" : "rack"} ${node}`;

export const nodeName = (node: number | "controller" | "lab"): string =>
  typeof node === "number" ? `broker ${node}` : node;
