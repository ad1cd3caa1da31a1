import { drillJsonSchema } from "@tidemark/lab/drill/schema";
import { checkDrill, drillConfigs, formatDrill, runDrill, withSettings } from "@tidemark/lab/drills";
import { filmDrills, ranOn } from "@tidemark/lab/live/film";
import { builtInDrills, loadDrill, readDrillFile } from "@tidemark/lab/node/drill-files";
import { shellProgram } from "@tidemark/lab/node/shell-program";
import { pickSettings, producerConfigs, type Settings } from "@tidemark/protocol";
import { BadInputError } from "@tidemark/runtime";
import type { DrillArguments } from "../commands/drill.ts";
import { parseSettings } from "../options.ts";
import { withClusters } from "./clusters.ts";
import { formatReport, setFlags } from "./format-report.ts";
import { reportWriter } from "./report-file.ts";
import { columns, paragraph } from "../text.ts";
import { TimelinePrinter } from "./timeline-printer.ts";

function listDrills(json: boolean): void {
  const drills = builtInDrills().map(({ name, about = "" }) => ({ name, about }));
  if (json) return console.log(JSON.stringify({ drills }));
  console.log(columns(drills.map(({ name, about }) => [name, about])));
  console.log(
    '\nRun one with "tidemark drill NAME". "tidemark drill NAME --print > mine.yaml" makes a copy to change.',
  );
}

function checkExec({ exec, simulate }: DrillArguments, overrides: Settings): void {
  if (exec === undefined) return;
  if (simulate) throw new BadInputError("Your command cannot reach a simulated cluster. Leave out --simulate.");
  const [name] = Object.keys(pickSettings(producerConfigs, overrides));
  if (name) throw new BadInputError(`With --exec the producer is your command's, so set ${name} there.`);
}

export async function runDrillCommand(argv: DrillArguments): Promise<void> {
  if (argv.schema) return console.log(JSON.stringify(drillJsonSchema(), null, 2));
  if (argv.drill === undefined) {
    if (!(argv.set ?? argv.exec ?? argv.report ?? (argv.print || argv.simulate))) return listDrills(argv.json);
    throw new BadInputError('Name a drill or a file. "tidemark drill" alone lists the drills.');
  }
  const drill = loadDrill(argv.drill);
  const overrides = parseSettings(drillConfigs, argv.set);
  const changed = checkDrill(withSettings(drill, overrides));
  if (argv.print) return void process.stdout.write(argv.set ? formatDrill(changed) : readDrillFile(argv.drill).text);
  checkExec(argv, overrides);
  const writeReport = argv.report === undefined ? undefined : reportWriter(argv.report);

  const program = argv.exec === undefined ? undefined : shellProgram(argv.exec);
  const timeline = new TimelinePrinter(!argv.simulate);
  const onTimeline = argv.json ? undefined : timeline.add;
  const { report, story } = await withClusters(argv, async (startCluster) => {
    const title = [drill.name, setFlags(overrides), argv.simulate && `(simulated, seed ${argv.seed ?? 1})`]
      .filter(Boolean)
      .join(" ");
    if (!argv.json) console.log(`${paragraph(drill.about ? `${title}: ${drill.about}` : title)}\n`);
    const options = { overrides, program, onTimeline };
    if (!writeReport) return { report: await runDrill(startCluster, drill, options), story: undefined };
    return (await filmDrills(startCluster, [drill], { ...options, ranOn: ranOn(argv.simulate, argv.seed) }))[0]!;
  });
  timeline.flush();
  console.log(argv.json ? JSON.stringify(report) : `\n${formatReport(report, drill)}`);
  if (argv.json) for (const problem of report.problems) console.error(problem);
  if (story) writeReport?.({ kind: "story", story });
  if (!report.passed) process.exitCode = 1;
}
