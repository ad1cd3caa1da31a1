import { SingleBar } from "cli-progress";
import { ranOn, recordMatrix, type MatrixView } from "@tidemark/dashboard";
import { resolveSettings, runMatrix, SCENARIOS, type MatrixReport } from "@tidemark/drills";
import { serverConfigs } from "@tidemark/metadata";
import { BadInputError } from "@tidemark/runtime";
import { parsePairs } from "../../arguments/values.ts";
import { printNotes, readClusterSettings } from "../../config/read-settings.ts";
import { withClusters } from "../../drill-runs/clusters.ts";
import { pageWriter } from "../../reports/page-writer.ts";
import type { MatrixArguments } from "./command.ts";
import { formatMatrix, formatMatrixAsMarkdown } from "./format-matrix.ts";

/** The matrix varies these configs itself. */
const AXES = ["acks", "min.insync.replicas", "unclean.leader.election.enable"];
/** The matrix's failures are written for a topic of this shape. */
const SHAPE = { "default.replication.factor": "3", "num.partitions": "1" };

export async function run(argv: MatrixArguments): Promise<void> {
  if (argv.json && argv.markdown) throw new BadInputError("Give --json or --markdown, not both.");
  const axis = AXES.find((name) => name in parsePairs(argv.set));
  if (axis) throw new BadInputError(`The matrix itself varies ${axis}. Leave it out.`);
  const given = await readClusterSettings(argv, serverConfigs);
  const [unmet] = Object.entries(SHAPE).find(([name, count]) => (given.set[name] ?? count) !== count) ?? [];
  if (unmet) {
    const other = '"tidemark explore" takes another replication factor';
    throw new BadInputError(
      `The matrix's failures are written for one partition with 3 replicas, and cannot run with ${unmet}=${given.set[unmet]}. Leave it out; ${other}.`,
    );
  }
  const { overrides: cluster, notes } = resolveSettings(SCENARIOS[0]!, given, "matrix");
  printNotes([...given.notes, ...notes]);
  const writeReport = argv.report === undefined ? undefined : pageWriter(argv.report, [argv.config]);

  // Progress goes to standard error: a bar on a terminal, and elsewhere a line now and then.
  const bar = new SingleBar({
    format: "{bar} {percentage}%  {scenario}",
    noTTYOutput: !argv.simulate,
    notTTYSchedule: 10_000,
    clearOnComplete: true,
    linewrap: true,
  });
  const stepScenarios = SCENARIOS.flatMap(({ name, steps }) => steps.map(() => name));
  let done = 0;
  const { report, matrix } = await withClusters<{ report: MatrixReport; matrix?: MatrixView }>(argv, (startCluster) => {
    bar.start(stepScenarios.length, 0, { scenario: stepScenarios[0] });
    const afterStep = (): void => bar.update(++done, { scenario: stepScenarios[done - 1] });
    const running = writeReport
      ? recordMatrix(startCluster, { cluster, afterStep, ranOn: ranOn(argv.simulate, argv.seed) })
      : runMatrix(startCluster, { cluster, afterStep }).then((report) => ({ report }));
    return running.finally(() => bar.stop());
  });
  console.log(
    argv.json ? JSON.stringify(report) : argv.markdown ? formatMatrixAsMarkdown(report) : formatMatrix(report),
  );
  if (matrix) writeReport?.({ kind: "matrix", matrix });
}
