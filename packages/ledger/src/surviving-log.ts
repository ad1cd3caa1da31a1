import { TransactionReader, type MarkerInLog, type TransactionInLog } from "@tidemark/cluster";
import type { Lineage } from "./partition-history.ts";
import type { AuditedBatch } from "./replica-history.ts";
import { holds } from "./spans.ts";

/** The log of a partition's leader at one moment, which decides what has survived. */
export interface SurvivingLog extends Lineage {
  readonly broker: number;
  readonly logStartOffset: number;
  readonly held: readonly AuditedBatch[];
  /** Writes that were answered later are left to a later audit. */
  readonly answeredBy: number;
}

/**
 * What became of one stored copy of a record. "cut-off": it is in another history than the surviving one.
 * "cleaned-too-early": compaction removed it for a newer record that has not survived. "aborted" and "open": its
 * transaction is so, in this partition. "topic-deleted": it was present until then.
 */
export type CopyFate =
  "present" | "expired" | "topic-deleted" | "compacted" | "open" | "aborted" | "cut-off" | "cleaned-too-early";

export interface RecordCopy {
  readonly token: number;
  readonly offset: number;
  readonly leaderEpoch: number;
  readonly fate: CopyFate;
  /** For a copy in a topic that has since been deleted: which of inState, from 0. */
  readonly life?: number;
  /** These two are for a copy in a transaction. */
  readonly producerId?: number | undefined;
  readonly marker?: MarkerInLog | undefined;
}

/** The last record of each key in `batches`, from offset `start` on. */
function lastOfKeys(
  batches: readonly AuditedBatch[],
  start = 0,
): Map<string, { offset: number; isTombstone: boolean }> {
  const last = new Map<string, { offset: number; isTombstone: boolean }>();
  for (const { from, keys } of batches) {
    for (const [index, keyed] of keys.entries()) {
      if (keyed && from + index >= start) last.set(keyed.key, { offset: from + index, ...keyed });
    }
  }
  return last;
}

/** The surviving history, with the markers that decide its transactions, and without what they have not committed. */
function historyOf(
  batches: readonly AuditedBatch[],
  { log }: SurvivingLog,
): { transactions: Map<AuditedBatch, TransactionInLog>; committed: AuditedBatch[] } {
  const history = batches.filter(({ epoch, from }) => holds(log, epoch, from));
  const reader = new TransactionReader();
  const transactions = new Map<AuditedBatch, TransactionInLog>();
  for (const batch of history) {
    if (batch.transaction === undefined) continue;
    const { producerId, marker } = batch.transaction;
    if (marker) reader.noteMarker(producerId, { type: marker, offset: batch.from });
    else transactions.set(batch, reader.noteBatch(producerId, batch.from));
  }
  const committed = history.filter((batch) => !batch.transaction || transactions.get(batch)?.marker?.type === "commit");
  return { transactions, committed };
}

/** Every copy in `batches` with its fate, in their order. */
export function* copiesIn(batches: readonly AuditedBatch[], surviving: SurvivingLog): Generator<RecordCopy> {
  const held = new Map(surviving.held.map((batch) => [batch.from, batch]));
  const { transactions, committed } = historyOf(batches, surviving);
  const lastOfKey = lastOfKeys(committed);
  const fateIn = (
    { from, keys, transaction }: AuditedBatch,
    index: number,
    marker: MarkerInLog | undefined,
  ): CopyFate => {
    if (transaction && marker?.type !== "commit") return marker ? "aborted" : "open";
    if (from + index < surviving.logStartOffset) return "expired";
    if (held.get(from)?.tokens[index] !== undefined) return "present";
    const keyed = keys[index];
    const isObsolete = keyed && (keyed.isTombstone || lastOfKey.get(keyed.key)!.offset > from + index);
    return isObsolete ? "compacted" : "cleaned-too-early";
  };
  for (const batch of batches) {
    const { epoch: leaderEpoch, from, tokens, transaction } = batch;
    const [producerId, marker] = [transaction?.producerId, transactions.get(batch)?.marker];
    const survives = holds(surviving.log, leaderEpoch, from);
    for (let index = 0; index < tokens.length; index++) {
      const token = tokens[index];
      if (token === undefined) continue;
      const fate = survives ? fateIn(batch, index, marker) : "cut-off";
      yield { token, offset: from + index, leaderEpoch, fate, producerId, marker };
    }
  }
}

/** Keys whose last record is a tombstone, and for which the leader's log shows a value all the same. */
export function resurrectedKeys(
  batches: readonly AuditedBatch[],
  surviving: SurvivingLog,
): { key: string; offset: number; tombstoneOffset: number }[] {
  const { committed } = historyOf(batches, surviving);
  const [written, starts] = [lastOfKeys(committed), new Set(committed.map(({ from }) => from))];
  const shown = surviving.held.filter(({ from }) => starts.has(from));
  return [...lastOfKeys(shown, surviving.logStartOffset)].flatMap(([key, { offset, isTombstone }]) => {
    const last = written.get(key);
    if (isTombstone || !last?.isTombstone) return [];
    return { key: Buffer.from(key, "latin1").toString(), offset, tombstoneOffset: last.offset };
  });
}
