import { TransactionReader, type MarkerInLog, type TransactionInLog } from "@tidemark/cluster";
import type { Lineage } from "./partition-history.ts";
import type { AuditedBatch } from "./replica-history.ts";
import { holds } from "./spans.ts";

/** The log of a partition's leader at one moment, which decides what has survived. */
export interface SurvivingLog extends Lineage {
  readonly broker: number;
  readonly logStartOffset: number;
  /** The batches that the leader's files hold. */
  readonly held: readonly AuditedBatch[];
  /** Writes that were answered after this time are left to a later audit. */
  readonly answeredBy: number;
}

/**
 * What became of one stored copy of a record.
 *
 * - "present": the leader's log holds the copy.
 * - "expired": retention or DeleteRecords removed the copy.
 * - "topic-deleted": the copy was present until its topic was deleted.
 * - "compacted": compaction removed the copy, as an older value of its key or as a tombstone.
 * - "open" and "aborted": the copy's transaction has no marker in this partition, or an abort marker.
 * - "cut-off": the copy is in another history than the surviving one.
 * - "cleaned-too-early": compaction removed the copy for a newer record of its key, which has not survived.
 */
export type CopyFate =
  "present" | "expired" | "topic-deleted" | "compacted" | "open" | "aborted" | "cut-off" | "cleaned-too-early";

/**
 * One appearance of a record in a log. A retry that is appended again makes a second copy, but replication does not.
 */
export interface RecordCopy {
  readonly token: number;
  readonly offset: number;
  readonly leaderEpoch: number;
  readonly fate: CopyFate;
  /** If the copy's topic has since been deleted, this says which topic of that name it was, counting from 0. */
  readonly life?: number;
  /** Only a copy in a transaction has a `producerId`. It also has the `marker` that decides it, unless it is open. */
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

/** The transaction of each batch in the surviving history, and the batches that a read_committed consumer may read. */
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

/** The keys whose last record is a tombstone, and for which the leader's log shows a value all the same. */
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
