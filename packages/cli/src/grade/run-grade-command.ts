import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import type { Story } from "@tidemark/dashboard";
import { checkDrill, expecting, faultDrills, faultlessDrill, formatDrill, grade, GUARANTEES } from "@tidemark/drills";
import { resolveSettings, serviceName, unknownWord, USUAL_HABITS } from "@tidemark/drills";
import type { Drill, GradeOptions, Guarantee, Service } from "@tidemark/drills";
import { shellApps } from "@tidemark/drills/node";
import { seconds, serverConfigs } from "@tidemark/metadata";
import { BadInputError } from "@tidemark/runtime";
import type { GradeArguments } from "../commands/grade.ts";
import { printNotes, readClusterSettings } from "../config/read-settings.ts";
import { withClusters } from "../drill/clusters.ts";
import { formatLastOutputs } from "../drill/format-apps.ts";
import { junitWriter } from "../drill/junit.ts";
import { pageWriter } from "../drill/page-writer.ts";
import { runAndRecord } from "../drill/run-and-record.ts";
import { checkWholeNumber } from "../options.ts";
import { describeGrade, formatGrade, outcomeOf } from "./format-grade.ts";

const REMINDER_MS = 10_000;

function readGuarantee(given: string): Guarantee {
  const guarantee = GUARANTEES.find((name) => name === given.trim().toLowerCase());
  if (guarantee === undefined) throw new BadInputError(`--expect: ${unknownWord("guarantee", given, GUARANTEES)}`);
  return guarantee;
}

function readService({ exec: run, reads, writes, key, value }: GradeArguments): Service {
  if (key?.includes("{id}") === false)
    throw new BadInputError("Put {id} into --key, so that every partition gets records.");
  const service = { run, reads, writes, key, value };
  checkDrill(faultlessDrill(service));
  return service;
}

/** An app runs in its drill file's folder, and the command was written for this one. */
function writeDrills(folder: string, drills: (service: Service) => Drill[], service: Service): void {
  const back = relative(folder, ".");
  const run = back === "" ? service.run : `cd '${back.replaceAll("'", "'\\''")}' && ${service.run}`;
  const files = drills({ ...service, run }).map((drill) => ({ drill, file: join(folder, `${drill.name}.yaml`) }));
  const taken = files.find(({ file }) => existsSync(file));
  if (taken) throw new BadInputError(`${taken.file} exists already. Name another folder for --out.`);
  try {
    mkdirSync(folder, { recursive: true });
    for (const { drill, file } of files) writeFileSync(file, formatDrill(drill));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new BadInputError(`Cannot write to ${folder} (${code}). Name a folder that you may write to.`);
  }
  console.log(`Wrote ${files.length} drills. Run them with: tidemark drill ${join(folder, "*.yaml")}`);
}

/** A line on standard error as each drill ends, and one now and then while none does. */
function progressPrinter(): { onProgress: GradeOptions["onProgress"]; stop(): void } {
  const [startedAt, running, done] = [performance.now(), new Set<string>(), new Set<string>()];
  const say = (text: string): void => {
    console.error(`${seconds(performance.now() - startedAt).padStart(8)}  ${text}`);
    reminder.refresh();
  };
  const reminder = setInterval(() => say(`running ${[...running].join(", ")}`), REMINDER_MS);
  return {
    onProgress({ drill, total, report }) {
      if (report === undefined) {
        running.add(drill);
        if (done.size === 0 || done.delete(drill)) say(`running ${drill}${done.size > 0 ? " again, alone" : ""}`);
        return;
      }
      running.delete(drill);
      say(`[${done.add(drill).size}/${total}] ${drill}: ${outcomeOf(report)}`);
    },
    stop: () => clearInterval(reminder),
  };
}

export async function runGradeCommand(argv: GradeArguments): Promise<void> {
  const [service, expected] = [readService(argv), readGuarantee(argv.expect)];
  const jobs = checkWholeNumber("jobs", argv.jobs, [1, 16]);
  const given = await readClusterSettings(argv, serverConfigs);
  const configured = (drill: Drill): Drill => resolveSettings(drill, given, "grade").drill;
  printNotes([...given.notes, ...resolveSettings(faultlessDrill(service), given, "grade").notes]);
  const drillsOf = (graded: Service): Drill[] =>
    [faultlessDrill(graded), ...faultDrills(graded, USUAL_HABITS)].map((drill) =>
      expecting(configured(drill), expected),
    );
  if (argv.out !== undefined) return writeDrills(argv.out, drillsOf, service);
  if (argv.print) return void process.stdout.write(drillsOf(service).map(formatDrill).join("---\n"));
  const writeReport = argv.report === undefined ? undefined : pageWriter(argv.report, [argv.config]);
  const writeJunit = argv.junit === undefined ? undefined : junitWriter(argv.junit, [argv.config]);

  const stories = new Map<string, Story>();
  const progress = progressPrinter();
  const result = await withClusters({ simulate: false }, (startCluster) => {
    const run: GradeOptions["run"] = async (drill) => {
      const how = { launch: shellApps(), records: writeReport !== undefined, simulate: false };
      const { report, story } = await runAndRecord(startCluster, configured(drill), how);
      if (story) stories.set(drill.name, story);
      return report;
    };
    return grade(service, { expected, jobs, run, onProgress: progress.onProgress });
  }).finally(() => progress.stop());

  const name = serviceName(service);
  console.log(argv.json ? JSON.stringify(result) : `\n${formatGrade(name, result)}`);
  if (argv.json && result.problem) {
    const untried = result.drills.filter(({ tried }) => !tried);
    console.error(
      [result.problem, ...untried.flatMap((one) => [...one.problems, ...formatLastOutputs(one)])].join("\n"),
    );
  }
  writeJunit?.(`tidemark grade ${name}`, result.drills, result.problem);
  const rows = result.drills.map((one) => ({
    outcome: outcomeOf(one),
    passed: one.passed,
    story: stories.get(one.drill)!,
  }));
  const title = `${name}: ${result.guarantee ?? "no grade"}`;
  writeReport?.({ kind: "suite", suite: { title, about: describeGrade(name, result), rows } });
  if (!result.passed) process.exitCode = 1;
}
