import { accessSync, constants, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { describeRules, describeStep, drillConfigs, formatDrill } from "@tidemark/lab/drills";
import { BadInputError } from "@tidemark/runtime";
import { explore, type Exploration, type Finding } from "@tidemark/simulator/explore/explore";
import { parseFaults } from "@tidemark/simulator/explore/schedule";
import { SingleBar } from "cli-progress";
import { checkWholeNumber, parseSettings } from "../options.ts";
import { formatReport } from "./format-report.ts";
import { number, paragraph } from "../text.ts";
import { TimelinePrinter } from "./timeline-printer.ts";

interface ExploreArguments {
  readonly set?: string[];
  readonly faults: string;
  readonly seed: number;
  readonly seconds: number;
  readonly out?: string;
  readonly json: boolean;
}

/** Before the search, so that what it finds is not lost to a typing mistake. */
function checkWritable(path: string): void {
  try {
    const existing = statSync(path, { throwIfNoEntry: false });
    if (existing?.isDirectory()) throw new Error("it is a folder");
    accessSync(existing ? path : dirname(path), constants.W_OK);
  } catch {
    throw new BadInputError(`Cannot write ${path}. Give --out a file in a folder that exists and is yours.`);
  }
}

function printFinding({ harm, drill, report, shrunk }: Finding, schedules: number, out: string | undefined): void {
  const length = shrunk ? `in ${drill.steps.length} steps` : "in steps that there was no time to shorten or confirm";
  console.log(`Schedule ${number(schedules)} ends with a record ${harm}, ${length}:\n`);
  console.log(`${drill.steps.map((step) => `  - ${describeStep(step)}`).join("\n")}\n`);
  const timeline = new TimelinePrinter(false);
  for (const entry of report.timeline) timeline.add(entry);
  timeline.flush();
  console.log(`\n${formatReport({ ...report, enforced: false }, drill)}\n`);
  console.log(
    out === undefined ? "Add --out FILE to keep this as a drill." : `See it on real processes: tidemark drill ${out}`,
  );
}

function formatNothing({ schedules, simulatedMs, racy }: Exploration, faults: readonly string[]): string {
  const tried = `${number(schedules)} schedules (${number(Math.round(simulatedMs / 60_000))} simulated minutes)`;
  const verdict =
    racy > 0
      ? `${number(racy)} of ${tried} lost or doubled a record, but only with the right timing, so there is no drill.`
      : `No record was lost or doubled in ${tried}. That is no proof.`;
  return paragraph(
    `${verdict} The faults were ${faults.join(", ")}. Try more --seconds, another --seed or other --faults.`,
  );
}

export async function runExploreCommand(argv: ExploreArguments): Promise<void> {
  const settings = parseSettings(drillConfigs, argv.set);
  const faults = parseFaults(argv.faults.split(","));
  const seed = checkWholeNumber("seed", argv.seed, [0, 2 ** 31 - 1]);
  const seconds = checkWholeNumber("seconds", argv.seconds, [1, 86_400]);
  if (argv.out !== undefined) checkWritable(argv.out);

  const format = "{doing} {bar} {value}/{total} s, {schedules} schedules";
  const bar = new SingleBar({ format, clearOnComplete: true, noTTYOutput: true, notTTYSchedule: 5000, barsize: 20 });
  bar.start(seconds, 0, { doing: "Searching", schedules: 0 });
  const exploration = await explore({
    settings,
    faults,
    seed,
    isTimeUp: () => process.uptime() >= seconds,
    onProgress: ({ schedules, shrinking }) =>
      bar.update(Math.floor(process.uptime()), { schedules, doing: shrinking ? "Shrinking" : "Searching" }),
  }).finally(() => bar.stop());

  const { finding, ...tally } = exploration;
  if (finding && argv.out !== undefined) writeFileSync(argv.out, formatDrill(finding.drill));
  const found = finding !== undefined || tally.racy > 0;
  if (argv.json)
    console.log(JSON.stringify({ found, rules: describeRules(settings), seed, faults, ...tally, ...finding }));
  else if (finding) printFinding(finding, tally.schedules, argv.out);
  else console.log(formatNothing(exploration, faults));
  if (found) process.exitCode = 1;
}
