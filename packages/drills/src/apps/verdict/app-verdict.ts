import { toRuns, type ExplainedRun } from "@tidemark/ledger";
import { groupBy } from "@tidemark/runtime";
import type { Output } from "../../destinations/destination.ts";
import { destinationsOf, listed, topicsNamedBy, type OutputCount } from "../../language/app-spec.ts";
import { adviceNameOf, advise, type Client } from "./advice.ts";
import type { DisorderCause, HandledTwiceCause, MissCause } from "./app-causes.ts";
import {
  byKind,
  commitPast,
  countOf,
  isDeadLettered,
  isStreamsTopic,
  destinationsLacking,
  expectedCount,
} from "./app-history.ts";
import { expectedOutputsOf, unhandled, type AppHistory } from "./app-history.ts";
import { overtakers } from "./app-order.ts";
import { outputsIn, type Input } from "../app-records.ts";
import { causeEvidence } from "./cause-evidence.ts";
import { describeDisorder, describeMiss, describeRepeat } from "./describe-causes.ts";
import { causeOfMiss } from "./miss-causes.ts";
import { causeOfRepeat } from "./repeat-causes.ts";

/** Consecutive records that were harmed for one cause, with advice on what to change in the app. */
export type AdvisedRun<Cause = MissCause | HandledTwiceCause | DisorderCause> = ExplainedRun<Cause> & {
  readonly advice: string;
};

/** A topic that the app wrote or read, and that its entry does not name. */
interface OtherTopic {
  readonly topic: string;
  /**
   * The fewest and the most records in this topic for one input. Dead-lettered inputs do not count, nor do kinds of
   * input that never reach this topic.
   */
  readonly fewest: number;
  readonly most: number;
  /** The number of records in this topic for each kind of input. Null if it varies within a kind. */
  readonly outputs: OutputCount | null;
  readonly isRead: boolean;
}

/** What an app did with its inputs. docs/grade.md explains each count. */
export interface AppVerdict {
  readonly inputs: number;
  /** How many outputs one input gives in the first destination. If the kinds of input differ, this is the largest. */
  readonly outputsPerInput: number;
  readonly handled: number;
  readonly missed: number;
  readonly handledTwice: number;
  readonly deadLettered: number;
  readonly outOfOrder: number;
  /** The records that the app has neither handled nor gone past. It may yet get to them. */
  readonly unjudged: number;
  /** The longest that a record is known to have waited for its first output, and for its commit. */
  readonly outputDelayMs: number;
  readonly commitDelayMs: number;
  /** By destination, how many outputs one input must get there. */
  readonly destinations: Readonly<Record<string, OutputCount>>;
  readonly otherTopics: readonly OtherTopic[];
  readonly missedRuns: readonly AdvisedRun<MissCause>[];
  readonly repeatedRuns: readonly AdvisedRun<HandledTwiceCause>[];
  readonly disorderedRuns: readonly AdvisedRun<DisorderCause>[];
}

function otherTopicsOf(history: AppHistory): OtherTopic[] {
  const { spec, inputs, sideInputs } = history;
  const [named, read] = [[...topicsNamedBy(spec), ...destinationsOf(spec)], sideInputs.map(({ topic }) => topic)];
  const living = inputs.filter((input) => !isDeadLettered(history, input));
  return [...new Set([...inputs.flatMap(({ outputs }) => [...outputs.keys()]), ...read])]
    .filter((topic) => !named.includes(topic) && !isStreamsTopic(topic))
    .map((topic) => {
      const kinds = byKind(living).map((ofKind) => [...new Set(ofKind.map((one) => outputsIn(one, topic).length))]);
      const counts = kinds
        .filter((seen) => seen.some(Boolean))
        .flat()
        .sort((a, b) => a - b);
      const isEven = counts.length > 0 && kinds.every(({ length }) => length <= 1);
      const outputs = isEven ? countOf(kinds.map(([count = 0]) => count)) : null;
      return { topic, fewest: counts[0] ?? 0, most: counts.at(-1) ?? 0, outputs, isRead: read.includes(topic) };
    });
}

/**
 * The undeclared topics that at most half of the handled records went to. Topics that the app does not read come first,
 * since a record's way ends there.
 */
function detoursOf(others: readonly OtherTopic[], handled: readonly Input[]): string[] {
  return others
    .filter(({ topic }) => handled.filter(({ outputs }) => outputs.has(topic)).length <= handled.length / 2)
    .sort((a, b) => Number(a.isRead) - Number(b.isRead))
    .map(({ topic }) => topic);
}

const writtenAt = (output: Output | undefined): number | undefined => output?.notBefore ?? output?.seenAt;

/** Judges the inputs for which `isJudged` holds. The other inputs still serve as evidence. */
export function judgeApp(
  history: AppHistory,
  client?: Client,
  isJudged: (input: Input) => boolean = () => true,
): AppVerdict {
  const [inputs, expected, otherTopics] = [
    history.inputs.filter(isJudged),
    expectedOutputsOf(history),
    otherTopicsOf(history),
  ];
  const isHandled = (input: Input): boolean => destinationsLacking(expected, input).length === 0;
  const evidence = causeEvidence(history, detoursOf(otherTopics, history.inputs.filter(isHandled)));
  const { missed, ahead } = unhandled(history);
  // A dead-lettered record may get an output later, when it is read again. That does not count as out of order.
  const inTurn = history.inputs.filter((input) => !isDeadLettered(history, input));
  const orders = expected.map(([destination]) => ({ destination, found: overtakers(inTurn, destination) }));

  const runsOf = <Cause extends MissCause | HandledTwiceCause | DisorderCause>(
    harmed: readonly Input[],
    causeOf: (input: Input) => Cause | undefined,
    describe: (cause: Cause) => string,
  ): AdvisedRun<Cause>[] =>
    toRuns(
      harmed.flatMap((input) => {
        const [cause, { partition, offset, token }] = [causeOf(input), input];
        return cause ? { partition, offset, value: token, cause, why: describe(cause) } : [];
      }),
    ).map((run) => ({ ...run, advice: advise(run.cause, client) }));
  const missedRuns = runsOf(
    missed.filter(isJudged),
    (one) => causeOfMiss(evidence, one, destinationsLacking(expected, one)[0]!),
    describeMiss,
  );
  const repeatedRuns = runsOf(
    inputs,
    (input) => {
      const full = expected.find(
        ([destination, count]) =>
          outputsIn(input, destination).length > (expectedCount(count, input) || Infinity) * input.copies,
      );
      return full && causeOfRepeat(evidence, input, full[0]);
    },
    describeRepeat,
  );
  const disorderedRuns = runsOf(
    inputs,
    (input): DisorderCause | undefined => {
      const order = orders.find(({ found }) => found.has(input));
      return order && { kind: "overtook", destination: order.destination };
    },
    describeDisorder,
  );
  const longestWait = (endOf: (input: Input) => number | undefined): number =>
    inputs.reduce((longest, input) => Math.max(longest, (endOf(input) ?? 0) - input.seenAt), 0);
  return {
    inputs: inputs.length,
    outputsPerInput: Math.max(...listed(expected[0]![1])),
    handled: inputs.filter(isHandled).length,
    missed: recordsIn(missedRuns),
    handledTwice: recordsIn(repeatedRuns),
    deadLettered: inputs.filter((input) => isDeadLettered(history, input)).length,
    outOfOrder: recordsIn(disorderedRuns),
    unjudged: ahead.filter(isJudged).length,
    outputDelayMs: Math.max(
      ...expected.map(([destination]) => longestWait((input) => writtenAt(outputsIn(input, destination)[0]))),
    ),
    commitDelayMs: longestWait((input) => commitPast(history, input)?.time),
    destinations: Object.fromEntries(expected),
    otherTopics,
    missedRuns,
    repeatedRuns,
    disorderedRuns,
  };
}

export const recordsIn = (runs: readonly AdvisedRun[]): number => runs.reduce((sum, { count }) => sum + count, 0);

/** Runs whose causes are of one kind and call for the same change. The first stands for them all. */
interface EqualCauses<Run> {
  readonly runs: readonly [Run, ...Run[]];
  readonly count: number;
}

/** Groups runs with equal causes. The cause that harmed the most records comes first. */
export function groupCauses<Run extends AdvisedRun>(runs: readonly Run[]): EqualCauses<Run>[] {
  return [...groupBy(runs, ({ cause }) => `${cause.kind} ${adviceNameOf(cause)} ${cause.destination}`).values()]
    .map((equal) => ({ runs: equal as [Run, ...Run[]], count: recordsIn(equal) }))
    .sort((a, b) => b.count - a.count);
}
