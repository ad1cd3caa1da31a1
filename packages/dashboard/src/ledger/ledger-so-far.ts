// A drill counts once, after it has healed the cluster. The live view and the sandbox need counts while the cluster
// still runs and may be broken, and this file keeps those up to date.
import type { TopicLedger } from "@tidemark/drills";
import type { AuditResult } from "@tidemark/ledger";
import type { LedgerView } from "../model.ts";
import { leaderOf, type Moment, type PartitionMoment } from "../sampling/moment.ts";
import { explanationsOf } from "./explanations.ts";

/**
 * A write is judged only this long after its answer, because a sample takes time, and an acks=0 write is acknowledged
 * before it arrives.
 */
const SETTLING_MS = 1200;
/** Other clients may write a great deal to a partition, so each update reads only this much and leaves the rest. */
const READ_BYTES_PER_TURN = 4 << 20;
const SUMMED = [
  "sent",
  "acked",
  "refused",
  "unknown",
  "lost",
  "duplicated",
  "reordered",
  "writtenUnacked",
  "expired",
  "unjudged",
] as const;

/**
 * Judges the ledger's records against each partition's leader. A partition whose leader is away keeps its last counts.
 */
export function followLeaders(ledger: TopicLedger, moment: Moment, isOwn: (one: PartitionMoment) => boolean): void {
  if (!ledger.read(READ_BYTES_PER_TURN)) return;
  for (const partition of moment.partitions.values()) {
    const leader = isOwn(partition) ? leaderOf(partition) : undefined;
    if (leader?.state === "up") ledger.follow(partition.state.partition, leader, moment.time - SETTLING_MS);
  }
}

/** Adds up the ledgers of several topics. */
export function addUp(accounts: readonly { topic: string; waiting: number; result: AuditResult }[]): LedgerView {
  const sum = (count: (account: (typeof accounts)[number]) => number): number =>
    accounts.reduce((total, account) => total + count(account), 0);
  const counts = SUMMED.map((name) => [name, sum(({ result }) => result.ledger[name])]);
  return {
    ...(Object.fromEntries(counts) as Record<(typeof SUMMED)[number], number>),
    waiting: sum(({ waiting }) => waiting),
    explanations: accounts.flatMap(({ topic, result }) => explanationsOf(topic, result, "latest")),
  };
}
