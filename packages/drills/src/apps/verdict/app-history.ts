// `AppHistory` is all the evidence on one app. The functions here say which records were handled, missed or not
// reached.
import type { ClusterEvent, EventOf } from "@tidemark/metadata";
import type { FailedMessage } from "../../dependencies/dependency.ts";
import { countIn, destinationsOf, listed, type AppSpec, type OutputCount } from "../../language/app-spec.ts";
import type { StoredCommit } from "../../groups/committed-offsets.ts";
import { outputsIn, type Input } from "../app-records.ts";

/** An instance was killed, stopped or paused, or it exited. `until` is when it had gone, or was resumed. */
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
  /** The app's commits in the topic that it reads. */
  readonly commits: readonly StoredCommit[];
  readonly sideInputs: readonly SideInput[];
  readonly interruptions: readonly Interruption[];
  /** The brokers' answers to the app's writes, by the token that a write held. */
  readonly answers: ReadonlyMap<string, readonly EventOf<"write-answered">[]>;
  readonly events: readonly ClusterEvent[];
  /** The messages to the app's dependencies that a fault made fail. */
  readonly failures: readonly FailedMessage[];
  /** For each API, the tokens of the calls that the API dropped because it had seen their Idempotency-Key. */
  readonly droppedCalls?: ReadonlyMap<string, ReadonlySet<string>>;
  /** What the app has stored since this time is not known yet. */
  readonly readAt?: number;
  /** The tokens that the input topic still holds. Left out while the drill runs. */
  readonly stored?: ReadonlySet<string> | undefined;
}

/** Kafka Streams keeps its state in such topics, and passes records through them. */
export const isStreamsTopic = (topic: string): boolean => /-(changelog|repartition)$/.test(topic);

/** The first commit that went past the record. */
export const commitPast = ({ commits }: AppHistory, input: Input): StoredCommit | undefined =>
  commits.find(({ partition, offset }) => partition === input.partition && offset > input.offset);

export const isDeadLettered = ({ spec }: AppHistory, input: Input): boolean =>
  listed(spec.deadLetter).some((topic) => input.outputs.has(topic));

/** The record waits in another topic that the app has yet to read. */
export const isQueued = ({ sideInputs }: AppHistory, input: Input): boolean =>
  sideInputs.some(({ topic, committed }) =>
    outputsIn(input, topic).some(({ stream, position }) => position >= (committed.get(stream) ?? 0)),
  );

/** Groups the inputs by their kind. A kind without inputs gets an empty list. */
export function byKind(inputs: readonly Input[]): Input[][] {
  const kinds: (Input[] | undefined)[] = [];
  for (const input of inputs) (kinds[input.kind] ??= []).push(input);
  return Array.from(kinds, (ofKind = []) => ofKind);
}

/** Turns a count for each kind of input into a single number if all the counts are equal. */
export const countOf = (counts: readonly number[]): OutputCount =>
  counts.every((count) => count === counts[0]) ? (counts[0] ?? 1) : [...counts];

/**
 * Works out `outputsPerInput: auto` for one destination. For each kind of input it takes the commonest number of
 * outputs, among the inputs that have any. If no input of a kind has an output, that kind is expected to give none. But
 * it is expected to give one if the destination is still empty, or if an input of that kind was dead-lettered.
 */
function usualOutputs(history: AppHistory, destination: string): OutputCount {
  const isUsed = history.inputs.some(({ outputs }) => outputs.has(destination));
  const counts = byKind(history.inputs).map((inputs) => {
    const votes = new Map<number, number>();
    for (const { length } of inputs.map((input) => outputsIn(input, destination))) {
      if (length > 0) votes.set(length, (votes.get(length) ?? 0) + 1);
    }
    const givesNone = isUsed && !inputs.some((input) => isDeadLettered(history, input));
    return [...votes].sort((a, b) => b[1] - a[1] || b[0] - a[0])[0]?.[0] ?? (givesNone ? 0 : 1);
  });
  return countOf(counts);
}

/** By destination, how many outputs one handling of a record gives. */
type ExpectedOutputs = readonly (readonly [destination: string, outputs: OutputCount])[];

export function expectedOutputsOf(history: AppHistory): ExpectedOutputs {
  return destinationsOf(history.spec).map((destination) => {
    const count = countIn(history.spec, destination);
    return [destination, count === "auto" ? usualOutputs(history, destination) : count];
  });
}

export const expectedCount = (count: OutputCount, { kind }: Input): number =>
  typeof count === "number" ? count : (count[kind] ?? 1);

/** The destinations that still lack an output of the record. */
export const destinationsLacking = (expected: ExpectedOutputs, input: Input): string[] =>
  expected
    .filter(([destination, count]) => outputsIn(input, destination).length < expectedCount(count, input))
    .map(([destination]) => destination);

/** The inputs that lack outputs. The app has gone past those in `missed`, and has yet to reach those in `ahead`. */
export function unhandled(history: AppHistory): { missed: Input[]; ahead: Input[] } {
  const { inputs, stored, readAt = Infinity } = history;
  const commits = history.commits.filter(({ time }) => time <= readAt);
  const expected = expectedOutputsOf(history);
  const reached = new Map(commits.map(({ partition, offset }) => [partition, offset]));
  // Once the app is at rest, an output for a later record proves that it has gone past this one, just as a commit does.
  for (const { partition, offset, outputs } of stored ? inputs : []) {
    if (outputs.size > 0) reached.set(partition, Math.max(offset, reached.get(partition) ?? 0));
  }
  const lacking = inputs.filter(
    (input) =>
      destinationsLacking(expected, input).length > 0 &&
      !isDeadLettered(history, input) &&
      stored?.has(input.token) !== false,
  );
  const isBehind = (input: Input): boolean =>
    input.offset < (reached.get(input.partition) ?? 0) && !isQueued(history, input);
  return { missed: lacking.filter(isBehind), ahead: lacking.filter((input) => !isBehind(input)) };
}
