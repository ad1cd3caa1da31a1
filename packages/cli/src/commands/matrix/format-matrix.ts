import { MATRIX_SETTINGS, type MatrixCell, type MatrixReport } from "@tidemark/drills";
import { seconds } from "@tidemark/wording";
import { columns, paragraph } from "../../output/text.ts";

const LEGEND =
  "Each cell: acknowledged records lost / writes refused / the longest time in which no write succeeded. " +
  "With acks=0 the producer cannot tell that time.";

function rows({ scenarios, cells }: MatrixReport, markLoss: (text: string) => string): string[][] {
  const show = ({ ledger: { lost, refused, unavailableMs } }: MatrixCell): string =>
    `${lost > 0 ? markLoss(`${lost} lost`) : 0} / ${refused} / ${unavailableMs === null ? "-" : seconds(unavailableMs)}`;
  return [
    ["acks", "min ISR", "unclean", ...scenarios.map(({ name }) => name)],
    ...MATRIX_SETTINGS.map(({ acks, minInsyncReplicas, unclean }) => [
      acks,
      String(minInsyncReplicas),
      unclean ? "on" : "off",
      ...cells
        .filter(
          (cell) => cell.acks === acks && cell.minInsyncReplicas === minInsyncReplicas && cell.unclean === unclean,
        )
        .map(show),
    ]),
  ];
}

export function formatMatrix(report: MatrixReport): string {
  const table = columns(rows(report, (text) => text.toUpperCase()));
  const scenarios = report.scenarios.map(({ name, about }) => `${name}\n${paragraph(about, "  ")}`).join("\n");
  return [table, paragraph(LEGEND), scenarios, `Replication factor 3. Rules: ${report.rules}.`].join("\n\n");
}

export function formatMatrixAsMarkdown(report: MatrixReport): string {
  const [head, ...body] = rows(report, (text) => `**${text}**`);
  const table = [head!, head!.map(() => "---"), ...body].map((row) => `| ${row.join(" | ")} |`).join("\n");
  const scenarios = report.scenarios.map(({ name, about }) => `- \`${name}\`: ${about}`).join("\n");
  return [table, LEGEND, scenarios, `Replication factor 3. Rules: ${report.rules}.`].join("\n\n");
}
