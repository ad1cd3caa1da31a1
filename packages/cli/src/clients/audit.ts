import type { PartitionDescription, TopicDescription } from "@tidemark/client";
import { counted } from "./wire.ts";

// The defaults of Kafka's producer and follower.
const DELIVERY_TIMEOUT_MS = 120_000;
const FETCH_WAIT_MS = 500;
const PARTITIONS_SHOWN = 10;

export interface Risk {
  readonly kind: string;
  readonly text: string;
  /** The built-in drill that shows it happening. */
  readonly drill: string;
}

export interface TopicAudit {
  readonly topic: string;
  readonly partitions: number;
  /** Of the partition that has the fewest replicas. */
  readonly replicationFactor: number;
  readonly minInsyncReplicas: number;
  readonly unclean: boolean;
  readonly replicaLagTimeMaxMs: number | null;
  /** Broker failures after which acks=all writes go on, from full health and from now, and acknowledged ones remain. */
  readonly survives: { readonly writes: number; readonly writesNow: number; readonly data: number };
  readonly underReplicated: number[];
  readonly underMinIsr: number[];
  readonly offline: number[];
  readonly risks: Risk[];
}

type Config = Readonly<Record<string, string | null | undefined>>;
type Findings = Omit<TopicAudit, "risks">;
type Rule = [applies: boolean, kind: string, drill: string, text: string];

function listed(partitions: number[]): string {
  const rest = partitions.length > PARTITIONS_SHOWN ? ` and ${partitions.length - PARTITIONS_SHOWN} more` : "";
  return `${partitions.length === 1 ? "partition" : "partitions"} ${partitions.slice(0, PARTITIONS_SHOWN).join(", ")}${rest}`;
}

function settingRules(
  { replicationFactor, minInsyncReplicas, unclean, replicaLagTimeMaxMs }: Findings,
  config: Config,
): Rule[] {
  const replicated = replicationFactor > 1;
  const mend =
    replicationFactor < 3
      ? "Use 3 replicas and min.insync.replicas=2."
      : `Set min.insync.replicas=${replicationFactor - 1}.`;
  const lagMs = replicaLagTimeMaxMs ?? NaN;
  const fetchWaitMs = Number(config["replica.fetch.wait.max.ms"] ?? FETCH_WAIT_MS);
  const policy = config["replica.truncation.policy"] ?? "leader-epoch";
  return [
    [
      !replicated,
      "single-replica",
      "last-replica-standing",
      `With one replica, a lost disk or a power cut loses acknowledged records. ${mend}`,
    ],
    [
      replicated && minInsyncReplicas === 1,
      "min-isr-one",
      "lonely-leader",
      `With min.insync.replicas=1, acks=all can succeed on the leader alone. ${mend}`,
    ],
    [
      replicated && minInsyncReplicas === replicationFactor,
      "no-spare-replica",
      "shrunk-replication",
      `min.insync.replicas equals the replication factor, so one failure stops acks=all writes. ${mend}`,
    ],
    [
      minInsyncReplicas > replicationFactor,
      "min-isr-above-replicas",
      "min-isr",
      `min.insync.replicas is above the replication factor. Under the classic rules that refuses every acks=all write. ${mend}`,
    ],
    [
      replicated && unclean,
      "unclean-election",
      "unclean-election",
      "A replica that lacks acknowledged records can become the leader. Set unclean.leader.election.enable=false.",
    ],
    // The leader looks for laggards every half of the limit, so one can stay for one and a half times it.
    [
      replicated && 1.5 * lagMs >= DELIVERY_TIMEOUT_MS,
      "long-lag-time",
      "lagging-follower",
      `A slow follower can hold up acks=all for ${(1.5 * lagMs) / 1000} s, and producers give up after 120 s by default. Lower replica.lag.time.max.ms.`,
    ],
    [
      replicated && lagMs < 2 * fetchWaitMs,
      "short-lag-time",
      "lagging-follower",
      `replica.lag.time.max.ms is under two fetch waits (${2 * fetchWaitMs} ms), so a brief stall shrinks the ISR. Raise it.`,
    ],
    [
      replicated && policy !== "leader-epoch",
      "old-truncation",
      policy === "leader-leo" ? "unclean-election" : "stale-high-watermark",
      `Under replica.truncation.policy=${policy}, replicas can differ for good. Use leader-epoch.`,
    ],
  ];
}

function stateRules({ offline, underMinIsr, underReplicated }: Findings): Rule[] {
  return [
    [
      offline.length > 0,
      "offline",
      "offline-partition",
      `No leader, so no reads or writes: ${listed(offline)}. Bring back a member of the last ISR.`,
    ],
    [
      underMinIsr.length > 0,
      "under-min-isr",
      "min-isr",
      `Below min.insync.replicas, so acks=all is refused: ${listed(underMinIsr)}.`,
    ],
    [
      underReplicated.length > 0,
      "under-replicated",
      "lagging-follower",
      `A replica is out of the ISR: ${listed(underReplicated)}.`,
    ],
  ];
}

/** Judges a topic by the configs in force for it. The figures hold for producers that use acks=all. */
export function auditTopic({ name, partitions }: TopicDescription, config: Config): TopicAudit {
  const fewest = (count: (one: PartitionDescription) => number): number =>
    partitions.reduce((least, one) => Math.min(least, count(one)), Infinity);
  const where = (test: (one: PartitionDescription) => boolean): number[] =>
    partitions.filter(test).map((one) => one.partition);
  const replicationFactor = fewest((one) => one.replicas.length);
  const minIsr = Number(config["min.insync.replicas"] ?? 1);
  const lagMs = config["replica.lag.time.max.ms"];
  const findings: Findings = {
    topic: name,
    partitions: partitions.length,
    replicationFactor,
    minInsyncReplicas: minIsr,
    unclean: config["unclean.leader.election.enable"]?.toLowerCase() === "true",
    replicaLagTimeMaxMs: lagMs ? Number(lagMs) : null,
    survives: {
      writes: Math.max(0, replicationFactor - minIsr),
      writesNow: Math.max(0, fewest((one) => (one.leader === null ? 0 : one.isr.length)) - minIsr),
      // An acknowledgement promises no more copies than the smallest ISR that may give it.
      // A follower that cuts to its high watermark can drop its copy without any failure of its own.
      data: config["replica.truncation.policy"] === "high-watermark" ? 0 : Math.min(minIsr, replicationFactor) - 1,
    },
    underReplicated: where((one) => one.leader !== null && one.isr.length < one.replicas.length),
    underMinIsr: where((one) => one.leader !== null && one.isr.length < Math.min(minIsr, one.replicas.length)),
    offline: where((one) => one.leader === null),
  };
  const rules = [...stateRules(findings), ...settingRules(findings, config)];
  return {
    ...findings,
    risks: rules.filter(([applies]) => applies).map(([, kind, drill, text]) => ({ kind, text, drill })),
  };
}

export function renderAudit(audit: TopicAudit): string {
  const { survives, risks, replicaLagTimeMaxMs: lagMs } = audit;
  const settings = [
    counted(audit.partitions, "partition"),
    `replication factor ${audit.replicationFactor}`,
    `min ISR ${audit.minInsyncReplicas}`,
    `unclean election ${audit.unclean ? "on" : "off"}`,
    `lag time ${lagMs === null ? "unknown" : `${lagMs} ms`}`,
  ];
  const now = survives.writesNow < survives.writes ? ` (${survives.writesNow} now)` : "";
  return [
    `${audit.topic}: ${settings.join(", ")}`,
    `  With acks=all, writes survive ${counted(survives.writes, "broker failure")}${now}, and acknowledged data survives ${survives.data}.`,
    ...risks.map(({ text, drill }) => `  RISK  ${text}\n        See it happen: tidemark drill ${drill}`),
  ].join("\n");
}
