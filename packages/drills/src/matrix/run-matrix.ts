import type { ClusterFactory } from "@tidemark/cluster";
import type { LedgerCounts } from "@tidemark/ledger";
import type { Acks, Settings } from "@tidemark/metadata";
import { ExplainedError } from "@tidemark/runtime";
import type { Drill } from "../language/schema.ts";
import type { DrillOptions } from "../runner/drill-options.ts";
import { runTogether } from "../runner/run-drill.ts";
import { SCENARIOS, type Scenario } from "./scenarios.ts";

interface MatrixSetting {
  readonly acks: Acks;
  readonly minInsyncReplicas: number;
  readonly unclean: boolean;
}

export interface MatrixCell extends MatrixSetting {
  readonly scenario: string;
  readonly ledger: LedgerCounts;
  /** The cause of the first lost record. */
  readonly why?: string;
}

/** What `tidemark matrix --json` prints. */
export interface MatrixReport {
  readonly rules: string;
  readonly scenarios: readonly Pick<Scenario, "name" | "about">[];
  readonly cells: readonly MatrixCell[];
}

export const MATRIX_SETTINGS: readonly MatrixSetting[] = (["0", "1", "all"] as const).flatMap((acks) =>
  [1, 2].flatMap((minInsyncReplicas) => [false, true].map((unclean) => ({ acks, minInsyncReplicas, unclean }))),
);

export interface MatrixOptions extends Pick<DrillOptions, "signal" | "afterStep"> {
  /** Controller and broker configs, which replace each scenario's own. */
  readonly cluster?: Settings;
  readonly scenarios?: readonly Scenario[];
  /** Runs one scenario's twelve drills. */
  readonly runScenario?: typeof runTogether;
}

/** One cell as a drill of its own. */
export function cellDrill(scenario: Scenario, { acks, minInsyncReplicas, unclean }: MatrixSetting): Drill {
  return {
    ...scenario,
    topic: {
      name: `acks-${acks}.min-isr-${minInsyncReplicas}.${unclean ? "unclean" : "clean"}`,
      replicas: [1, 2, 3],
      config: { "min.insync.replicas": minInsyncReplicas, "unclean.leader.election.enable": unclean },
    },
    // With few retries, a refused write fails before the delivery time-out. That time-out could strike in the middle of
    // an attempt, and leave the write's outcome unknown.
    producer: { acks, retries: 20 },
  };
}

/** Runs each scenario on a cluster of its own, with a topic for each of the twelve settings. */
export async function runMatrix(startCluster: ClusterFactory, options: MatrixOptions = {}): Promise<MatrixReport> {
  const { scenarios = SCENARIOS, cluster, runScenario = runTogether, ...drillOptions } = options;
  const cells: MatrixCell[] = [];
  let rules = "";
  for (const scenario of scenarios) {
    const configured = { ...scenario, cluster: { ...scenario.cluster, ...cluster } };
    const drills = MATRIX_SETTINGS.map((setting) => cellDrill(configured, setting));
    for (const [index, report] of (await runScenario(startCluster, drills, drillOptions)).entries()) {
      if (!report.passed) throw new ExplainedError(`The scenario ${scenario.name} went wrong. ${report.problems[0]}`);
      cells.push({
        scenario: scenario.name,
        ...MATRIX_SETTINGS[index]!,
        ledger: report.ledger,
        why: report.lost[0]?.why,
      });
      rules = report.rules;
    }
  }
  return { rules, scenarios: scenarios.map(({ name, about }) => ({ name, about })), cells };
}
