import { Column } from "./column.ts";
import type { GroupReads } from "./groups/group-reads.ts";
import type { RecordCopy, CopyFate, SurvivingLog } from "./surviving-log.ts";
import type { AuditedWriter } from "./audited-writer.ts";

/** What an audit is given for one partition that has a leader. */
export interface PartitionCopies extends Pick<SurvivingLog, "logStartOffset" | "doubtBelow" | "answeredBy"> {
  /** In the order of their offsets. */
  readonly copies: Iterable<RecordCopy>;
}

export interface IdentifiedCopy extends RecordCopy {
  readonly id: number;
  readonly partition: number;
}

export type Overtaker = Pick<IdentifiedCopy, "id" | "partition" | "offset">;

export interface Comparison {
  /** Acknowledged, and not in the surviving history. Each comes with the copies of it that replicas once held. */
  readonly lost: readonly { readonly id: number; readonly copies: readonly IdentifiedCopy[] }[];
  /** Every copy of a record after its first. */
  readonly duplicates: readonly IdentifiedCopy[];
  /** In the surviving history, and never read by the group. */
  readonly skipped: readonly IdentifiedCopy[];
  /** Stored ahead of a record that was sent earlier. */
  readonly overtakers: readonly Overtaker[];
  readonly writtenUnacked: number;
  readonly readThenLost: number;
  readonly expired: number;
  readonly compacted: number;
  /** Acknowledged records of which the evidence cannot tell whether they survived. */
  readonly unjudged: number;
}

/** A record's fate is the best of its copies'. Zero is for none that survives. */
const RANKS: Partial<Record<CopyFate, number>> = { open: 1, expired: 2, "topic-deleted": 2, compacted: 3, present: 4 };

/** Finds the records stored ahead of one that was sent earlier. */
export class OrderCheck {
  readonly overtakers: Omit<Overtaker, "partition">[] = [];
  // The records not yet found to have overtaken another. They ascend, so a late arrival pops all that passed it.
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
  /** By token, the copies that have not survived. */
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

  /** For a record with no surviving copy. Another program's record may have gone to any partition. */
  private isCertainlyGone(id: number): boolean {
    const { ledger } = this.writer;
    const { partition, offset } = ledger.position(id);
    const copies = this.dead.get(this.writer.tokenOf(id)) ?? [];
    return (partition === null ? [...this.partitions.keys()] : [partition]).every((index) => {
      const evidence = this.partitions.get(index);
      if (evidence === undefined) return false;
      if (ledger.outcome(id) !== "unreported" && ledger.answeredAt(id) > evidence.answeredBy) return false;
      // It was stored, and retention has passed that offset, and nobody kept what lay there.
      if (copies.length === 0 && offset !== null && offset < evidence.logStartOffset) return false;
      return !copies.some((copy) => copy.partition === index && copy.offset < evidence.doubtBelow);
    });
  }

  /** Lost records with one value share its copies out among them, in order. */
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

/** Holds what the replicas have stored against what the writer was told. A partition with no evidence is not judged. */
export function compareWithLogs(
  writer: AuditedWriter,
  partitions: ReadonlyMap<number, PartitionCopies | undefined>,
  group?: GroupReads,
): Comparison {
  return new LogComparer(writer, partitions, group).compare();
}
