import { partitionName } from "@tidemark/protocol";
import { groupBy } from "@tidemark/runtime";
import { auditDurability, isWorthTelling, worstOf, type TopicAudit } from "./topic-audit.ts";
import { ifStopped, type IfStopped, type LivePartition } from "./if-stopped.ts";
import type { RackOf } from "./rack-audit.ts";
import type { ClusterFacts } from "./read-cluster.ts";

export interface CheckReport {
  /** True if no topic is at risk, and none is unchecked or hidden. */
  readonly passed: boolean;
  readonly topics: TopicAudit[];
  readonly unchecked: { readonly topic: string; readonly why: string }[];
  /** True if Kafka may hide some topics from this user. */
  readonly partialView: boolean;
  /** Notes on what no client can see, which even a pass does not cover. */
  readonly caveats: string[];
  readonly brokers: {
    readonly id: number;
    readonly rack: string | null;
    readonly up: boolean;
    readonly ifStopped: IfStopped;
  }[];
  readonly racks: { readonly rack: string; readonly brokers: number[]; readonly ifStopped: IfStopped }[];
}

const CONTROLLERS_DEFAULT =
  "Unclean election is off by the brokers' default. A dedicated controller goes by its own default, which cannot be " +
  "seen from here. Look in its file, or set unclean.leader.election.enable=false on each topic.";

export const racksIn = ({ brokers }: ClusterFacts): RackOf =>
  new Map(brokers.map(({ id, rack }) => [id, rack ?? null]));

/**
 * Audits every topic, and works out what stopping each broker or rack would do. Pass `named` if the user asked for the
 * topics by name. An internal topic is then listed even if it has no risk.
 */
export function checkCluster(facts: ClusterFacts, named = false): CheckReport {
  const rackOf = racksIn(facts);
  const moves = groupBy(facts.moves, ({ topic }) => topic);
  const topics: TopicAudit[] = [];
  const unchecked: CheckReport["unchecked"] = [];
  const held = new Map(facts.brokers.map(({ id }) => [id, [] as LivePartition[]]));
  let inheritsUnclean = false;
  for (const topic of facts.topics) {
    const audits =
      "configs" in topic && topic.configs.map((one) => auditDurability(topic, one, moves.get(topic.name), rackOf));
    const audit = audits ? worstOf(audits) : undefined;
    inheritsUnclean ||= "configs" in topic && topic.inheritsUnclean && !audit!.unclean && (named || !topic.internal);
    if ("why" in topic) unchecked.push({ topic: topic.name, why: topic.why });
    if (audit && (named || !topic.internal || isWorthTelling(audit))) topics.push(audit);
    const rules = audit && {
      minIsr: audit.minInsyncReplicasOfBrokers?.at(-1) ?? audit.minInsyncReplicas,
      unclean: audit.unclean,
    };
    for (const state of topic.partitions) {
      const live = { name: partitionName({ topic: topic.name, partition: state.partition }), state, rules };
      for (const id of state.isr) held.get(id)?.push(live);
    }
  }

  const up = new Set(facts.brokers.filter((broker) => broker.up).map(({ id }) => id));
  const without = (ids: readonly number[]): IfStopped =>
    ifStopped(ids, new Set(ids.flatMap((id) => held.get(id)!)), up);
  const racks = [...groupBy(rackOf.keys(), (id) => rackOf.get(id))].flatMap(([rack, brokers]) =>
    rack ? [{ rack, brokers, ifStopped: without(brokers) }] : [],
  );
  return {
    passed: !facts.partialView && unchecked.length === 0 && topics.every(({ risks }) => risks.length === 0),
    topics,
    unchecked,
    partialView: facts.partialView,
    caveats: inheritsUnclean ? [CONTROLLERS_DEFAULT] : [],
    brokers: facts.brokers.map(({ id, rack = null }) => ({ id, rack, up: up.has(id), ifStopped: without([id]) })),
    racks,
  };
}
