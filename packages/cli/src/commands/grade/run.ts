import { join } from "node:path";
import type { Recorded } from "@tidemark/dashboard";
import { checkDrill, formatDrill, resolveSettings, unknownWord, variesByRecord, type Drill } from "@tidemark/drills";
import { appHost } from "@tidemark/drills/node";
import {
  chainOf,
  chosenFailures,
  defaultFailures,
  expecting,
  faultlessDrill,
  grade,
  GUARANTEES,
} from "@tidemark/grade";
import {
  parseFailure,
  serviceName,
  defaultProfile,
  type GradeOptions,
  type Guarantee,
  type Service,
} from "@tidemark/grade";
import { serverConfigs } from "@tidemark/metadata";
import { BadInputError } from "@tidemark/runtime";
import { checkWholeNumber } from "../../arguments/values.ts";
import { printNotes, readClusterSettings } from "../../config/read-settings.ts";
import { withClusters } from "../../drill-runs/clusters.ts";
import { runAndRecord } from "../../drill-runs/run-and-record.ts";
import { junitWriter } from "../../reports/junit.ts";
import { pageWriter } from "../../reports/page-writer.ts";
import type { GradeArguments } from "./command.ts";
import { openFolder, shareable, writeDrills, writeNewDrill } from "./drill-folder.ts";
import { formatGrade, formatProblems } from "./format-grade.ts";
import { suiteOf } from "./grade-page.ts";
import { progressPrinter } from "./grade-progress.ts";

function readGuarantee(given: string): Guarantee {
  const guarantee = GUARANTEES.find((name) => name === given.trim().toLowerCase());
  if (guarantee === undefined) throw new BadInputError(`--expect: ${unknownWord("guarantee", given, GUARANTEES)}`);
  return guarantee;
}

function readService(argv: GradeArguments): Service {
  const { exec: run, reads, prints, ordered, key, reset, inputs, header: headers } = argv;
  const lists = [argv.writes, argv.outputs, argv.calls, argv.depends, argv.deadLetter, argv.ignore, argv.value];
  const [writes, outputs, calls, depends, deadLetter, ignore, values] = lists.map((given) => [...new Set(given)]);
  if (![writes, outputs, calls].some((given) => given!.length > 0) && !prints) {
    throw new BadInputError(
      "Say where the service's work goes: --writes TOPIC, --outputs COMMAND for a database, --calls NAME for an HTTP API, or --prints if its lines on standard output are the work itself and not a log of it.",
    );
  }
  if (outputs!.includes("auto")) throw new BadInputError("--outputs takes a command that prints the stored rows.");
  if (key !== undefined && !variesByRecord(key)) {
    throw new BadInputError("Put {id}, {uuid} or {n} into --key, so that every partition gets records.");
  }
  const work = { writes: writes!, outputs, calls, prints, deadLetter, ignore };
  const service = { run, reads, ...work, depends, reset, ordered, key, values, headers, inputs };
  checkDrill(faultlessDrill(service));
  return service;
}

/** Reads `--seconds`, which makes the grade go on with further combinations of failures. */
function readFurther({ seconds, seed, print }: GradeArguments): GradeOptions["further"] {
  checkWholeNumber("seed", seed, [0, 2 ** 31 - 1]);
  if (seconds === undefined) return undefined;
  if (print) throw new BadInputError("--print runs nothing, so there is no use for --seconds. Leave one out.");
  const ms = 1000 * checkWholeNumber("seconds", seconds, [1, 86_400]);
  const begin = (): (() => boolean) => {
    const endsAt = performance.now() + ms;
    return () => performance.now() >= endsAt;
  };
  return { seed, begin };
}

export async function run(argv: GradeArguments): Promise<void> {
  const [service, expected, further] = [readService(argv), readGuarantee(argv.expect), readFurther(argv)];
  const [wantedJobs, only] = [checkWholeNumber("jobs", argv.jobs, [1, 16]), argv.only?.map(parseFailure)];
  // With --reset, drills run one at a time: one drill's reset would clear the rows that another is about to count.
  const jobs = service.reset === undefined ? wantedJobs : 1;
  const given = await readClusterSettings(argv, serverConfigs);
  const configured = (drill: Drill): Drill => resolveSettings(drill, given, "grade").drill;
  printNotes([...given.notes, ...resolveSettings(faultlessDrill(service), given, "grade").notes]);
  if (!further && (argv.print || argv.out !== undefined)) {
    const profile = defaultProfile(service);
    const failures = only ? chosenFailures(only, service, profile) : defaultFailures(service, profile);
    const planned = [faultlessDrill(service), ...failures.map((failure) => chainOf(service, profile, [failure]).drill)];
    const drills = shareable(planned.map((drill) => expecting(configured(drill), expected)));
    if (argv.out === undefined) return void process.stdout.write(drills.map(formatDrill).join("---\n"));
    writeDrills(argv.out, drills);
    return console.log(`Wrote ${drills.length} drills. Run them with: tidemark drill ${join(argv.out, "*.yaml")}`);
  }
  const folder = argv.out ?? ".";
  if (further) openFolder(folder);
  const writeReport = argv.report === undefined ? undefined : pageWriter(argv.report, [argv.config]);
  const writeJunit = argv.junit === undefined ? undefined : junitWriter(argv.junit, [argv.config]);

  // One drill can try several failures, and each failure gets a report. Those reports share the drill's ledger object,
  // so the ledger is the key to the drill's recording.
  const recordings = new Map<object, Partial<Recorded>>();
  const progress = progressPrinter();
  const { grade: result, shortest } = await withClusters({ simulate: false }, (startCluster) => {
    const runOne: GradeOptions["run"] = async (drill, hooks) => {
      const how = { ...hooks, host: appHost(), records: writeReport !== undefined, simulate: false };
      const recorded = await runAndRecord(startCluster, configured(drill), how);
      if (how.records) recordings.set(recorded.report.ledger, recorded);
      return recorded.report;
    };
    return grade(service, { expected, jobs, only, further, failFast: argv.failFast, run: runOne, ...progress });
  }).finally(() => progress.stop());

  const drillFile = shortest && writeNewDrill(folder, shareable([configured(shortest)])[0]!);
  const afterword =
    drillFile === undefined
      ? []
      : [
          drillFile
            ? `This drill shows the harm again: tidemark drill ${drillFile}`
            : "The harm did not happen again in a drill of its own, so no file was written.",
        ];
  console.log(argv.json ? JSON.stringify({ ...result, drillFile }) : `\n${formatGrade(service, result, afterword)}`);
  if (argv.json && result.problem) {
    console.error([result.problem, ...result.drills.filter(({ tried }) => !tried).map(formatProblems)].join("\n"));
  }
  writeJunit?.(`tidemark grade ${serviceName(service)}`, result.drills, result.problem);
  writeReport?.({
    kind: "suite",
    suite: suiteOf(service, result, (one) => recordings.get(one.ledger)!.part!(one, one.ranIn.steps)),
  });
  if (!result.passed) process.exitCode = 1;
}
