// Turns the report into text. Topics with the same figures and risks are described together, so that the text does not
// grow with the number of topics.
import { describeDurability } from "@tidemark/drills";
import { partitionName } from "@tidemark/protocol";
import { groupBy } from "@tidemark/runtime";
import { counted } from "@tidemark/wording";
import type { TopicAudit } from "./topic-audit.ts";
import type { CheckReport } from "./check-cluster.ts";
import type { IfStopped } from "./if-stopped.ts";
import { firstFew, partitionNumbers, type Survival } from "./risk.ts";

const NAMES_SHOWN = 5;
const PARTITIONS_SHOWN = 3;

const somePartitions = (partitions: readonly string[]): string =>
  `${counted(partitions.length, "partition")} (${firstFew(partitions, PARTITIONS_SHOWN)})`;

const partitionsOfAll = (
  group: readonly TopicAudit[],
  pick: (audit: TopicAudit) => readonly number[] | undefined,
): string[] =>
  group.flatMap((audit) => (pick(audit) ?? []).map((partition) => partitionName({ topic: audit.topic, partition })));

function settingsOf(audit: TopicAudit): string {
  const { replicaLagTimeMaxMs: lagMs, minInsyncReplicasOfBrokers: minIsrs } = audit;
  const differ = minIsrs ? `, brokers that differ on min ISR (${minIsrs.join(", ")})` : "";
  return `${describeDurability(audit)}, lag time ${lagMs === null ? "unknown" : `${lagMs} ms`}${differ}`;
}

function survivalOf({ survives, survivesRacks }: TopicAudit): string[] {
  const tell = ({ writes, writesNow, data }: Survival, unit: string): string =>
    `writes survive ${counted(writes, `${unit} failure`)}${writesNow < writes ? ` (${writesNow} now)` : ""}, and acknowledged data survives ${data}.`;
  return [
    `  With acks=all, ${tell(survives, "broker")}`,
    ...(survivesRacks ? [`  By rack, ${tell(survivesRacks, "rack")}`] : []),
  ];
}

function renderGroup(group: readonly TopicAudit[]): string {
  const [first] = group as [TopicAudit];
  const isAlone = group.length === 1;
  const names = group.map(({ topic }) => topic);
  const partitions = counted(
    group.reduce((sum, audit) => sum + audit.partitions, 0),
    "partition",
  );
  const moving = partitionsOfAll(group, (audit) => audit.reassigning);
  const moves =
    moving.length === 0 ? "" : `, moving ${isAlone ? partitionNumbers(first.reassigning) : somePartitions(moving)}`;
  const risks = first.risks.map(({ text, summary, drill }, index) => {
    const where = partitionsOfAll(group, (audit) => audit.risks[index]!.partitions);
    const told = isAlone || where.length === 0 ? text : `${summary} In ${somePartitions(where)}.`;
    return `  RISK  ${told}\n        See it happen: tidemark drill ${drill}`;
  });
  return [
    `${isAlone ? first.topic : counted(group.length, "topic")}: ${partitions}, ${settingsOf(first)}${moves}`,
    ...(isAlone ? [] : [`  ${firstFew(names, NAMES_SHOWN)}`]),
    ...survivalOf(first),
    ...risks,
  ].join("\n");
}

function describeEffect({ offline, uncleanElection, underMinIsr, unknown }: IfStopped): string {
  const effects = [
    [uncleanElection, "can lose acknowledged records in"],
    [offline, "takes offline"],
    [underMinIsr, "stops acks=all writes to"],
    [unknown, "has an unknown effect on"],
  ] as const;
  const told = effects
    .filter(([partitions]) => partitions.length > 0)
    .map(([partitions, verb]) => `${verb} ${somePartitions(partitions)}`);
  return told.join("; ") || "stops no reads or writes";
}

/** One line for each effect, such as "broker 1, 2 or 3: stops no reads or writes". */
function linesByEffect(noun: string, stops: readonly { name: string | number; effect: string }[]): string[] {
  return [...groupBy(stops, ({ effect }) => effect)].map(([effect, same]) => {
    const names = same.map(({ name }) => name).join(", ");
    return `  ${noun} ${names.replace(/, (?=[^,]*$)/, " or ")}: ${effect}`;
  });
}

function renderStops({ brokers, racks, topics, unchecked }: CheckReport): string[] {
  if (topics.length + unchecked.length === 0) return [];
  const ofBrokers = brokers.map(({ id, up, ifStopped }) => ({
    name: id,
    effect: up ? describeEffect(ifStopped) : "is down already",
  }));
  const ofRacks = racks.map(({ rack, ifStopped }) => ({ name: rack, effect: describeEffect(ifStopped) }));
  const lines = [
    "Stopping one of these now:",
    ...linesByEffect("broker", ofBrokers),
    ...linesByEffect("rack", ofRacks),
  ];
  if (racks.length === 0) lines.push("No broker has a broker.rack, so nothing is known about racks.");
  return [lines.join("\n")];
}

export function renderCheck(report: CheckReport): string {
  const { topics, unchecked, partialView } = report;
  const description = (audit: TopicAudit): string =>
    [settingsOf(audit), ...survivalOf(audit), ...audit.risks.map(({ summary }) => summary)].join();
  // The risks come last, where a terminal leaves them in view.
  const groups = [...groupBy(topics, description).values()].sort((a, b) => a[0]!.risks.length - b[0]!.risks.length);
  const unknown = [...groupBy(unchecked, ({ why }) => why)].map(
    ([why, same]) => `UNCHECKED  ${firstFew(same.map(({ topic }) => topic))}\n           ${why}`,
  );
  const atRisk = topics.filter(({ risks }) => risks.length > 0).length;
  const verdict = [
    `Checked ${counted(topics.length, "topic")}: ${atRisk === 0 ? "none" : atRisk} at risk.`,
    ...(unchecked.length > 0
      ? [`${counted(unchecked.length, "topic")} could not be checked, so the check fails.`]
      : []),
    ...(partialView
      ? [
          "Kafka hides the topics that this user may not describe, so the check fails. Grant Describe on all topics, or name one with --topic.",
        ]
      : []),
  ];
  return [...groups.map(renderGroup), ...unknown, ...renderStops(report), ...report.caveats, verdict.join(" ")].join(
    "\n\n",
  );
}
