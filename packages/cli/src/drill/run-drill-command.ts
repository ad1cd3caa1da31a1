import { endingOf, type Story } from "@tidemark/dashboard";
import { checkDrill, drillJsonSchema, formatDrill, parseDrill, parseExpectations } from "@tidemark/drills";
import { withSettings } from "@tidemark/drills";
import type { Drill, DrillReport, Expectations } from "@tidemark/drills";
import { builtInDrills, openDrill, readDrillFile, shellApps, shellProgram } from "@tidemark/drills/node";
import { seconds, type Settings } from "@tidemark/metadata";
import { BadInputError } from "@tidemark/runtime";
import type { DrillArguments } from "../commands/drill.ts";
import { readDrillOverrides } from "../config/drill-settings.ts";
import { columns, paragraph } from "../text.ts";
import { checkRun } from "./check-run.ts";
import { withClusters } from "./clusters.ts";
import { formatLastOutputs } from "./format-apps.ts";
import { formatReport, setFlags, summaryOf, verdictOf } from "./format-report.ts";
import { junitWriter } from "./junit.ts";
import { reportWriter } from "./report-file.ts";
import { runAndRecord } from "./run-and-record.ts";
import { TimelinePrinter } from "./timeline-printer.ts";
import { tryRemedies } from "./try-remedies.ts";

function listDrills(json: boolean): void {
  const drills = builtInDrills().map(({ name, about = "" }) => ({ name, about }));
  if (json) return console.log(JSON.stringify({ drills }));
  console.log(columns(drills.map(({ name, about }) => [name, about])));
  console.log(
    '\nRun one with "tidemark drill NAME". "tidemark drill NAME --print > mine.yaml" makes a copy to change.',
  );
}

interface Plan {
  readonly drill: Drill;
  readonly folder: string;
  readonly overrides: Settings;
  readonly expect: Expectations | undefined;
}

function plan(argv: DrillArguments, source: string): Plan {
  const { drill, folder } = openDrill(source);
  const overrides = readDrillOverrides(argv, drill);
  checkDrill(withSettings(drill, overrides));
  const expect = argv.expect && parseExpectations(argv.expect, Object.keys(drill.apps ?? {}));
  checkRun(drill, argv, overrides, expect);
  return { drill, folder, overrides, expect };
}

function printDrill(argv: DrillArguments, [source, other]: readonly string[]): void {
  if (other !== undefined) throw new BadInputError("--print takes one drill at a time.");
  const { text, file } = readDrillFile(source!);
  const drill = parseDrill(text, file);
  const changed = checkDrill(withSettings(drill, readDrillOverrides(argv, drill)));
  process.stdout.write((argv.set ?? argv.config) ? formatDrill(changed) : text);
}

async function runOne(
  argv: DrillArguments,
  { drill, folder, overrides, expect }: Plan,
): Promise<{ report: DrillReport; story?: Story }> {
  const { simulate, seed } = argv;
  const program = argv.exec === undefined ? undefined : shellProgram(argv.exec);
  const timeline = new TimelinePrinter(!simulate);
  const onTimeline = argv.json ? undefined : timeline.add;
  const { report: counted, story } = await withClusters(argv, (startCluster) => {
    const title = [drill.name, setFlags(overrides), simulate && `(simulated, seed ${seed ?? 1})`]
      .filter(Boolean)
      .join(" ");
    if (!argv.json) console.log(`${paragraph(drill.about ? `${title}: ${drill.about}` : title)}\n`);
    const options = { overrides, expect, program, onTimeline, launch: shellApps(folder) };
    return runAndRecord(startCluster, drill, { ...options, simulate, seed, records: argv.report !== undefined });
  });
  timeline.flush();
  const report = argv.remedies ? await tryRemedies(drill, counted, seed) : counted;
  if (argv.json) for (const line of [...report.problems, ...formatLastOutputs(report)]) console.error(line);
  else console.log(`\n${formatReport(report, drill)}`);
  return { report, story: story && { ...story, ending: endingOf(report) } };
}

export async function runDrillCommand(argv: DrillArguments): Promise<void> {
  if (argv.schema) return console.log(JSON.stringify(drillJsonSchema(), null, 2));
  const sources = argv.drill;
  if (sources.length === 0) {
    if (!(
      argv.set ??
      argv.config ??
      argv.exec ??
      argv.expect ??
      argv.report ??
      argv.junit ??
      (argv.print || argv.simulate)
    ))
      return listDrills(argv.json);
    throw new BadInputError('Name a drill or a file. "tidemark drill" alone lists the drills.');
  }
  if (argv.print) return printDrill(argv, sources);
  // A mistake in the last file should not cost the time of all the others.
  const plans = sources.map((source) => plan(argv, source));
  const writeReport = argv.report === undefined ? undefined : reportWriter(argv.report);
  const writeJunit = argv.junit === undefined ? undefined : junitWriter(argv.junit);

  const runs = [];
  for (const one of plans) {
    runs.push(await runOne(argv, one));
    if (plans.length > 1 && !argv.json) console.log();
  }
  const reports = runs.map(({ report }) => report);
  const failed = reports.filter(({ passed }) => !passed).length;
  const tally = failed > 0 ? `${failed} of ${reports.length} drills failed` : `None of ${reports.length} drills failed`;
  if (argv.json) console.log(JSON.stringify(reports.length > 1 ? reports : reports[0]));
  else if (reports.length > 1) {
    const rows = reports.map((report) => [verdictOf(report), report.drill, seconds(report.tookMs), summaryOf(report)]);
    console.log(`Summary\n${columns(rows, "  ")}\n${tally}.`);
  }
  writeJunit?.("tidemark drill", reports);
  const rows = runs.map(({ report, story }) => ({ story: story!, outcome: summaryOf(report), passed: report.passed }));
  writeReport?.(
    rows.length > 1
      ? { kind: "suite", suite: { title: tally, about: "", rows } }
      : { kind: "story", story: rows[0]!.story },
  );
  if (failed > 0) process.exitCode = 1;
}
