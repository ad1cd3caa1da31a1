// A drill may have many partitions. This file chooses which of them are recorded, and which of those its story shows.
import { assignmentsOf, listed, topicsOf, type Drill } from "@tidemark/drills";
import { partitionName, type TopicPartition } from "@tidemark/protocol";
import type { Explanation } from "../model.ts";
import type { Moment } from "../sampling/moment.ts";
import type { Story } from "./model.ts";

const RECORDED = 12;
const SHOWN = 3;

/** The topics that apps write and none reads. */
function outputTopicsOf({ apps = {} }: Drill): string[] {
  const written = Object.values(apps).flatMap(({ writes, deadLetter }) => [...listed(writes), ...listed(deadLetter)]);
  return written.filter((topic) => !Object.values(apps).some(({ reads }) => reads === topic));
}

/** The partitions that the drill begins with, and those that its steps have added. */
type Partitions = Record<"first" | "added", TopicPartition[]>;

/** Partition 0 of every topic comes before any partition 1, so that each topic is shown. */
function partitionsOf(drill: Drill, moment: Moment): Partitions {
  const [first, added]: [TopicPartition[], TopicPartition[]] = [[], []];
  for (const spec of topicsOf(drill)) {
    const { length } = assignmentsOf(drill, spec);
    const at = (partition: number): TopicPartition => ({ topic: spec.name, partition });
    for (let index = 0; index < length; index++) first.push(at(index));
    for (let index = length; moment.partitions.has(partitionName(at(index))); index++) added.push(at(index));
  }
  return { first: first.sort((a, b) => a.partition - b.partition), added };
}

const recordedOf = ({ first, added }: Partitions): string[] =>
  [...first.slice(0, RECORDED), ...added.slice(0, RECORDED)].map(partitionName);

export const recordedPartitions = (drill: Drill, moment: Moment): string[] => recordedOf(partitionsOf(drill, moment));

/**
 * Chooses a few of the first partitions, a few that steps added, and a few of the apps' outputs. Harmed ones go first.
 */
export function shownPartitions(drill: Drill, end: Moment, findings: readonly Explanation[]): Story["partitions"] {
  const { first, added } = partitionsOf(drill, end);
  const [recorded, outputs] = [recordedOf({ first, added }), outputTopicsOf(drill)];
  const harmed = findings.map(({ partition }) => partition).filter((name) => recorded.includes(name));
  const few = (some: readonly TopicPartition[]): string[] => {
    const names = some.map(partitionName);
    return [...new Set([...harmed.filter((name) => names.includes(name)), ...names])].slice(0, SHOWN);
  };
  const isOutput = ({ topic }: TopicPartition): boolean => outputs.includes(topic);
  const inputs = [first, added].flatMap((some) => few(some.filter((one) => !isOutput(one))));
  return {
    inputs: inputs.toSorted((a, b) => Number(harmed.includes(b)) - Number(harmed.includes(a))),
    outputs: few([...first, ...added].filter(isOutput)),
    all: first.length + added.length,
  };
}
