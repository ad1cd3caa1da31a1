// The evidence on one app, and the plain facts that follow from it.
import type { ClusterEvent, EventOf } from "@tidemark/metadata";
import { destinationsOf, listed, type AppSpec } from "../language/app-spec.ts";
import type { Commit } from "../runner/commits.ts";
import { outputsIn, type Input } from "./app-records.ts";

/** Something that befell one instance. `until` is when it had gone, or was resumed. */
export interface Interruption {
  readonly instance: string;
  readonly how: "killed" | "stopped" | "exited" | "paused";
  readonly time: number;
  until: number;
}

/** A topic that the app reads besides its input, such as one for retries, with a group's commit in each partition. */
export interface SideInput {
  readonly topic: string;
  readonly committed: ReadonlyMap<number, number>;
}

export interface AppHistory {
  readonly spec: AppSpec;
  readonly startedAt: number;
  readonly group: string | undefined;
  readonly inputs: readonly Input[];
  /** The app's own, in the topic that it reads. */
  readonly commits: readonly Commit[];
  readonly sideInputs: readonly SideInput[];
  readonly interruptions: readonly Interruption[];
  /** By token, what the app was told of each write. */
  readonly answers: ReadonlyMap<string, readonly EventOf<"write-answered">[]>;
  readonly events: readonly ClusterEvent[];
  /** The tokens that the input topic still holds. Left out while the drill runs. */
  readonly stored?: ReadonlySet<string> | undefined;
}

/** Kafka Streams keeps its state in such topics, and passes records through them. */
export const isStreamsTopic = (topic: string): boolean => /-(changelog|repartition)$/.test(topic);

export const commitPast = ({ commits }: AppHistory, input: Input): Commit | undefined =>
  commits.find(({ partition, offset }) => partition === input.partition && offset > input.offset);

export const isDeadLettered = ({ spec }: AppHistory, input: Input): boolean =>
  listed(spec.deadLetter).some((topic) => input.outputs.has(topic));

/** The record waits in another topic that the app has yet to read. */
export const isQueued = ({ sideInputs }: AppHistory, input: Input): boolean =>
  sideInputs.some(({ topic, committed }) =>
    outputsIn(input, topic).some(({ stream, position }) => position >= (committed.get(stream) ?? 0)),
  );

/** As many as most of the inputs have that have any there. */
export function usualOutputs(inputs: readonly Input[], place: string): number {
  const votes = new Map<number, number>();
  for (const { length } of inputs.map((input) => outputsIn(input, place))) {
    if (length > 0) votes.set(length, (votes.get(length) ?? 0) + 1);
  }
  return [...votes].sort((a, b) => b[1] - a[1] || b[0] - a[0])[0]?.[0] ?? 1;
}

/** By destination, how many outputs one handling of a record gives. */
export type Quotas = readonly (readonly [destination: string, outputs: number])[];

export function quotasOf({ spec, inputs }: AppHistory): Quotas {
  const { outputs = 1 } = spec;
  return destinationsOf(spec).map((place) => [
    place,
    outputs === "auto" ? usualOutputs(inputs, place) : typeof outputs === "number" ? outputs : (outputs[place] ?? 1),
  ]);
}

/** The destinations that still lack an output of the record. */
export const owedTo = (quotas: Quotas, input: Input): string[] =>
  quotas.filter(([place, count]) => outputsIn(input, place).length < count).map(([place]) => place);

/** The inputs that lack outputs: those that the app has left behind, and those that it has yet to reach. */
export function unhandled(history: AppHistory): { missed: Input[]; ahead: Input[] } {
  const { inputs, commits, stored } = history;
  const quotas = quotasOf(history);
  const reached = new Map(commits.map(({ partition, offset }) => [partition, offset]));
  // Once the app has come to rest, a later output shows as well as a commit does that it will not go back.
  for (const { partition, offset, outputs } of stored ? inputs : []) {
    if (outputs.size > 0) reached.set(partition, Math.max(offset, reached.get(partition) ?? 0));
  }
  const lacking = inputs.filter(
    (input) =>
      owedTo(quotas, input).length > 0 && !isDeadLettered(history, input) && stored?.has(input.token) !== false,
  );
  const isBehind = (input: Input): boolean =>
    input.offset < (reached.get(input.partition) ?? 0) && !isQueued(history, input);
  return { missed: lacking.filter(isBehind), ahead: lacking.filter((input) => !isBehind(input)) };
}
