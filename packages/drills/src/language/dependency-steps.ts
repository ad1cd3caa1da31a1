// The steps `hold` and `fail` for an app's database or API. They are stored with the faults on Kafka requests, so
// `release` and `heal` end them too.
import * as z from "zod";
import { addRequestFault, describeChoice, type Cluster } from "@tidemark/cluster";
import { mustBe, flag, map, text, wholeNumber } from "./schema-parts.ts";

const choice = {
  to: text.describe("A variable that an app names under depends or calls."),
  times: wholeNumber(1).optional().describe("The fault touches only this many messages or calls."),
  after: wholeNumber(1).optional().describe("This many messages pass before the fault begins. It needs times."),
  containing: text
    .optional()
    .describe("The fault touches only messages that contain this text. {id} is the next record's token."),
};

export const DEPENDENCY_FAULTS = {
  hold: map({
    ...choice,
    ms: wholeNumber(1, 3_600_000).optional().describe("Each message is released after this many milliseconds."),
  }),
  fail: map({
    ...choice,
    error: z
      .union([wholeNumber(300, 599), z.literal("reset")], mustBe("an HTTP status from 300 to 599, or reset"))
      .optional()
      .describe("An API answers 503 by default. A proxy can only reset."),
    carriedOut: flag.optional().describe("The message takes effect, and only its answer is lost."),
  }),
};

export type DependencyFaultArgs = z.infer<typeof DEPENDENCY_FAULTS.hold> & z.infer<typeof DEPENDENCY_FAULTS.fail>;
type ResolvedArgs = Omit<DependencyFaultArgs, "containing"> & {
  readonly containing?: string | readonly string[] | undefined;
};

export const isDependencyFault = (given: unknown): given is DependencyFaultArgs =>
  given instanceof Object && "to" in given;

export function describeDependencyFault(action: string, args: ResolvedArgs): string {
  const { to, times, ms, error, carriedOut } = args;
  const messages = describeChoice(args, `${times === 1 ? "message" : "messages"} to ${to}`);
  if (action === "hold") return `${messages} will be held${ms === undefined ? "" : ` for ${ms} ms`}`;
  return `${messages} will be ${carriedOut ? "carried out, and left unanswered" : "refused"}${error ? ` with ${error === "reset" ? "a reset" : error}` : ""}`;
}

export function addDependencyFault(cluster: Cluster, action: "hold" | "fail", args: ResolvedArgs): Promise<void> {
  const text = describeDependencyFault(action, args);
  cluster.report({ kind: "action", action, targets: [], text, node: "lab", time: cluster.env.clock.now() });
  return addRequestFault(cluster, action, { ...args, error: args.error?.toString(), request: [] });
}
