import { join } from "node:path";
import { readLogWindow } from "@tidemark/cluster";
import { nearest } from "@tidemark/metadata";
import { partitionName, topicNameProblem } from "@tidemark/protocol";
import { BadInputError, ExplainedError } from "@tidemark/runtime";
import { nodeDisk } from "@tidemark/runtime/node";
import { checkWholeNumber } from "../../arguments/values.ts";
import { formatLogs } from "../../reports/format-logs.ts";
import type { LogsArguments } from "./command.ts";

const MAX_LIMIT = 100_000;

/** Reads the brokers' files and asks no process, so it also works on a cluster that is not running. */
export function run({ dir, topic, partition, from, limit, json }: LogsArguments): void {
  const problem = topicNameProblem(topic);
  if (problem) throw new BadInputError(problem);
  checkWholeNumber("partition", partition, [0, 2 ** 31 - 1]);
  checkWholeNumber("limit", limit, [1, MAX_LIMIT]);
  checkWholeNumber("from", from ?? 0, [0, Number.MAX_SAFE_INTEGER]);

  const disk = nodeDisk({ readOnly: true });
  const brokers = disk
    .list(dir)
    .filter((name) => /^broker-\d+$/.test(name))
    .map((name) => ({ broker: Number(name.slice("broker-".length)), disk, dir: join(dir, name) }))
    .sort((a, b) => a.broker - b.broker);
  if (brokers.length === 0) {
    throw new ExplainedError(`${dir} holds no cluster. Start one with "tidemark up", or name its folder with --dir.`);
  }
  const wanted = partitionName({ topic, partition });
  const sources = brokers.filter((source) => disk.list(source.dir).includes(wanted));
  if (sources.length === 0) {
    const held = brokers.flatMap((source) => disk.list(source.dir)).filter((name) => /-\d+$/.test(name));
    const hint = held.length > 0 ? `The nearest is ${nearest(wanted, held)}.` : 'Create it with "tidemark topics".';
    throw new ExplainedError(`No broker in ${dir} holds partition ${partition} of topic ${topic}. ${hint}`);
  }
  const window = readLogWindow(sources, { topic, partition }, { from, limit });
  console.log(json ? JSON.stringify(window) : formatLogs(window));
}
