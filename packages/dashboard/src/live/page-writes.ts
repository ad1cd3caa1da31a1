import type { ProduceError, RecordMetadata } from "@tidemark/client";
import type { Cluster } from "@tidemark/cluster";
import { TopicLedger } from "@tidemark/drills";
import { isAboutLeaders, type AuditResult } from "@tidemark/ledger";
import type { ClusterEvent } from "@tidemark/metadata";
import { addUp, followLeaders } from "../ledger/ledger-so-far.ts";
import type { LedgerView } from "../model.ts";
import type { Moment, PartitionMoment } from "../sampling/moment.ts";
import { MarkedWriter, type PageProducer } from "./marked-writer.ts";

interface Account {
  readonly writer: MarkedWriter;
  readonly ledger: TopicLedger;
  /** The last counts, which are kept once the topic has been deleted. */
  final?: AuditResult;
}

/** What the page and the demo have written, with a ledger for each topic. */
export class PageWrites {
  /** The key is the topic's id, since a deleted topic's name can be used again. */
  private readonly accounts = new Map<string, Account>();
  private events: ClusterEvent[];
  private readonly unsubscribe: () => void;

  /** To explain a loss, the ledger must know each partition's earlier leaders. `earlierEvents` name them. */
  constructor(
    private readonly cluster: Cluster,
    earlierEvents: readonly ClusterEvent[],
  ) {
    this.events = earlierEvents.filter(isAboutLeaders);
    this.unsubscribe = cluster.onEvent((event) => this.hear(event));
  }

  send(
    pageProducer: PageProducer,
    { state, topicId }: PartitionMoment,
    value: string,
  ): Promise<RecordMetadata | ProduceError> {
    if (!this.accounts.has(topicId)) {
      const writer = new MarkedWriter(this.cluster.env);
      this.accounts.set(topicId, { writer, ledger: new TopicLedger(this.cluster, state.topic, writer) });
    }
    const { writer, ledger } = this.accounts.get(topicId)!;
    ledger.open(state.partition);
    return writer.send(pageProducer, state, value);
  }

  check(moment: Moment): void {
    for (const [id, { ledger, final }] of this.accounts) {
      if (final === undefined) followLeaders(ledger, moment, ({ topicId }) => topicId === id);
    }
  }

  view(): LedgerView {
    return addUp(
      [...this.accounts.values()].map(({ writer, ledger, final }) => ({
        topic: ledger.topic,
        waiting: writer.ledger.count("pending"),
        result: final ?? ledger.result(this.events),
      })),
    );
  }

  close(): void {
    this.unsubscribe();
    for (const { ledger } of this.accounts.values()) ledger.close();
  }

  private hear(event: ClusterEvent): void {
    if (isAboutLeaders(event)) this.events.push(event);
    if (event.kind !== "topic-deleted") return;
    for (const account of this.openAccounts().filter(({ ledger }) => ledger.topic === event.topic)) {
      account.final = account.ledger.result(this.events);
      account.ledger.close();
    }
    // A new topic of the same name counts its epochs from 0 again, so the old topic's elections would mislead.
    this.events = this.events.filter((kept) => "topic" in kept && kept.topic !== event.topic);
  }

  private openAccounts(): Account[] {
    return [...this.accounts.values()].filter(({ final }) => final === undefined);
  }
}
