// The schema of an entry under `apps`, and functions that read such an entry.
import * as z from "zod";
import { mustBe, command, flag, listOf, map, pairs, pairsIn, text, wholeNumber } from "./schema-parts.ts";

const MAX_INSTANCES = 10;

const topicList = listOf(text, "a topic");
const outputCount = wholeNumber(1, 1000);
const countByKind = z.union(
  [outputCount, z.array(wholeNumber(0, 1000))],
  mustBe("a number, or one for each kind of input"),
);

export const appSchema = map({
  run: command.describe("The app's command. /bin/sh runs it in this file's folder."),
  reads: text.describe("The topic that the app reads."),
  writes: topicList.optional().describe("The topics that the app writes. Each is judged by itself."),
  outputs: z
    .union(
      [outputCount, listOf(command, "a shell command")],
      mustBe("a shell command, a list of them, a number or auto"),
    )
    .optional()
    .describe("A command that prints what the app has stored. A number or auto is short for outputsPerInput."),
  calls: listOf(text, "a variable's name")
    .optional()
    .describe("Variables that get the URL of an HTTP API which tidemark plays. NAME=201 BODY sets its answer."),
  prints: flag
    .optional()
    .describe("The lines that the app prints are its outputs. True by default if it has no other outputs."),
  depends: pairs.optional().describe("Variables that get these addresses, with a proxy in place of the real host."),
  reset: command.optional().describe("A command that runs before the app starts, to clear what the app remembers."),
  deadLetter: topicList
    .optional()
    .describe("A record that the app writes to one of these topics does not count as missed."),
  ignore: topicList.optional().describe("Topics that the app writes, but that are not to be judged."),
  ordered: flag.optional().describe("Keys repeat, and the first outputs for one key must keep their order."),
  outputsPerInput: z
    .union(
      [countByKind, z.literal("auto"), z.record(z.string(), countByKind)],
      mustBe("a number, one for each kind of input, auto, or a map by destination"),
    )
    .optional()
    .describe("How many outputs one input gives. The default is 1, and auto is as many as most inputs get."),
  instances: wholeNumber(1, MAX_INSTANCES).optional(),
  spares: wholeNumber(0, MAX_INSTANCES)
    .optional()
    .describe("Further instances, which run only once a step starts them."),
  env: z
    .record(z.string(), z.union([z.string(), z.number(), z.boolean()]), mustBe("a map from variables to values"))
    .optional(),
});

export type AppSpec = z.infer<typeof appSchema>;

/** How many outputs an input gives: the same for all, or a number for each kind of input. */
export type OutputCount = z.infer<typeof countByKind>;

/** A destination is known by its name. The names of those that are not topics contain a space, which no topic's can. */
export const PRINTED_LINES = "printed lines";
const STORED_ROWS = "stored rows";
const CALLS_TO = "calls to ";

export const callsTo = (api: string): string => CALLS_TO + api;

type DestinationKind = "topic" | "store" | "api" | "lines";

export function kindOfDestination(name: string): DestinationKind {
  if (name === PRINTED_LINES) return "lines";
  return name.startsWith(STORED_ROWS) ? "store" : name.startsWith(CALLS_TO) ? "api" : "topic";
}

/** Turns a value that may be one item, a list or missing into a list. */
export const listed = <T>(given: T | readonly T[] | undefined): T[] => [given ?? []].flat() as T[];

const isCount = (outputs: AppSpec["outputs"]): outputs is number | "auto" =>
  typeof outputs === "number" || outputs === "auto";

/** Each store's name as a destination, and the command that prints it. */
export const storesOf = ({ outputs }: Pick<AppSpec, "outputs">): [name: string, command: string][] =>
  listed<string>(isCount(outputs) ? [] : outputs).map((run, index) => [
    index === 0 ? STORED_ROWS : `${STORED_ROWS} ${index + 1}`,
    run,
  ]);

/** Each API's variable, and the response that the API is to give, which may be empty. */
export const apisOf = ({ calls }: Pick<AppSpec, "calls">): [name: string, answer: string][] => pairsIn(calls);

export const dependsOf = ({ depends }: Pick<AppSpec, "depends">): [name: string, address: string][] => pairsIn(depends);

/** The variables of the app's dependencies: the servers behind a proxy, and the APIs that tidemark plays. */
export const dependencyNames = (spec: Pick<AppSpec, "depends" | "calls">): string[] =>
  [...dependsOf(spec), ...apisOf(spec)].map(([name]) => name);

/** The names of the destinations to which an app's work goes. */
export function destinationsOf(spec: Pick<AppSpec, "writes" | "outputs" | "calls" | "prints">): string[] {
  const named = [
    ...listed(spec.writes),
    ...storesOf(spec).map(([name]) => name),
    ...apisOf(spec).map(([name]) => callsTo(name)),
  ];
  return (spec.prints ?? named.length === 0) ? [...named, PRINTED_LINES] : named;
}

/** How many outputs the entry says that an input gives in a destination. */
export function countIn({ outputs, outputsPerInput }: AppSpec, destination: string): OutputCount | "auto" {
  const given = outputsPerInput ?? (isCount(outputs) ? outputs : 1);
  return typeof given === "object" && !Array.isArray(given) ? (given[destination] ?? 1) : given;
}

/** Every topic that the entry names. */
export const topicsNamedBy = (spec: AppSpec): string[] =>
  [spec.reads, spec.writes, spec.deadLetter, spec.ignore].flatMap((topics) => listed(topics));

export const instanceCount = ({ instances = 1, spares = 0 }: AppSpec): number => instances + spares;
