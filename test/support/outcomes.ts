// What the matrix must show, wherever it runs. It follows from Kafka's rules, and not from any run.
import { expect } from "vitest";
import type { MatrixCell } from "@tidemark/drills";

function expectedOf({ scenario, acks, minInsyncReplicas, unclean }: MatrixCell) {
  const guarded = acks === "all" && minInsyncReplicas === 2;
  if (scenario === "follower-dies") return { lost: 0, refused: 0 };
  if (scenario === "leader-dies") return { lost: acks === "all" ? 0 : 3, refused: 0 };
  if (scenario === "isr-shrinks-then-leader-dies") return { lost: unclean && !guarded ? 3 : 0 };
  if (scenario === "lone-leader-loses-disk") return { lost: guarded ? 0 : 3 };
  return { lost: unclean ? 3 : 0 };
}

/**
 * One assertion shows every wrong cell. `expect.soft` would too, but it loses track of a test that runs beside others.
 */
export function checkMatrix(cells: MatrixCell[]) {
  const [seen, expected] = [{}, {}];
  for (const cell of cells) {
    const { scenario, acks, minInsyncReplicas, unclean, ledger } = cell;
    const name = `${scenario}, acks=${acks}, min ISR ${minInsyncReplicas}, unclean ${unclean}`;
    seen[name] = { ...ledger, isTimed: ledger.unavailableMs !== null, writesStop: ledger.refused > 0 };
    expected[name] = { ...expectedOf(cell), unknown: 0, duplicated: 0, diverged: 0, isTimed: acks !== "0" };
    if (scenario === "follower-dies" || scenario === "leader-dies") continue;
    expected[name].writesStop = !unclean || (acks === "all" && minInsyncReplicas === 2);
  }
  expect(cells).toHaveLength(60);
  expect(Object.keys(seen)).toHaveLength(60);
  expect(seen).toMatchObject(expected);
}
