import type { LogWindow } from "@tidemark/cluster";
import type { LedgerCounts, AuditResult, TransactionRun } from "@tidemark/ledger";
import { counted } from "@tidemark/wording";
import type { TopicVerdict } from "../topics/topic-under-test.ts";

type Lists = Exclude<keyof AuditResult, "ledger">;
type WithTopics = { readonly [Name in Lists]: readonly (AuditResult[Name][number] & { readonly topic: string })[] };

/** The verdict on all of a drill's topics. `ledger` adds their counts up, and has the worst of their times. */
export interface DrillVerdict extends WithTopics {
  readonly ledger: LedgerCounts;
  readonly topics: Readonly<Record<string, LedgerCounts>>;
  readonly transactionRuns: readonly TransactionRun[];
  readonly logs: readonly LogWindow[];
  /** A sentence for each part of the drill that could not be judged. */
  readonly doubts: readonly string[];
}

type Numbers = Readonly<Record<string, number>>;

function add(a: Numbers, b: Numbers): Numbers {
  return { ...a, ...Object.fromEntries(Object.entries(b).map(([name, count]) => [name, count + (a[name] ?? 0)])) };
}

function addLedgers(a: LedgerCounts, b: LedgerCounts): LedgerCounts {
  const countsOf = (ledger: LedgerCounts): Numbers =>
    Object.fromEntries(Object.entries(ledger).filter(([, value]) => typeof value === "number"));
  const waits = [a, b].flatMap(({ unavailableMs }) => unavailableMs ?? []);
  return {
    ...a,
    ...add(countsOf(a), countsOf(b)),
    ...((a.stoppedMs ?? b.stoppedMs) !== undefined && { stoppedMs: Math.max(a.stoppedMs ?? 0, b.stoppedMs ?? 0) }),
    errors: add(a.errors, b.errors),
    unavailableMs: waits.length > 0 ? Math.max(...waits) : null,
    latencyMs: (b.latencyMs?.p99 ?? -1) > (a.latencyMs?.p99 ?? -1) ? b.latencyMs : a.latencyMs,
  };
}

function doubtsOf(topic: string, { unread, ledger }: TopicVerdict): string[] {
  if (unread.length > 0) {
    return [`Partitions ${unread.join(", ")} of ${topic} could not be read, so their records are not judged.`];
  }
  const unjudged = counted(ledger.unjudged, "record");
  return ledger.unjudged > 0 ? [`The replicas' files do not show whether ${unjudged} expired or got lost.`] : [];
}

export function combineVerdicts(verdicts: readonly (readonly [topic: string, TopicVerdict])[]): DrillVerdict {
  const all = <Item>(pick: (verdict: TopicVerdict) => readonly Item[]): (Item & { topic: string })[] =>
    verdicts.flatMap(([topic, verdict]) => pick(verdict).map((item) => ({ ...item, topic })));
  return {
    ledger: verdicts.map(([, { ledger }]) => ledger).reduce(addLedgers),
    topics: Object.fromEntries(verdicts.map(([topic, { ledger }]) => [topic, ledger])),
    lost: all(({ lost }) => lost),
    lostRuns: all(({ lostRuns }) => lostRuns),
    duplicatedRuns: all(({ duplicatedRuns }) => duplicatedRuns),
    reorderedRuns: all(({ reorderedRuns }) => reorderedRuns),
    skippedRuns: all(({ skippedRuns }) => skippedRuns),
    readTwiceRuns: all(({ readTwiceRuns }) => readTwiceRuns),
    resurrectedRuns: all(({ resurrectedRuns }) => resurrectedRuns),
    transactionRuns: [],
    logs: all(({ logs }) => logs),
    doubts: verdicts.flatMap(([topic, verdict]) => doubtsOf(topic, verdict)),
  };
}
