import {
  checkCluster,
  drillForWorstRisk,
  readCluster,
  renderCheck,
  type ClusterFacts,
  type TopicAudit,
} from "@tidemark/check";
import { formatDrill } from "@tidemark/drills";
import { adminConfigs } from "@tidemark/metadata";
import { BadInputError, ExplainedError } from "@tidemark/runtime";
import { checkTopic, withAdmin } from "../../clients/admin.ts";
import { findTarget } from "../../clients/target.ts";
import { drillWriter } from "../../output/out-file.ts";
import { printable } from "../../output/text.ts";
import type { CheckArguments } from "./command.ts";

/** Writes the drill for `--out`, and resolves with the lines that tell the user about it. */
async function writeProof(
  facts: ClusterFacts,
  audit: TopicAudit | undefined,
  out: string,
  write: (text: string) => void,
): Promise<string> {
  if (!audit) throw new ExplainedError(`${out} is not written: a drill needs the topic's settings.`);
  const { replayer } = await import("@tidemark/simulator");
  const { drill, shows } = await drillForWorstRisk(facts, audit, replayer());
  write(formatDrill(drill));
  const caveat = shows === null && audit.risks.length > 0 ? " It shows none of the risks above." : "";
  return `\nWrote a drill: ${drill.about}${caveat}\nSee it on real processes: tidemark drill ${out}`;
}

export async function run({ topic, out, force, json, ...where }: CheckArguments): Promise<void> {
  checkTopic(topic);
  if (out !== undefined && topic === undefined)
    throw new BadInputError("--out needs a --topic to write the drill for.");
  const write = out === undefined ? undefined : drillWriter(out, force, [where.commandConfig]);
  const facts = await withAdmin(await findTarget(where, adminConfigs), (admin) =>
    readCluster(admin, topic, console.error),
  );
  const report = checkCluster(facts, topic !== undefined);
  console.log(json ? JSON.stringify(report) : renderCheck(report).split("\n").map(printable).join("\n"));
  if (!report.passed) process.exitCode = 1;
  if (write) (json ? console.error : console.log)(await writeProof(facts, report.topics[0], out!, write));
}
