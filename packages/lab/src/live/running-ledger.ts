import { ProduceError, type Producer, type RecordMetadata } from "@tidemark/client";
import { partitionName, type Acks, type ClusterEvent } from "@tidemark/protocol";
import type { Cluster } from "../cluster.ts";
import { Causes } from "../ledger/causes.ts";
import { Column } from "../ledger/column.ts";
import { Ledger } from "../ledger/ledger.ts";
import type { Explanation, LedgerView } from "./model.ts";
import { highWatermarkOf, leaderOf, type Moment, type PartitionMoment } from "./moment.ts";
import { PartitionBook } from "./partition-book.ts";
import { replicaFiles, unlessUnreadable } from "./record-store.ts";

/** A sample takes time, and an acks=0 write is acknowledged before it arrives. */
const SETTLING_MS = 1200;
const MAX_EXPLANATIONS = 6;
const ACKS = ["0", "1", "all"] as const;

export interface Sender {
  readonly producer: Producer;
  readonly acks: Acks;
}

/**
 * The ledger of a cluster that never stops. Each record carries its number in a header, and is looked for in the
 * files of whichever broker leads now.
 */
export class RunningLedger {
  private readonly ledger: Ledger;
  private readonly isPresent = new Column(Uint8Array);
  private readonly acks = new Column(Uint8Array);
  private readonly books = new Map<string, PartitionBook>();
  private readonly headerKey: string;
  private explained = { about: "", explanations: [] as Explanation[] };

  constructor(private readonly cluster: Cluster) {
    this.ledger = new Ledger(cluster.env.clock.now());
    // Earlier runs have left their records in the same topics.
    this.headerKey = `tidemark-${cluster.env.random().toString(36).slice(2, 10)}`;
  }

  async send({ producer, acks }: Sender, to: PartitionMoment, value: string): Promise<RecordMetadata | ProduceError> {
    const { ledger, cluster } = this;
    const [id, book] = [ledger.add(), this.bookOf(to)];
    const { topic, partition } = to.state;
    this.acks.set(id, ACKS.indexOf(acks));
    try {
      const answer = await producer.send({
        topic,
        partition,
        value,
        headers: [{ key: this.headerKey, value: `${id}` }],
      });
      ledger.answer(id, "acked", cluster.env.clock.now());
      ledger.locate(id, partition, answer.offset);
      book.acknowledged(id);
      return answer;
    } catch (error) {
      if (!(error instanceof ProduceError)) throw error;
      ledger.answer(id, error.mayHaveBeenWritten ? "unknown" : "refused", cluster.env.clock.now());
      return error;
    }
  }

  /** Holds the ledger against each partition that has a leader. The others stay as they were last judged. */
  check({ time, partitions }: Moment): void {
    for (const book of this.books.values()) {
      const partition = partitions.get(partitionName(book.place));
      const leader = partition?.topicId === book.place.topicId ? leaderOf(partition) : undefined;
      if (leader?.state !== "up") continue;
      unlessUnreadable(() => book.follow(leader, replicaFiles(this.cluster, book.place, leader.broker), time));
    }
  }

  view(events: readonly ClusterEvent[]): LedgerView {
    const { ledger } = this;
    const books = [...this.books.values()];
    const lost = books.map((book) =>
      [...book.missing].filter((id) => ledger.answeredAt(id) < book.checkedAt - SETTLING_MS),
    );
    const unacknowledged = books.flatMap((book) => [...book.unacknowledged]);
    const counts = {
      sent: ledger.size,
      acked: ledger.count("acked"),
      refused: ledger.count("refused"),
      unknown: ledger.count("unknown"),
      waiting: ledger.count("pending"),
      lost: lost.flat().length,
      duplicated: books.reduce((sum, book) => sum + book.duplicates.length, 0),
      writtenUnacked: unacknowledged.filter((id) => ledger.outcome(id) !== "pending").length,
    };
    const about = [counts.lost, counts.duplicated, events.at(-1)?.time].join();
    if (about !== this.explained.about) {
      const explanations = books.flatMap((book, index) => this.explain(book, lost[index]!, events));
      this.explained = { about, explanations: explanations.slice(0, MAX_EXPLANATIONS) };
    }
    return { ...counts, explanations: this.explained.explanations };
  }

  private bookOf(partition: PartitionMoment): PartitionBook {
    const { state, topicId } = partition;
    const key = `${topicId}/${state.partition}`;
    if (!this.books.has(key)) {
      const shared = { ledger: this.ledger, isPresent: this.isPresent, headerKey: this.headerKey };
      const place = { topic: state.topic, partition: state.partition, topicId };
      // An unclean election may put the first record as low as the shortest log's end.
      const from = Math.min(highWatermarkOf(partition), ...partition.replicas.map(({ leo }) => leo));
      this.books.set(key, new PartitionBook(place, shared, from));
    }
    return this.books.get(key)!;
  }

  /** The latest runs of losses first, then the duplicates. */
  private explain(book: PartitionBook, lost: number[], events: readonly ClusterEvent[]): Explanation[] {
    const { ledger, acks } = this;
    const partition = partitionName(book.place);
    const elrEnabled = this.cluster.settings["eligible.leader.replicas.enable"] === "true";
    const causesOf = (id: number): Causes => {
      const producer = { acks: ACKS[acks.get(id)]!, idempotent: false, deliveryTimeoutMs: 0 };
      return new Causes(events, book.place.topic, book.place.partition, producer, elrEnabled);
    };
    const runs: { id: number; offset: number | null; count: number }[] = [];
    for (const id of lost.sort((a, b) => a - b)) {
      const [{ offset }, run] = [ledger.place(id), runs.at(-1)];
      if (run && acks.get(run.id) === acks.get(id) && offset === (run.offset === null ? null : run.offset + run.count))
        run.count++;
      else runs.push({ id, offset, count: 1 });
    }
    const losses = runs
      .reverse()
      .slice(0, MAX_EXPLANATIONS)
      .map(({ id, offset, count }): Explanation => {
        const why = causesOf(id).ofLoss({ offset, ackedAt: ledger.answeredAt(id) });
        return { fate: "lost", partition, offset, count, why };
      });
    const copy = book.duplicates.at(-1);
    if (!copy) return losses;
    const why = causesOf(copy.id).ofDuplicate(copy, undefined);
    return [...losses, { fate: "duplicated", partition, offset: null, count: book.duplicates.length, why }];
  }
}
