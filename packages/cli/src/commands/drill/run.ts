import { endingOf, type PageData, type Story, type Suite } from "@tidemark/dashboard";
import { describePassedOver, drillJsonSchema, formatDrill, parseExpectations, resolveSettings } from "@tidemark/drills";
import type { DrillReport, Expectations, GivenSettings, ResolvedDrill } from "@tidemark/drills";
import { appHost, builtInDrills, openDrill, shellProgram, type OpenedDrill } from "@tidemark/drills/node";
import { allConfigs } from "@tidemark/metadata";
import { BadInputError } from "@tidemark/runtime";
import { seconds } from "@tidemark/wording";
import { printNotes, readClusterSettings } from "../../config/read-settings.ts";
import { checkRun } from "../../drill-runs/check-run.ts";
import { withClusters } from "../../drill-runs/clusters.ts";
import { runAndRecord } from "../../drill-runs/run-and-record.ts";
import { tryRemedies } from "../../drill-runs/try-remedies.ts";
import { columns, paragraph } from "../../output/text.ts";
import { formatLastOutputs } from "../../reports/format-apps.ts";
import { formatReport, setFlags, summaryOf, verdictOf } from "../../reports/format-report.ts";
import { junitWriter } from "../../reports/junit.ts";
import { pageWriter } from "../../reports/page-writer.ts";
import { TimelinePrinter } from "../../reports/timeline-printer.ts";
import type { DrillArguments } from "./command.ts";

function listDrills(json: boolean): void {
  const drills = builtInDrills().map(({ name, about = "" }) => ({ name, about }));
  if (json) return console.log(JSON.stringify({ drills }));
  console.log(columns(drills.map(({ name, about }) => [name, about])));
  console.log(
    '\nRun one with "tidemark drill NAME". "tidemark drill NAME --print > mine.yaml" makes a copy to change.',
  );
}

interface PlannedDrill extends OpenedDrill, ResolvedDrill {
  readonly title: string;
  readonly expect: Expectations | undefined;
}

interface FinishedDrill {
  readonly report: DrillReport;
  /** The recording for `--report`, if that was given. */
  readonly story?: Story;
}

function pageOf(title: string, runs: readonly Required<FinishedDrill>[]): PageData {
  if (runs.length === 1) return { kind: "story", story: runs[0]!.story };
  const rows = runs.map(({ report, story }): Suite["rows"][number] => ({
    story,
    outcome: summaryOf(report),
    // A drill can pass by doing the harm that it expects. Its row is then a warning, and not green.
    tone: !report.passed ? "bad" : story.ending!.verdict.tone === "good" ? "good" : "warning",
  }));
  return { kind: "suite", suite: { title, rows } };
}

function plan(argv: DrillArguments, given: GivenSettings, source: string): PlannedDrill {
  const opened = openDrill(source);
  const resolved = resolveSettings(opened.drill, given, opened.origin);
  const { drill } = resolved;
  const expect = argv.expect && parseExpectations(argv.expect, Object.keys(drill.apps ?? {}));
  if (!argv.print) checkRun(drill, argv, given.set, expect);
  const { config, simulate, seed = 1 } = argv;
  const title = [
    drill.name,
    config && `--config ${config}`,
    setFlags(given.set),
    simulate && `(simulated, seed ${seed})`,
  ];
  return { ...opened, ...resolved, title: title.filter(Boolean).join(" "), expect };
}

async function runOne(
  argv: DrillArguments,
  { drill, origin, folder, overrides, title, expect }: PlannedDrill,
): Promise<FinishedDrill> {
  const { simulate, seed } = argv;
  const program = argv.exec === undefined ? undefined : shellProgram(argv.exec);
  const timeline = new TimelinePrinter(!simulate);
  const onTimeline = argv.json ? undefined : timeline.add;
  const { report: counted, story } = await withClusters(argv, (startCluster) => {
    if (!argv.json) console.log(`${paragraph(drill.about ? `${title}: ${drill.about}` : title)}\n`);
    const options = {
      overrides,
      isDemonstration: origin === "built-in",
      expect,
      program,
      onTimeline,
      host: appHost(folder),
    };
    return runAndRecord(startCluster, drill, { ...options, simulate, seed, records: argv.report !== undefined });
  });
  timeline.flush();
  const report = argv.remedies ? await tryRemedies(drill, counted, seed) : counted;
  if (argv.json) for (const line of [...report.problems, ...formatLastOutputs(report)]) console.error(line);
  else console.log(`\n${formatReport(report, drill)}`);
  return { report, story: story && { ...story, ending: endingOf(report) } };
}

export async function run(argv: DrillArguments): Promise<void> {
  if (argv.schema) return console.log(JSON.stringify(drillJsonSchema(), null, 2));
  const sources = argv.drill;
  if (sources.length === 0) {
    const needsDrill = [
      argv.set,
      argv.config,
      argv.exec,
      argv.expect,
      argv.report,
      argv.junit,
      argv.print,
      argv.simulate,
    ];
    if (!needsDrill.some(Boolean)) return listDrills(argv.json);
    throw new BadInputError('Name a drill or a file. "tidemark drill" alone lists the drills.');
  }
  if (argv.print && sources.length > 1) throw new BadInputError("--print takes one drill at a time.");
  const given = await readClusterSettings(argv, allConfigs);
  // Check every drill before any runs, so that a mistake in the last file does not show only after all the others.
  const plans = sources.map((source) => plan(argv, given, source));
  printNotes([given, ...plans].flatMap(({ notes }) => notes));
  if (argv.print)
    return void process.stdout.write((argv.set ?? argv.config) ? formatDrill(plans[0]!.drill) : plans[0]!.text);
  const inputs = [argv.config, ...plans.map(({ file }) => file)];
  const writeReport = argv.report === undefined ? undefined : pageWriter(argv.report, inputs);
  const writeJunit = argv.junit === undefined ? undefined : junitWriter(argv.junit, inputs);

  const runs = [];
  for (const one of plans) {
    runs.push(await runOne(argv, one));
    if (plans.length > 1 && !argv.json) console.log();
  }
  const reports = runs.map(({ report }) => report);
  const failed = reports.filter(({ passed }) => !passed).length;
  const strayed = reports.filter(describePassedOver).length;
  const tally = `${failed || "None"} of ${reports.length} drills failed${strayed > 0 ? `, and in ${strayed} an until was passed over` : ""}`;
  if (argv.json) console.log(JSON.stringify(reports.length > 1 ? reports : reports[0]));
  else if (reports.length > 1) {
    const rows = reports.map((report) => [verdictOf(report), report.drill, seconds(report.tookMs), summaryOf(report)]);
    console.log(`Summary\n${columns(rows, "  ")}\n${tally}.`);
  }
  writeJunit?.("tidemark drill", reports);
  writeReport?.(pageOf(tally, runs as Required<FinishedDrill>[]));
  if (failed > 0) process.exitCode = 1;
}
