import type { ProduceError, RecordMetadata } from "@tidemark/client";
import type { Cluster } from "@tidemark/cluster";
import { TopicLedger } from "@tidemark/drills";
import { isAboutLeaders, type Statement } from "@tidemark/ledger";
import type { ClusterEvent } from "@tidemark/metadata";
import { explanationsOf } from "../explanations.ts";
import type { LedgerView } from "../model.ts";
import { MarkedWriter, type Sender } from "./marked-writer.ts";
import { leaderOf, type Moment, type PartitionMoment } from "./moment.ts";

/** A sample takes time, and an acks=0 write is acknowledged before it arrives. */
const SETTLING_MS = 1200;
/** Other clients may write far more to a partition. Reading is spread over as many turns as that takes. */
const READ_BYTES_PER_TURN = 4 << 20;
const SUMMED = ["sent", "acked", "refused", "unknown", "lost", "duplicated", "writtenUnacked", "expired"] as const;

interface Account {
  readonly writer: MarkedWriter;
  readonly ledger: TopicLedger;
  /** Set once the topic has been deleted. */
  final?: Statement;
}

/** What the page and the demo have written, with a ledger for each topic. */
export class PageWrites {
  /** By topic id. */
  private readonly accounts = new Map<string, Account>();
  private events: ClusterEvent[];
  private readonly unsubscribe: () => void;

  /** Explaining a loss needs to know who led first, which `earlierEvents` tell. */
  constructor(
    private readonly cluster: Cluster,
    earlierEvents: readonly ClusterEvent[],
  ) {
    this.events = earlierEvents.filter(isAboutLeaders);
    this.unsubscribe = cluster.onEvent((event) => this.hear(event));
  }

  send(sender: Sender, { state, topicId }: PartitionMoment, value: string): Promise<RecordMetadata | ProduceError> {
    if (!this.accounts.has(topicId)) {
      const writer = new MarkedWriter(this.cluster.env);
      this.accounts.set(topicId, { writer, ledger: new TopicLedger(this.cluster, state.topic, writer) });
    }
    const { writer, ledger } = this.accounts.get(topicId)!;
    ledger.open(state.partition);
    return writer.send(sender, state, value);
  }

  /** Brings each partition that has a leader up to date. The others stay as they were last judged. */
  check({ time, partitions }: Moment): void {
    const read = this.openAccounts().filter(({ ledger }) => ledger.read(READ_BYTES_PER_TURN));
    for (const partition of partitions.values()) {
      const [account, leader] = [this.accounts.get(partition.topicId), leaderOf(partition)];
      if (!account || !read.includes(account) || leader?.state !== "up") continue;
      account.ledger.follow(partition.state.partition, leader, time - SETTLING_MS);
    }
  }

  view(): LedgerView {
    const accounts = [...this.accounts.values()].map(({ writer, ledger, final }) => ({
      topic: ledger.topic,
      waiting: writer.ledger.count("pending"),
      statement: final ?? ledger.statement(this.events),
    }));
    const sum = (count: (account: (typeof accounts)[number]) => number): number =>
      accounts.reduce((total, account) => total + count(account), 0);
    const counts = SUMMED.map((name) => [name, sum(({ statement }) => statement.ledger[name])]);
    return {
      ...(Object.fromEntries(counts) as Record<(typeof SUMMED)[number], number>),
      waiting: sum(({ waiting }) => waiting),
      explanations: accounts.flatMap(({ topic, statement }) => explanationsOf(topic, statement, "latest")),
    };
  }

  close(): void {
    this.unsubscribe();
    for (const { ledger } of this.accounts.values()) ledger.close();
  }

  private hear(event: ClusterEvent): void {
    if (isAboutLeaders(event)) this.events.push(event);
    if (event.kind !== "topic-deleted") return;
    for (const account of this.openAccounts().filter(({ ledger }) => ledger.topic === event.topic)) {
      account.final = account.ledger.statement(this.events);
      account.ledger.close();
    }
    // A topic made again counts its epochs from 0.
    this.events = this.events.filter((kept) => "topic" in kept && kept.topic !== event.topic);
  }

  private openAccounts(): Account[] {
    return [...this.accounts.values()].filter(({ final }) => final === undefined);
  }
}
