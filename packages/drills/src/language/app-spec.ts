// An entry under `apps`, and what it means.
import * as z from "zod";
import { be, flag, map, text, whole } from "./schema-parts.ts";

const MAX_INSTANCES = 10;
const MAX_APP_TOPICS = 10;

const topicList = z.union(
  [text, z.array(text).max(MAX_APP_TOPICS)],
  be(`a topic, or a list of up to ${MAX_APP_TOPICS}`),
);
const outputCount = whole(1, 1000);

export const appSchema = map({
  run: z.string(be("a shell command")).min(1).describe("Run by /bin/sh, in this file's folder."),
  reads: text.describe("The topic that it reads."),
  writes: topicList.optional().describe("The topics that it writes. Each is judged by itself."),
  prints: flag.optional().describe("Each line that it prints is an output. The default is true if it writes no topic."),
  deadLetter: topicList.optional().describe("A record that it writes to one of these topics is not missed."),
  ignore: topicList.optional().describe("Topics that it writes, and that say nothing of its work."),
  ordered: flag.optional().describe("Keys repeat, and the first outputs for one key must keep their order."),
  outputs: z
    .union([outputCount, z.literal("auto"), z.record(z.string(), outputCount)], be("a number, auto, or a map by topic"))
    .optional()
    .describe("How many outputs one input gives. The default is 1, and auto is as many as most inputs get."),
  instances: whole(1, MAX_INSTANCES).optional(),
  spares: whole(0, MAX_INSTANCES).optional().describe("Further instances, which run only once a step starts them."),
  env: z
    .record(z.string(), z.union([z.string(), z.number(), z.boolean()]), be("a map from variables to values"))
    .optional(),
});

export type AppSpec = z.infer<typeof appSchema>;

/** The name of the destination that standard output is. No topic can have it. */
export const PRINTED_LINES = "printed lines";

export const listed = (topics: string | readonly string[] | undefined): string[] => [topics ?? []].flat();

/** Where an app's work goes. */
export function destinationsOf({ writes, prints }: Pick<AppSpec, "writes" | "prints">): string[] {
  const topics = listed(writes);
  return (prints ?? topics.length === 0) ? [...topics, PRINTED_LINES] : topics;
}

/** Every topic that the entry names. */
export const topicsNamedBy = (spec: AppSpec): string[] =>
  [spec.reads, spec.writes, spec.deadLetter, spec.ignore].flatMap(listed);

export const instanceCount = ({ instances = 1, spares = 0 }: AppSpec): number => instances + spares;
