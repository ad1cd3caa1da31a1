// Works out which failures one topic survives, and which risks its settings and its present state carry.
import type { PartitionDescription, Reassignment, TopicDescription } from "@tidemark/client";
import { OFFSETS_TOPIC, TRANSACTION_TOPIC } from "@tidemark/protocol";
import { groupBy } from "@tidemark/runtime";
import { judgeRacks, type RackOf } from "./rack-audit.ts";
import { risksOf, type Risk, type RiskRule, type Survival } from "./risk.ts";

// This is the default `delivery.timeout.ms` of Kafka's producer.
const DELIVERY_TIMEOUT_MS = 120_000;

export interface TopicAudit {
  readonly topic: string;
  readonly partitions: number;
  /**
   * The number of replicas of the partition that has the fewest. A partition that is being moved counts with its
   * replicas before or after the move, whichever are fewer.
   */
  readonly replicationFactor: number;
  /** If the brokers' defaults differ, this is the lowest of them. */
  readonly minInsyncReplicas: number;
  /** Every value of min ISR that the brokers give. It is left out if they agree. */
  readonly minInsyncReplicasOfBrokers?: readonly number[] | undefined;
  readonly unclean: boolean;
  readonly replicaLagTimeMaxMs: number | null;
  /** How many broker failures the topic survives. */
  readonly survives: Survival;
  /** How many failures of whole racks the topic survives. It is null unless the rack of each replica is known. */
  readonly survivesRacks: Survival | null;
  readonly underReplicated: number[];
  readonly underMinIsr: number[];
  readonly offline: number[];
  readonly reassigning: number[];
  readonly risks: Risk[];
}

export type ConfigValues = Readonly<Record<string, string | null | undefined>>;
type TopicFigures = Omit<TopicAudit, "risks">;

function settingRules(
  { topic, replicationFactor, minInsyncReplicas, unclean, replicaLagTimeMaxMs }: TopicFigures,
  config: ConfigValues,
): RiskRule[] {
  const replicated = replicationFactor > 1;
  const advice =
    replicationFactor < 3
      ? "Use 3 replicas and min.insync.replicas=2."
      : `Set min.insync.replicas=${replicationFactor - 1}.`;
  const hangs = topic === TRANSACTION_TOPIC ? " If that copy is lost, a commit can be left hanging." : "";
  // A timer that the cluster does not show is NaN, which no rule finds too long or too short.
  const lagMs = replicaLagTimeMaxMs ?? NaN;
  const fetchWaitMs = Number(config["replica.fetch.wait.max.ms"]);
  const policy = config["replica.truncation.policy"] ?? "leader-epoch";
  return [
    [
      !replicated,
      "single-replica",
      "last-replica-standing",
      `With one replica, a lost disk or a power cut loses acknowledged records. ${advice}`,
    ],
    [
      replicated && minInsyncReplicas === 1,
      "min-isr-one",
      "lonely-leader",
      `With min.insync.replicas=1, acks=all can succeed on the leader alone.${hangs} ${advice}`,
    ],
    [
      replicated && minInsyncReplicas === replicationFactor,
      "no-spare-replica",
      "shrunk-replication",
      `min.insync.replicas equals the replication factor, so one failure stops acks=all writes. ${advice}`,
    ],
    [
      minInsyncReplicas > replicationFactor,
      "min-isr-above-replicas",
      "min-isr",
      `min.insync.replicas is above the replication factor. Under the classic rules that refuses every acks=all write. ${advice}`,
    ],
    [
      replicated && unclean,
      "unclean-election",
      "unclean-election",
      "A replica that lacks acknowledged records can become the leader. Set unclean.leader.election.enable=false.",
    ],
    // A leader checks for lagging followers at intervals of half the lag time, so a slow follower can stay in the ISR
    // for one and a half times the lag time.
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

function stateRules({ offline, underMinIsr, underReplicated }: TopicFigures): RiskRule[] {
  return [
    [
      offline.length > 0,
      "offline",
      "offline-partition",
      "There is no leader, so reads and writes fail. Bring back a member of the last ISR.",
      offline,
    ],
    [
      underMinIsr.length > 0,
      "under-min-isr",
      "min-isr",
      "The ISR is below min.insync.replicas, so acks=all is refused.",
      underMinIsr,
    ],
    [
      underReplicated.length > 0,
      "under-replicated",
      "lagging-follower",
      "A replica is out of the ISR.",
      underReplicated,
    ],
  ];
}

interface MovingPartition extends PartitionDescription {
  readonly before: readonly number[];
  readonly after: readonly number[];
}

/**
 * Adds a partition's replicas before and after its reassignment, during which `replicas` lists the old and the new
 * together. A reassignment that lists other replicas than the partition does is out of date, and is ignored.
 */
export function withMove(state: PartitionDescription, moves: readonly Reassignment[]): MovingPartition {
  const { replicas } = state;
  const isCurrent = (move: Reassignment): boolean =>
    move.replicas.length === replicas.length && move.replicas.every((id) => replicas.includes(id));
  const { adding = [], removing = [] } = moves.find(isCurrent) ?? {};
  const without = (ids: readonly number[]): number[] => replicas.filter((id) => !ids.includes(id));
  return { ...state, before: without(adding), after: without(removing) };
}

/** Audits a topic under one set of configs. The figures hold for producers that use acks=all. */
export function auditDurability(
  topic: TopicDescription,
  config: ConfigValues,
  moves: readonly Reassignment[] = [],
  rackOf: RackOf = new Map(),
): TopicAudit {
  const { name } = topic;
  const byPartition = groupBy(moves, (move) => move.partition);
  const partitions = topic.partitions.map((one) => withMove(one, byPartition.get(one.partition) ?? []));
  const fewest = (count: (one: MovingPartition) => number): number =>
    partitions.reduce((least, one) => Math.min(least, count(one)), Infinity);
  const where = (test: (one: MovingPartition) => boolean): number[] =>
    partitions.filter(test).map((one) => one.partition);
  const replicationFactor = fewest((one) => Math.min(one.before.length, one.after.length));
  const smallestIsr = fewest((one) => (one.leader === null ? 0 : one.isr.length));
  const minIsr = Number(config["min.insync.replicas"]);
  const lagMs = config["replica.lag.time.max.ms"];
  // An acknowledgement promises only as many copies as the smallest ISR that may give it. Under the high-watermark
  // policy it promises one, since a follower may truncate its copy away without any failure of its own.
  const copies = config["replica.truncation.policy"] === "high-watermark" ? 1 : Math.min(minIsr, replicationFactor);
  const racks = judgeRacks(partitions, { replicationFactor, minIsr, copies }, rackOf);
  const figures: TopicFigures = {
    topic: name,
    partitions: partitions.length,
    replicationFactor,
    minInsyncReplicas: minIsr,
    unclean: config["unclean.leader.election.enable"]?.toLowerCase() === "true",
    replicaLagTimeMaxMs: lagMs ? Number(lagMs) : null,
    survives: {
      writes: Math.max(0, replicationFactor - minIsr),
      writesNow: Math.max(0, Math.min(replicationFactor, smallestIsr) - minIsr),
      data: copies - 1,
    },
    survivesRacks: racks.survives,
    underReplicated: where((one) => one.leader !== null && one.before.some((id) => !one.isr.includes(id))),
    underMinIsr: where((one) => one.leader !== null && one.isr.length < Math.min(minIsr, one.replicas.length)),
    offline: where((one) => one.leader === null),
    reassigning: where(({ before, after, replicas }) => Math.min(before.length, after.length) < replicas.length),
  };
  return { ...figures, risks: risksOf([...stateRules(figures), ...settingRules(figures, config), ...racks.rules]) };
}

const worseOf = (a: Survival, b: Survival): Survival => ({
  writes: Math.min(a.writes, b.writes),
  writesNow: Math.min(a.writesNow, b.writesNow),
  data: Math.min(a.data, b.data),
});

/**
 * Joins the audits of one topic under the defaults of each broker that may lead it. The topic has the risks of all of
 * them. Pass the audit with the lowest min ISR first.
 */
export function worstOf(audits: readonly TopicAudit[]): TopicAudit {
  const minIsrs = [...new Set(audits.map(({ minInsyncReplicas }) => minInsyncReplicas))];
  return audits.reduce((all, one) => ({
    ...all,
    minInsyncReplicasOfBrokers: minIsrs.length > 1 ? minIsrs : undefined,
    survives: worseOf(all.survives, one.survives),
    survivesRacks: all.survivesRacks && one.survivesRacks && worseOf(all.survivesRacks, one.survivesRacks),
    underMinIsr: [...new Set([...all.underMinIsr, ...one.underMinIsr])],
    risks: [...all.risks, ...one.risks.filter(({ kind }) => !all.risks.some((risk) => risk.kind === kind))],
  }));
}

/**
 * Whether an internal topic belongs in a report that did not ask for it. Min ISR 1 on __consumer_offsets is left out.
 * Kafka gives that topic min ISR 1 unless the whole cluster has more, and at worst a group reads a few records again.
 */
export const isWorthTelling = ({ topic, risks }: TopicAudit): boolean =>
  risks.some(({ kind }) => kind !== "min-isr-one" || topic !== OFFSETS_TOPIC);
