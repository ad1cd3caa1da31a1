// The counts of a cluster that still runs, and may be broken.
import type { TopicLedger } from "@tidemark/drills";
import type { AuditResult } from "@tidemark/ledger";
import type { LedgerView } from "../model.ts";
import { leaderOf, type Moment, type PartitionMoment } from "../sampling/moment.ts";
import { explanationsOf } from "./explanations.ts";

/** A sample takes time, and an acks=0 write is acknowledged before it arrives. */
const SETTLING_MS = 1200;
/** Other clients may write far more to a partition. Reading is spread over as many turns as that takes. */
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

/** Brings each of the ledger's partitions that has a leader up to date. The others stay as they were last judged. */
export function followLeaders(ledger: TopicLedger, moment: Moment, isOwn: (one: PartitionMoment) => boolean): void {
  if (!ledger.read(READ_BYTES_PER_TURN)) return;
  for (const partition of moment.partitions.values()) {
    const leader = isOwn(partition) ? leaderOf(partition) : undefined;
    if (leader?.state === "up") ledger.follow(partition.state.partition, leader, moment.time - SETTLING_MS);
  }
}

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
