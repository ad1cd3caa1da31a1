// Writes the drill of `check --out`, which shows a topic's worst risk. A drill is returned only after a replay in the
// simulator has shown what the drill expects.
import { checkDrill, describeRules, type Drill, type Replay } from "@tidemark/drills";
import { ExplainedError } from "@tidemark/runtime";
import { withMove, type ConfigValues, type TopicAudit } from "./topic-audit.ts";
import { racksIn } from "./check-cluster.ts";
import { placementOf, type RealPartition } from "./drill-placement.ts";
import { Scenarios, type RiskScenario } from "./risk-scenarios.ts";
import type { ClusterFacts } from "./read-cluster.ts";

type ExpectedEffect = "lost" | "refused" | "unharmed";
type Candidate = readonly [risk: string, effect: ExpectedEffect, scenarioOf: (scenarios: Scenarios) => RiskScenario];

/**
 * The risks that a drill can show, the worst first. A loss that needs trouble in two racks ranks below an outage that
 * needs it in only one.
 */
const CANDIDATES: readonly Candidate[] = [
  ["single-replica", "lost", (scenarios) => scenarios.destroyed()],
  ["single-rack", "lost", (scenarios) => scenarios.destroyed()],
  ["unclean-election", "lost", (scenarios) => scenarios.uncleanElection()],
  ["min-isr-one", "lost", (scenarios) => scenarios.acknowledgedAlone()],
  ["rack-stops-writes", "refused", (scenarios) => scenarios.outage()],
  ["rack-acks-alone", "lost", (scenarios) => scenarios.acknowledgedAlone()],
  ["min-isr-above-replicas", "refused", (scenarios) => scenarios.outage({ byRack: false })],
  ["no-spare-replica", "refused", (scenarios) => scenarios.outage({ byRack: false })],
  ["offline", "refused", (scenarios) => scenarios.outage({ fromNow: true })],
  ["under-min-isr", "refused", (scenarios) => scenarios.outage({ fromNow: true })],
  ["under-replicated", "refused", (scenarios) => scenarios.outage({ fromNow: true })],
];
const OTHERWISE: Candidate = ["", "unharmed", (scenarios) => scenarios.outage()];

const EFFECTS = {
  lost: { expect: { lost: { min: 1 } }, text: "Acknowledged records are lost." },
  refused: { expect: { refused: { min: 1 }, lost: 0 }, text: "Writes are refused." },
  unharmed: { expect: { refused: 0, lost: 0 }, text: "Writes go on, and nothing is lost." },
};

interface RiskDrill {
  readonly drill: Drill;
  /** The kind of risk that the drill shows, or null if it shows a failure that the topic survives. */
  readonly shows: string | null;
}

function settingsOf(
  audit: TopicAudit,
  config: ConfigValues,
): { topic: Record<string, string | number | boolean>; cluster: Record<string, string> } {
  const policy = config["replica.truncation.policy"] ?? "leader-epoch";
  return {
    topic: {
      "min.insync.replicas": audit.minInsyncReplicas,
      "unclean.leader.election.enable": audit.unclean,
      ...(policy !== "leader-epoch" && { "replica.truncation.policy": policy }),
    },
    cluster: config["eligible.leader.replicas.enable"] === "true" ? { "eligible.leader.replicas.enable": "true" } : {},
  };
}

/** Writes a drill with the topic's placement and settings, and the failure that hurts it most. */
export async function drillForWorstRisk(facts: ClusterFacts, audit: TopicAudit, replay: Replay): Promise<RiskDrill> {
  const topic = facts.topics.find(({ name }) => name === audit.topic)!;
  const settings = settingsOf(audit, "configs" in topic ? topic.configs[0]! : {});
  const partitions = topic.partitions.map((state): RealPartition => {
    const moves = facts.moves.filter((move) => move.topic === topic.name && move.partition === state.partition);
    const { before, after } = withMove(state, moves);
    const replicas = after.length < before.length ? after : before;
    const away = replicas.filter((id) => state.leader === null || !state.isr.includes(id));
    return { partition: state.partition, replicas, away };
  });

  for (const [kind, effect, scenarioOf] of [...CANDIDATES, OTHERWISE]) {
    const risk = audit.risks.find((one) => one.kind === kind);
    if (!risk && effect !== "unharmed") continue;
    const affected = new Set(risk?.partitions);
    const inSync = ({ replicas, away }: RealPartition): number => replicas.length - away.length;
    const [worst] = partitions
      .filter(({ partition }) => affected.size === 0 || affected.has(partition))
      .sort((a, b) => a.replicas.length - b.replicas.length || inSync(a) - inSync(b));
    const placement = placementOf(partitions, worst!, racksIn(facts));
    const { about, steps } = scenarioOf(new Scenarios(placement, audit.minInsyncReplicas));
    const drill: Drill = {
      name: topic.name,
      about: `${topic.name} ${about}. ${EFFECTS[effect].text}`,
      lesson: [risk?.summary ?? [], `The rules are: ${describeRules(settings.cluster)}.`, placement.notes]
        .flat()
        .join(" "),
      brokers: placement.brokers,
      ...(placement.racks && { racks: placement.racks }),
      ...(Object.keys(settings.cluster).length > 0 && { cluster: settings.cluster }),
      // An internal topic gets another name, since the drill's cluster has internal topics of its own.
      topic: {
        name: topic.internal ? `copy-of${topic.name}` : topic.name,
        replicas: placement.replicas,
        config: settings.topic,
      },
      producer: { acks: "all" },
      steps,
      expect: EFFECTS[effect].expect,
    };
    checkDrill(drill);
    const { problems, passedOver, expectations } = await replay(drill, 0);
    if (problems.length + passedOver.length === 0 && expectations.every(({ met }) => met))
      return { drill, shows: risk?.kind ?? null };
  }
  throw new ExplainedError(`No drill for ${topic.name} ended as expected in the simulator, so none is written.`);
}
