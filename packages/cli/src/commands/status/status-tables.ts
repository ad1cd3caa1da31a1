import { requestCommand, type NodeStatus, type PartitionSurvey, type StatusReport } from "@tidemark/cluster";
import { partitionName } from "@tidemark/protocol";
import type { Faults, NodeId } from "@tidemark/runtime";
import { nodeName } from "@tidemark/wording";
import { columns } from "../../output/text.ts";

const list = (ids: readonly number[]): string => ids.join(",") || "-";

const table = (head: string[], rows: (string | number)[][]): string => columns([head, ...rows]);

function nodeTable({ controller, brokers, silent }: StatusReport): string {
  const row = (node: NodeId, { state, pid }: NodeStatus, address: string): (string | number)[] => [
    nodeName(node),
    silent.includes(node) ? "no answer" : state,
    pid ?? "-",
    address,
  ];
  return table(
    ["NODE", "STATE", "PID", "ADDRESS"],
    [
      row("controller", controller, controller.url),
      ...brokers.map((one) => row(one.id, one, one.rack ? `${one.address}  in rack ${one.rack}` : one.address)),
    ],
  );
}

function warnings({ leader, health, elr, logs }: PartitionSurvey): string[] {
  const pretenders = logs.filter(({ role, broker }) => role === "leader" && broker !== leader);
  const trouble = {
    offline: ["offline"],
    "leader-away": ["the leader does not answer"],
    unconfirmed: ["the controller knows no leader"],
    "under-min-isr": [`below min ISR ${logs[0]?.minIsr ?? ""}`.trim()],
    "under-replicated": ["under-replicated"],
    healthy: [],
  }[health];
  return [
    ...trouble,
    ...(elr.length > 0 ? [`eligible to lead: ${list(elr)}`] : []),
    ...pretenders.map(({ broker }) => `broker ${broker} still believes it leads`),
  ];
}

function partitionTable(partitions: readonly PartitionSurvey[]): string {
  const offsets = ({ replicas, logs }: PartitionSurvey): string =>
    replicas
      .map((id) => {
        const log = logs.find(({ broker }) => broker === id);
        return `${id}:${log ? `${log.leo}/${log.highWatermark}` : "?"}`;
      })
      .join("  ");
  return table(
    ["PARTITION", "LEADER", "EPOCH", "AR", "ISR", "OSR", "BROKER:LEO/HW", ""],
    partitions.map((one) => [
      partitionName(one),
      one.leader ?? "none",
      one.leaderEpoch,
      list(one.replicas),
      list(one.isr),
      list(one.osr),
      offsets(one),
      warnings(one).join("; "),
    ]),
  );
}

function groupTable(groups: NonNullable<StatusReport["groups"]>): string {
  // A client chooses a group's name, so the name is quoted in case it holds control characters for the terminal.
  const plain = (name: string): string => (/^[\w.-]+$/.test(name) ? name : JSON.stringify(name));
  return table(
    ["GROUP", "PARTITION", "COMMITTED", "LAG", "PROTOCOL"],
    groups.map((one) => [
      plain(one.group),
      partitionName(one),
      one.committedOffset ?? "-",
      one.lag ?? "?",
      one.protocol,
    ]),
  );
}

/** Writes each fault as the command that causes it. */
function faultCommands({ cuts, delays, droppedAcks, slowDisks, fullDisks, requests }: Faults): string[] {
  return [
    ...cuts.map((link) => `cut ${link.join(" ")}`),
    ...delays.map(({ between, ms }) => `delay ${between.join(" ")} ${ms}`),
    ...droppedAcks.map((broker) => `drop-acks ${broker}`),
    ...slowDisks.map(({ broker, ms }) => `slow-disk ${broker} ${ms}`),
    ...fullDisks.map((broker) => `fill-disk ${broker}`),
    ...requests.map(requestCommand),
  ];
}

export function renderStatus(report: StatusReport): string {
  const { partitions, groups, controller, silent } = report;
  const faults = faultCommands(report.faults);
  const controllerAnswers = controller.state === "up" && !silent.includes("controller");
  return [
    nodeTable(report),
    faults.length > 0 && `Faults, until "tidemark heal": ${faults.join(", ")}`,
    !controllerAnswers && "Without the controller, leaders and ISRs are as the running brokers last heard of them.",
    partitions.length > 0 && partitionTable(partitions),
    partitions.length === 0 &&
      controllerAnswers &&
      'No topics yet. Create one with "tidemark topics --create --topic NAME".',
    groups === null
      ? "The groups' lag is unknown, because a coordinator did not answer."
      : groups.length > 0 && groupTable(groups),
    `Live view: ${report.dashboard}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
