import { Column } from "./column.ts";
import type { GroupReads } from "./groups/group-reads.ts";
import type { RecordCopy, CopyFate, SurvivingLog } from "./surviving-log.ts";
import type { AuditedWriter } from "./audited-writer.ts";

/** The evidence about one partition that has a leader. */
export interface PartitionCopies extends Pick<SurvivingLog, "logStartOffset" | "doubtBelow" | "answeredBy"> {
  /** Every copy that a replica has held, in the order of their offsets. */
  readonly copies: Iterable<RecordCopy>;
}

/** A copy, together with its partition and with its record's number in the ledger. */
export interface IdentifiedCopy extends RecordCopy {
  readonly id: number;
  readonly partition: number;
}

type Overtaker = Pick<IdentifiedCopy, "id" | "partition" | "offset">;

export interface Comparison {
  /** The acknowledged records that are not in the surviving history, each with the copies that replicas once held. */
  readonly lost: readonly { readonly id: number; readonly copies: readonly IdentifiedCopy[] }[];
  /** Every copy of a record after its first. */
  readonly duplicates: readonly IdentifiedCopy[];
  /** The records in the surviving history that the group never read. */
  readonly skipped: readonly IdentifiedCopy[];
  /** The records that are stored ahead of a record that was sent earlier. */
  readonly overtakers: readonly Overtaker[];
  readonly writtenUnacked: number;
  readonly readThenLost: number;
  readonly expired: number;
  readonly compacted: number;
  /** How many acknowledged records may or may not have survived, for all that the evidence shows. */
  readonly unjudged: number;
}

/**
 * A record may have several copies, and its fate is that of the copy with the highest rank. The fates of copies that
 * have not survived have no rank, so a record with rank 0 has no surviving copy.
 */
const RANKS: Partial<Record<CopyFate, number>> = { open: 1, expired: 2, "topic-deleted": 2, compacted: 3, present: 4 };

/** Finds the records stored ahead of one that was sent earlier. */
export class OrderCheck {
  readonly overtakers: Omit<Overtaker, "partition">[] = [];
  // This is a stack of the records that have overtaken no other so far. Their numbers ascend, so a record that arrives
  // late pops every record that has passed it.
  private readonly inOrder = new Column(Uint32Array);
  private readonly offsets = new Column(Uint32Array);
  private depth = 0;

  next(id: number, offset = id): void {
    while (this.depth > 0 && this.inOrder.get(this.depth - 1) > id) {
      this.depth--;
      this.overtakers.push({ id: this.inOrder.get(this.depth), offset: this.offsets.get(this.depth) });
    }
    this.offsets.set(this.depth, offset);
    this.inOrder.set(this.depth++, id);
  }
}

class LogComparer {
  private readonly ranks = new Column(Uint8Array);
  private readonly identify: (token: number) => number;
  /** The copies that have not survived, by token. */
  private readonly dead = new Map<number, Omit<IdentifiedCopy, "id">[]>();
  private readonly duplicates: IdentifiedCopy[] = [];
  private readonly unread: IdentifiedCopy[] = [];
  private readonly overtakers: Overtaker[] = [];

  constructor(
    private readonly writer: AuditedWriter,
    private readonly partitions: ReadonlyMap<number, PartitionCopies | undefined>,
    private readonly group: GroupReads | undefined,
  ) {
    this.identify = writer.identifier();
  }

  compare(): Comparison {
    for (const [partition, evidence] of this.partitions) if (evidence) this.read(partition, evidence.copies);
    const { ledger } = this.writer;
    const counts = { writtenUnacked: 0, readThenLost: 0, expired: 0, compacted: 0, unjudged: 0 };
    const lost: number[] = [];
    for (let id = 0; id < ledger.size; id++) {
      const [outcome, rank] = [ledger.outcome(id), this.ranks.get(id)];
      if (outcome === "pending") continue;
      if (rank > 0) {
        if (outcome !== "acked") counts.writtenUnacked++;
        else if (rank === RANKS.expired) counts.expired++;
        else if (rank === RANKS.compacted) counts.compacted++;
      } else if (this.writer.isPromised?.(id) === false) {
        continue;
      } else if (!this.isCertainlyGone(id)) {
        if (outcome === "acked") counts.unjudged++;
      } else {
        if (outcome === "acked") lost.push(id);
        if (ledger.wasRead(id)) counts.readThenLost++;
      }
    }
    const { duplicates, overtakers } = this;
    const skipped = this.unread.filter(({ id }) => ![RANKS.compacted, RANKS.open].includes(this.ranks.get(id)));
    return { ...counts, lost: this.withCopies(lost), duplicates, overtakers, skipped };
  }

  private read(partition: number, copies: Iterable<RecordCopy>): void {
    const orders: OrderCheck[] = [];
    let isHeldBack = false;
    for (const copy of copies) {
      isHeldBack ||= copy.fate === "open" && this.group?.stopsAtOpen === true;
      const rank = RANKS[copy.fate];
      if (rank === undefined) {
        if (!this.dead.has(copy.token)) this.dead.set(copy.token, []);
        this.dead.get(copy.token)!.push({ ...copy, partition });
        continue;
      }
      const id = this.identify(copy.token);
      const before = this.ranks.get(id);
      this.ranks.set(id, Math.max(before, rank));
      const sender = this.writer.senderOf ? this.writer.senderOf(id) : 0;
      if (before > 0) this.duplicates.push({ ...copy, id, partition });
      else if (sender !== null && this.writer.ledger.outcome(id) !== "unreported")
        (orders[sender] ??= new OrderCheck()).next(id, copy.offset);
      if (before === 0 && !isHeldBack && this.group?.has(copy.token) === false)
        this.unread.push({ ...copy, id, partition });
    }
    const found = orders.flatMap(({ overtakers }) => overtakers).sort((a, b) => a.offset - b.offset);
    for (const one of found) this.overtakers.push({ ...one, partition });
  }

  /**
   * Whether the evidence proves that a record with no surviving copy is gone. Another program does not say where it
   * sent a record, so every partition must then prove it.
   */
  private isCertainlyGone(id: number): boolean {
    const { ledger } = this.writer;
    const { partition, offset } = ledger.position(id);
    const copies = this.dead.get(this.writer.tokenOf(id)) ?? [];
    return (partition === null ? [...this.partitions.keys()] : [partition]).every((index) => {
      const evidence = this.partitions.get(index);
      if (evidence === undefined) return false;
      if (ledger.outcome(id) !== "unreported" && ledger.answeredAt(id) > evidence.answeredBy) return false;
      // The record was stored, but retention has passed its offset, and no evidence was kept of what lay there.
      if (copies.length === 0 && offset !== null && offset < evidence.logStartOffset) return false;
      return !copies.some((copy) => copy.partition === index && copy.offset < evidence.doubtBelow);
    });
  }

  /**
   * Gives each lost record its copies. Lost records with the same value get one copy each, and the last gets the rest.
   */
  private withCopies(lost: readonly number[]): Comparison["lost"] {
    const left = new Map<number, number>();
    for (const token of lost.map((id) => this.writer.tokenOf(id))) left.set(token, (left.get(token) ?? 0) + 1);
    return lost.map((id) => {
      const token = this.writer.tokenOf(id);
      const others = left.get(token)! - 1;
      left.set(token, others);
      const copies = this.dead.get(token)?.splice(0, others === 0 ? Infinity : 1) ?? [];
      return { id, copies: copies.map((copy) => ({ ...copy, id })) };
    });
  }
}

/** Compares what the replicas have stored with what the writer was told. A partition without evidence is not judged. */
export function compareWithLogs(
  writer: AuditedWriter,
  partitions: ReadonlyMap<number, PartitionCopies | undefined>,
  group?: GroupReads,
): Comparison {
  return new LogComparer(writer, partitions, group).compare();
}
