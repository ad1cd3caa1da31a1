// Compares what a producer was told about each transaction with what a read_committed consumer gets of it.
import type { ClusterEvent } from "@tidemark/metadata";
import { partitionName } from "@tidemark/protocol";
import type { IdentifiedCopy } from "../compare-with-logs.ts";
import type { LossCause } from "../loss-causes.ts";
import type { TopicEvidence } from "../evidence.ts";
import { Explainer } from "../explainer.ts";
import type { ExplainedRun } from "../runs.ts";
import { holds } from "../spans.ts";
import { copiesIn } from "../surviving-log.ts";
import type { AuditedWriter } from "../audited-writer.ts";
import { describeTransactionHarm, type TransactionCause, type TransactionHarm } from "./describe-transaction.ts";
import { lostStateOf } from "./lost-state.ts";

export interface ReportedTransaction {
  /** A name for sentences, such as "transaction 2 of producer a". */
  readonly name: string;
  /** What the producer was told. A transaction whose commit was refused, as a zombie's is, counts as aborted. */
  readonly outcome: "open" | "committed" | "aborted" | "unknown";
  readonly records: readonly { readonly topic: string; readonly id: number }[];
}

export interface TransactionRun extends ExplainedRun<TransactionCause> {
  readonly harm: TransactionHarm;
  readonly topic: string;
}

interface TransactionVerdict {
  readonly counts: Readonly<Record<TransactionHarm, number>>;
  readonly runs: readonly TransactionRun[];
}

/** One record of a transaction, and its state in the surviving log. */
interface TransactionRecord {
  readonly topic: TopicTransactions;
  readonly id: number;
  readonly state: "committed" | "aborted" | "open" | "absent";
  /** The record's copies. If one is in the surviving history, it comes first. */
  readonly copies: readonly IdentifiedCopy[];
}

/** Looks up the transactional records of one topic, and finds why one of them was harmed. */
class TopicTransactions {
  private readonly copies = new Map<number, IdentifiedCopy[]>();
  private readonly explainer: Explainer;

  constructor(
    readonly name: string,
    readonly writer: AuditedWriter,
    readonly evidence: TopicEvidence,
    private readonly events: readonly ClusterEvent[],
  ) {
    this.explainer = new Explainer(writer, evidence);
    for (const [partition, { history, surviving }] of evidence.partitions) {
      for (const copy of surviving ? copiesIn(history.batches(), surviving) : []) {
        if (copy.producerId === undefined) continue;
        const [placed, others] = [{ ...copy, partition, id: copy.token }, this.copies.get(copy.token) ?? []];
        this.copies.set(copy.token, copy.fate === "cut-off" ? [...others, placed] : [placed, ...others]);
      }
    }
  }

  /** Returns undefined for a record that has not survived and was never acknowledged, since nobody counts on it. */
  recordOf(id: number): TransactionRecord | undefined {
    const copies = this.copies.get(id) ?? [];
    const { fate = "cut-off" } = copies[0] ?? {};
    if (fate === "cut-off" && this.writer.ledger.outcome(id) !== "acked") return undefined;
    const state = fate === "cut-off" ? "absent" : fate === "aborted" || fate === "open" ? fate : "committed";
    return { topic: this, id, state, copies };
  }

  causeOf({ id, state, copies }: TransactionRecord): TransactionCause {
    if (state === "absent") return { kind: "records-lost", loss: this.explainer.loss({ id, copies }).cause };
    const [copy] = copies as [IdentifiedCopy];
    const loss = this.lostMarkerOf(copy);
    if (loss) return { kind: "marker-lost", loss, marker: copy.marker };
    const lost = lostStateOf(this.events, { ...copy, topic: this.name, answeredAt: this.writer.ledger.answeredAt(id) });
    if (lost) return { kind: "coordinator-lost", ...lost, marker: copy.marker };
    if (copy.marker) return { kind: "contrary-marker", marker: copy.marker };
    return { kind: this.writer.ledger.outcome(id) === "acked" ? "no-marker" : "late-write" };
  }

  /** Finds the first marker that followed this copy on any replica. If that marker has not survived, returns why. */
  private lostMarkerOf({ partition, producerId, offset, leaderEpoch }: IdentifiedCopy): LossCause | undefined {
    const { history, surviving } = this.evidence.partitions.get(partition)!;
    const logs = [...history.versions().values()].flat().filter(({ log }) => holds(log, leaderEpoch, offset));
    const first = history
      .batches()
      .filter(({ transaction, from }) => transaction?.marker && transaction.producerId === producerId && from > offset)
      .filter(({ epoch, from }) => logs.some(({ log }) => holds(log, epoch, from)))
      .sort((a, b) => a.epoch - b.epoch || a.from - b.from)[0];
    if (first === undefined || holds(surviving!.log, first.epoch, first.from)) return undefined;
    const copies = [{ token: -1, offset: first.from, leaderEpoch: first.epoch, fate: "cut-off" as const }];
    return this.explainer.causesIn({ partition }).ofLoss({ copies, acks: "all", ackedAt: Infinity });
  }
}

function runOf(
  harm: TransactionHarm,
  of: ReportedTransaction,
  records: readonly TransactionRecord[],
  cause?: TransactionCause,
): TransactionRun {
  const [first, last] = [records[0]!, records.at(-1)!];
  const { name: topic, writer } = first.topic;
  const { partition, offset } = first.copies[0] ?? writer.ledger.position(first.id);
  const known = cause ?? first.topic.causeOf(first);
  const [value, lastValue] = [writer.valueOf(first.id), last.topic.writer.valueOf(last.id)];
  const why = describeTransactionHarm(harm, of, known);
  return { harm, topic, partition, offset, value, lastValue, count: records.length, cause: known, why };
}

/** The first record, and the records that follow it at consecutive offsets of the same partition. */
function leadingRun(records: readonly TransactionRecord[]): TransactionRecord[] {
  const [{ topic, copies }] = records as [TransactionRecord];
  const isNext = (one: TransactionRecord, index: number): boolean =>
    one.topic === topic &&
    one.copies[0]?.partition === copies[0]?.partition &&
    one.copies[0]?.offset === (copies[0]?.offset ?? NaN) + index;
  const end = records.findIndex((one, index) => index > 0 && !isNext(one, index));
  return records.slice(0, end < 0 ? undefined : end);
}

function* runsIn(records: readonly TransactionRecord[]): Generator<TransactionRecord[]> {
  const placeOf = ({ topic, copies }: TransactionRecord): string => `${topic.name}-${copies[0]?.partition}`;
  let left = records.toSorted((a, b) => placeOf(a).localeCompare(placeOf(b)));
  for (let run; left.length > 0; left = left.slice(run.length)) yield (run = leadingRun(left));
}

/**
 * Finds the transactions that are torn or hanging, and the aborted records that a consumer gets. Pass `isOver` once
 * every coordinator has had the time to end its transactions. A transaction that is still open then hangs.
 */
export function judgeTransactions(
  transactions: readonly ReportedTransaction[],
  evidence: readonly { readonly topic: string; readonly writer: AuditedWriter; readonly evidence: TopicEvidence }[],
  { isOver, events }: { readonly isOver: boolean; readonly events: readonly ClusterEvent[] },
): TransactionVerdict {
  const topics = new Map(
    evidence.map((one) => [one.topic, new TopicTransactions(one.topic, one.writer, one.evidence, events)]),
  );
  const runs: TransactionRun[] = [];
  const hanging = new Set<string>();
  for (const transaction of transactions) {
    const records = transaction.records.flatMap(({ topic, id }) => topics.get(topic)!.recordOf(id) ?? []);
    const inState = (...states: TransactionRecord["state"][]): TransactionRecord[] =>
      records.filter(({ state }) => states.includes(state));
    const [shown, hidden] = [
      inState("committed"),
      isOver ? inState("absent", "aborted", "open") : inState("absent", "aborted"),
    ];
    const isAborted = transaction.outcome === "aborted";
    if (shown.length > 0 && hidden.length > 0) {
      runs.push(runOf("torn", transaction, leadingRun(isAborted ? shown : hidden)));
    }
    if (isAborted) {
      for (const run of runsIn(shown)) runs.push(runOf("abortedRead", transaction, run));
      const handed = records.filter(({ topic, id, state }) => state !== "committed" && topic.evidence.group?.has(id));
      for (const run of runsIn(handed)) runs.push(runOf("abortedRead", transaction, run, { kind: "read-uncommitted" }));
    }
    for (const run of isOver ? runsIn(inState("open")) : []) {
      const place = partitionName({ topic: run[0]!.topic.name, partition: run[0]!.copies[0]!.partition });
      if (!hanging.has(place)) runs.push(runOf("hanging", transaction, run));
      hanging.add(place);
    }
  }
  const of = (harm: TransactionHarm): TransactionRun[] => runs.filter((run) => run.harm === harm);
  const abortedRead = of("abortedRead").reduce((sum, { count }) => sum + count, 0);
  return { counts: { torn: of("torn").length, abortedRead, hanging: hanging.size }, runs };
}
