import { OrderCheck, toRuns, type ExplainedRun } from "@tidemark/ledger";
import type { AppSpec } from "../language/schema.ts";
import { causeOfMiss, causeOfRepeat, commitPast, describeMiss, describeRepeat } from "./app-causes.ts";
import type { AppHistory, MissCause, RepeatCause } from "./app-causes.ts";
import type { Input, Output } from "./app-records.ts";

/** docs/grade.md says what each counts. */
export interface AppVerdict {
  readonly inputs: number;
  readonly outputsPerInput: number;
  readonly handled: number;
  readonly missed: number;
  readonly handledTwice: number;
  readonly outOfOrder: number;
  /** Neither handled nor passed by the app: it may yet get to them. */
  readonly unjudged: number;
  /** The longest that a record waited for its first output, and for its commit. */
  readonly outputDelayMs: number;
  readonly commitDelayMs: number;
  readonly missedRuns: readonly ExplainedRun<MissCause>[];
  readonly repeatedRuns: readonly ExplainedRun<RepeatCause>[];
}

/** With "auto", as many as most inputs have. */
export function outputsPerInput({ outputs = 1 }: AppSpec, inputs: readonly Input[]): number {
  if (outputs !== "auto") return outputs;
  const votes = new Map<number, number>();
  for (const {
    outputs: { length },
  } of inputs)
    if (length > 0) votes.set(length, (votes.get(length) ?? 0) + 1);
  return [...votes].sort((a, b) => b[1] - a[1] || b[0] - a[0])[0]?.[0] ?? 1;
}

/** Records whose first output lies ahead of that of an earlier record of their partition. */
function countOvertakers(inputs: readonly Input[], outputs: readonly Output[]): number {
  const firsts = new Map<Output, Input>();
  for (const input of inputs.filter((one) => one.outputs.length > 0)) {
    firsts.set(
      input.outputs.reduce((a, b) => (b.seenAt < a.seenAt ? b : a)),
      input,
    );
  }
  const checks = new Map<unknown, OrderCheck[]>();
  for (const output of outputs) {
    const input = firsts.get(output);
    if (input === undefined) continue;
    if (!checks.has(output.stream)) checks.set(output.stream, []);
    (checks.get(output.stream)![input.partition] ??= new OrderCheck()).next(input.offset);
  }
  return [...checks.values()].flat().reduce((sum, { overtakers }) => sum + overtakers.length, 0);
}

export interface AppEvidence extends AppHistory {
  readonly spec: AppSpec;
  readonly inputs: readonly Input[];
  readonly outputs: readonly Output[];
  /** The tokens that the input topic still holds. Left out while the drill runs. */
  readonly stored?: ReadonlySet<string> | undefined;
}

/** The inputs that lack outputs: those that the app has left behind, and those that it has yet to reach. */
export function unhandled({ spec, inputs, commits, stored }: AppEvidence): { missed: Input[]; ahead: Input[] } {
  const needed = outputsPerInput(spec, inputs);
  const reached = new Map(commits.map(({ partition, offset }) => [partition, offset]));
  // Once the app has come to rest, a later output shows as well as a commit does that it will not go back.
  for (const { partition, offset, outputs } of stored ? inputs : []) {
    if (outputs.length > 0) reached.set(partition, Math.max(offset, reached.get(partition) ?? 0));
  }
  const lacking = inputs.filter(({ token, outputs }) => outputs.length < needed && stored?.has(token) !== false);
  const isBehind = ({ partition, offset }: Input): boolean => offset < (reached.get(partition) ?? 0);
  return { missed: lacking.filter(isBehind), ahead: lacking.filter((input) => !isBehind(input)) };
}

export function judgeApp(evidence: AppEvidence): AppVerdict {
  const { spec, inputs, outputs } = evidence;
  const needed = outputsPerInput(spec, inputs);
  const { missed, ahead } = unhandled(evidence);
  const repeated = inputs.filter((input) => input.outputs.length > needed * input.copies);
  const runsOf = <Cause>(
    harmed: readonly Input[],
    causeOf: (history: AppHistory, input: Input) => Cause,
    describe: (cause: Cause) => string,
  ): ExplainedRun<Cause>[] =>
    toRuns(
      harmed.map((input) => {
        const cause = causeOf(evidence, input);
        return { partition: input.partition, offset: input.offset, value: input.token, cause, why: describe(cause) };
      }),
    );
  const longestWait = (endOf: (input: Input) => number | undefined): number =>
    inputs.reduce((longest, input) => Math.max(longest, (endOf(input) ?? 0) - input.seenAt), 0);
  return {
    inputs: inputs.length,
    outputsPerInput: needed,
    handled: inputs.filter((input) => input.outputs.length >= needed).length,
    missed: missed.length,
    handledTwice: repeated.length,
    outOfOrder: countOvertakers(inputs, outputs),
    unjudged: ahead.length,
    outputDelayMs: longestWait((input) => input.outputs[0]?.seenAt),
    commitDelayMs: longestWait((input) => commitPast(evidence, input)?.time),
    missedRuns: runsOf(missed, causeOfMiss, describeMiss),
    repeatedRuns: runsOf(repeated, causeOfRepeat, describeRepeat),
  };
}
