import { partitionName } from "@tidemark/protocol";
import { auditTopic, isWorthTelling, type TopicAudit } from "./audit.ts";
import { groupBy } from "./group-by.ts";
import { ifStopped, type IfStopped, type LivePartition } from "./if-stopped.ts";
import type { RackOf } from "./rack-audit.ts";
import type { ClusterFacts } from "./read-cluster.ts";

export interface CheckReport {
  /** No topic is at risk, and none is unchecked. */
  readonly passed: boolean;
  readonly topics: TopicAudit[];
  readonly unchecked: { readonly topic: string; readonly why: string }[];
  readonly partialView: boolean;
  readonly brokers: {
    readonly id: number;
    readonly rack: string | null;
    readonly up: boolean;
    readonly ifStopped: IfStopped;
  }[];
  readonly racks: { readonly rack: string; readonly brokers: number[]; readonly ifStopped: IfStopped }[];
}

export const racksIn = ({ brokers }: ClusterFacts): RackOf =>
  new Map(brokers.map(({ id, rack }) => [id, rack ?? null]));

/** With `named`, the topics were asked for by name, and an internal one is listed whatever it shows. */
export function checkCluster(facts: ClusterFacts, named = false): CheckReport {
  const rackOf = racksIn(facts);
  const moves = groupBy(facts.moves, ({ topic }) => topic);
  const topics: TopicAudit[] = [];
  const unchecked: CheckReport["unchecked"] = [];
  const held = new Map(facts.brokers.map(({ id }) => [id, [] as LivePartition[]]));
  for (const topic of facts.topics) {
    const audit = "config" in topic ? auditTopic(topic, topic.config, moves.get(topic.name), rackOf) : undefined;
    if ("why" in topic) unchecked.push({ topic: topic.name, why: topic.why });
    if (audit && (named || !topic.internal || isWorthTelling(audit))) topics.push(audit);
    const rules = audit && { minIsr: audit.minInsyncReplicas, unclean: audit.unclean };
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
    brokers: facts.brokers.map(({ id, rack = null }) => ({ id, rack, up: up.has(id), ifStopped: without([id]) })),
    racks,
  };
}
