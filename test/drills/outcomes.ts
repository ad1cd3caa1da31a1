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

export function checkMatrix(cells: MatrixCell[]) {
  expect(cells).toHaveLength(60);
  for (const cell of cells) {
    const { scenario, acks, minInsyncReplicas, unclean, ledger } = cell;
    const name = `${scenario}, acks=${acks}, min ISR ${minInsyncReplicas}, unclean ${unclean}`;
    expect.soft(ledger, name).toMatchObject({ ...expectedOf(cell), unknown: 0, duplicated: 0, diverged: 0 });
    expect.soft(ledger.unavailableMs === null, name).toBe(acks === "0");
    if (scenario === "follower-dies" || scenario === "leader-dies") continue;
    const writesStop = !unclean || (acks === "all" && minInsyncReplicas === 2);
    expect.soft(ledger.refused > 0, name).toBe(writesStop);
  }
}
