import { availableParallelism } from "node:os";
import { SingleBar } from "cli-progress";
import { describeHoldsFor, describeStep, formatDrill, type Step } from "@tidemark/drills";
import { allConfigs } from "@tidemark/metadata";
import { explore, parseFaults, type Exploration, type FoundDrill } from "@tidemark/simulator";
import { counted } from "@tidemark/wording";
import { checkWholeNumber, parseRacks } from "../../arguments/values.ts";
import { printNotes, readClusterSettings } from "../../config/read-settings.ts";
import { tryRemedies } from "../../drill-runs/try-remedies.ts";
import { drillWriter } from "../../output/out-file.ts";
import { number, paragraph } from "../../output/text.ts";
import { formatReport } from "../../reports/format-report.ts";
import { TimelinePrinter } from "../../reports/timeline-printer.ts";
import type { ExploreArguments } from "./command.ts";
import { replayThreads } from "./replay-threads.ts";

const UNJUDGED_SHOWN = 5;

const formatSteps = (steps: readonly Step[]): string => steps.map((step) => `  - ${describeStep(step)}`).join("\n");

function printUnjudged({ unjudged, unjudgedSchedules }: Exploration): void {
  for (const { schedule, steps, problems } of unjudgedSchedules.slice(0, UNJUDGED_SHOWN)) {
    const heading = paragraph(`Schedule ${number(schedule)} could not be judged. ${problems.join(" ")}`);
    console.log(`${heading}\n\n${formatSteps(steps)}\n`);
  }
  if (unjudged > UNJUDGED_SHOWN)
    console.log(`${number(unjudged - UNJUDGED_SHOWN)} more could not be judged either. --json lists them.\n`);
}

function printFinding({ harm, drill, report, shrunk }: FoundDrill, schedules: number, out: string | undefined): void {
  const length = shrunk ? `in ${drill.steps.length} steps` : "but there was no time to shorten or confirm its steps";
  console.log(
    `Schedule ${number(schedules)} ${harm === "outage" ? "stops writes" : `ends with a record ${harm}`}, ${length}:\n`,
  );
  console.log(`${formatSteps(drill.steps)}\n`);
  const timeline = new TimelinePrinter(false);
  for (const entry of report.timeline) timeline.add(entry);
  timeline.flush();
  console.log(`\n${formatReport({ ...report, enforced: false }, drill)}\n`);
  console.log(
    out === undefined ? "Add --out FILE to keep this as a drill." : `See it on real processes: tidemark drill ${out}`,
  );
}

function formatNothing(
  { schedules, simulatedMs, racy, unjudged, holdsFor }: Exploration,
  faults: readonly string[],
  { goal, maxDown, racks }: ExploreArguments,
): string {
  if (schedules === 0)
    return "The time ran out before one schedule had ended, so nothing is known. Give more --seconds.";
  const tried = `${number(schedules)} schedules (${number(Math.round(simulatedMs / 60_000))} simulated minutes)`;
  const [harmed, harmless] =
    goal === "outage"
      ? ["stopped writes", "Writes never stopped"]
      : ["lost or doubled a record", "No record was lost or doubled"];
  const limit = maxDown === undefined ? "" : `, on at most ${counted(maxDown, racks ? "rack" : "broker")} at once`;
  const verdict =
    racy > 0
      ? `${number(racy)} of ${tried} ${harmed}, but only with the right timing, so there is no drill.`
      : unjudged > 0
        ? `${number(unjudged)} of ${tried} could not be judged. The others did no such harm.`
        : `${harmless} in ${tried}. That is no proof.`;
  return paragraph(
    `${verdict} ${describeHoldsFor(holdsFor)} No consumer group or transaction took part. The faults were ${faults.join(", ")}${limit}. Try more --seconds, another --seed or other --faults.`,
  );
}

export async function run(argv: ExploreArguments): Promise<void> {
  const { file, set, notes } = await readClusterSettings(argv, allConfigs);
  const faults = parseFaults(argv.faults.split(","));
  const seed = checkWholeNumber("seed", argv.seed, [0, 2 ** 31 - 1]);
  const seconds = checkWholeNumber("seconds", argv.seconds, [1, 86_400]);
  const jobs = argv.jobs === undefined ? availableParallelism() : checkWholeNumber("jobs", argv.jobs, [1, 256]);
  const { goal, maxDown } = argv;
  const racks = parseRacks(argv.racks);
  if (maxDown !== undefined) checkWholeNumber("max-down", maxDown, [1, 20]);
  const writeDrill = argv.out === undefined ? undefined : drillWriter(argv.out, argv.force, [argv.config]);

  const format = "{doing} {bar} {value}/{total} s, {schedules} schedules";
  const bar = new SingleBar({ format, clearOnComplete: true, noTTYOutput: true, notTTYSchedule: 5000, barsize: 20 });
  const runner = replayThreads(jobs, seconds);
  const exploration = await explore({
    settings: set,
    file,
    onNotes(more) {
      printNotes([...notes, ...more]);
      bar.start(seconds, 0, { doing: "Searching", schedules: 0 });
    },
    goal,
    racks,
    maxDown,
    faults,
    seed,
    runner,
    isTimeUp: () => process.uptime() >= seconds,
    onProgress: ({ schedules, shrinking }) =>
      bar.update(Math.floor(process.uptime()), { schedules, doing: shrinking ? "Shrinking" : "Searching" }),
  }).finally(() => {
    bar.stop();
    return runner.close();
  });

  const { finding: bare, ...tally } = exploration;
  const finding = bare && argv.remedies ? { ...bare, report: await tryRemedies(bare.drill, bare.report, seed) } : bare;
  if (finding) writeDrill?.(formatDrill(finding.drill));
  const found = finding !== undefined || tally.racy > 0;
  if (!argv.json) printUnjudged(exploration);
  if (argv.json) console.log(JSON.stringify({ found, seed, goal, maxDown, faults, ...tally, ...finding }));
  else if (finding) printFinding(finding, tally.schedules, argv.out);
  else console.log(formatNothing(exploration, faults, argv));
  if (found || tally.schedules === 0 || tally.unjudged > 0) process.exitCode = 1;
}
