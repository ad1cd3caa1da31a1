import { proxy } from "comlink";
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { seconds } from "@tidemark/wording";
import type { MatrixCellView, MatrixView } from "../../story/model.ts";
import { startSimulator } from "../backends/simulator.ts";
import { Problem } from "../controls/controls.tsx";
import { formatNumber } from "../format.ts";
import { Term } from "../glossary/terms.tsx";
import { StoryPlayer } from "./story-player.tsx";

const settingOf = (cell: MatrixCellView): string => `${cell.acks}.${cell.minInsyncReplicas}.${cell.unclean}`;
const idOf = (cell: MatrixCellView): string => `${cell.scenario}.${settingOf(cell)}`;

function Cell({ cell, worst }: { cell: MatrixCellView | undefined; worst: number }): JSX.Element {
  if (!cell?.story.ending) return <td />;
  const { ledger, verdict } = cell.story.ending;
  const { lost, refused, unknown, unavailableMs } = ledger;
  const costs = [
    verdict.tone === "warning" && verdict.text,
    refused > 0 && `${formatNumber(refused)} refused`,
    unknown > 0 && `${formatNumber(unknown)} unknown`,
    unavailableMs && unavailableMs >= 100 && `${seconds(unavailableMs)} unavailable`,
  ].filter(Boolean);
  return (
    <td
      class={
        verdict.tone === "bad" ? "loses" : refused + unknown > 0 || verdict.tone === "warning" ? "refuses" : "keeps"
      }
      style={{ "--heat": lost / worst }}
    >
      <a href={`#matrix/${idOf(cell)}`}>
        <b>
          {lost > 0 ? `✕ ${formatNumber(lost)} lost` : verdict.tone === "bad" ? `✕ ${verdict.text}` : "✓ none lost"}
        </b>
        <span>{costs.join(" · ")}</span>
      </a>
    </td>
  );
}

export function Matrix(props: { matrix: MatrixView; cell: string | undefined; hasFailed?: boolean }): JSX.Element {
  const { matrix, cell, hasFailed } = props;
  const { scenarios, cells, total } = matrix;
  const opened = cells.find((one) => idOf(one) === cell);
  if (opened) return <StoryPlayer key={cell} story={opened.story} aside={<a href="#matrix">← The whole matrix</a>} />;
  const rows = [...new Map(cells.map((one) => [settingOf(one), one]))].sort(([a], [b]) => a.localeCompare(b));
  const worst = Math.max(1, ...cells.map(({ story }) => story.ending?.ledger.lost ?? 0));
  return (
    <main class="page">
      <header class="title">
        <div>
          <h1>Which settings lose acknowledged records?</h1>
          <p>
            Every cell is a run with three replicas. Red loses records; yellow keeps them, at a price such as failed
            writes. Open a cell to see why.
          </p>
        </div>
        <span class="hint" role="status">
          {cells.length < total
            ? `${hasFailed ? "Stopped at" : "Running:"} ${cells.length} of ${total}`
            : `${matrix.ranOn}. Rules: ${cells[0]?.story.ending?.rules}`}
        </span>
      </header>
      <div class="card">
        <table class="matrix">
          <thead>
            <tr>
              <th>
                <Term id="acks" />
              </th>
              <th>
                <Term id="min-isr">min ISR</Term>
              </th>
              <th>
                <Term id="unclean">unclean</Term>
              </th>
              {scenarios.map(({ name, about }) => (
                <th key={name} class="scenario">
                  {name}
                  <small>{about}</small>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map(([setting, { acks, minInsyncReplicas, unclean }], index) => (
              <tr key={setting} class={acks === rows[index - 1]?.[1].acks ? "" : "first"}>
                <th scope="row">{acks}</th>
                <th scope="row">{minInsyncReplicas}</th>
                <th scope="row">{unclean ? "on" : "off"}</th>
                {scenarios.map(({ name }) => (
                  <Cell key={name} cell={cells.find((one) => idOf(one) === `${name}.${setting}`)} worst={worst} />
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </main>
  );
}

/** The finished matrix is kept here, so that it does not run again after a visit to another tab. */
let finished: MatrixView | undefined;

export function MatrixPage({ cell }: { cell: string | undefined }): JSX.Element {
  const [matrix, setMatrix] = useState(finished);
  const [problem, setProblem] = useState<string>();
  useEffect(() => {
    if (finished) return undefined;
    const leaving = new AbortController();
    const cells: MatrixCellView[] = [];
    const take = (part: MatrixView): void => {
      cells.push(...part.cells);
      setMatrix({ ...part, cells });
      if (cells.length === part.total) finished = { ...part, cells };
    };
    startSimulator(leaving.signal)
      .runMatrix(proxy(take))
      .catch((error: Error) => setProblem(error.message));
    return () => leaving.abort();
  }, []);
  return (
    <>
      {problem && <Problem>{problem}</Problem>}
      {matrix && <Matrix matrix={matrix} cell={cell} hasFailed={problem !== undefined} />}
    </>
  );
}
