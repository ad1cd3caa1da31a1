import { Producer, TransactionError } from "@tidemark/client";
import { ADMIN_CLIENT_ID, type Cluster } from "@tidemark/cluster";
import type { ReportedTransaction } from "@tidemark/ledger";
import { resolveConfig, serverConfigs } from "@tidemark/metadata";
import { ExplainedError, messageOf } from "@tidemark/runtime";

type NamedProducer = { readonly name: string; readonly transactionalId: string; readonly client: Producer };

const LAST_INIT_MS = 30_000;

interface TrackedTransaction extends ReportedTransaction {
  outcome: ReportedTransaction["outcome"];
  readonly records: ReportedTransaction["records"][number][];
}

/** One producer's transactions, run as a careful application would. Each step resolves with a line for the timeline. */
class ProducerTransactions {
  readonly all: TrackedTransaction[] = [];
  ending: Promise<unknown> | undefined;
  private hasId = false;
  /** A call that timed out has to be repeated before any other. */
  private toRepeat: (() => Promise<unknown>) | undefined;

  constructor(private readonly producer: NamedProducer) {}

  async begin(): Promise<string> {
    const { client, name } = this.producer;
    await this.ending;
    await this.toRepeat?.();
    const transaction: TrackedTransaction = {
      name: `transaction ${this.all.length + 1} of producer ${name}`,
      outcome: "open",
      records: [],
    };
    this.all.push(transaction);
    try {
      if (!this.hasId) await client.initTransactions();
      this.hasId = true;
      client.beginTransaction();
      return `${transaction.name} begins`;
    } catch (error) {
      if (!(error instanceof ExplainedError)) throw error;
      transaction.outcome = "aborted";
      return `${transaction.name} cannot begin. ${messageOf(error)}`;
    }
  }

  async end(how: "commit" | "abort"): Promise<string> {
    const transaction = this.all.at(-1)!;
    if (transaction.outcome !== "open") return `${transaction.name} has nothing to ${how}`;
    // After asking for an abort the producer can never commit, so the outcome is known whatever the answer is.
    transaction.outcome = how === "commit" ? "unknown" : "aborted";
    const error = await this.ask(transaction, how);
    return error
      ? `the ${how} of ${transaction.name} fails with ${error.code}`
      : `${transaction.name} is ${transaction.outcome}`;
  }

  private async ask(transaction: TrackedTransaction, how: "commit" | "abort"): Promise<TransactionError | undefined> {
    const { client } = this.producer;
    this.toRepeat = undefined;
    try {
      await (how === "commit" ? client.commitTransaction() : client.abortTransaction());
      if (how === "commit") transaction.outcome = "committed";
      return undefined;
    } catch (error) {
      if (!(error instanceof TransactionError)) throw error;
      if (error.next === "retry") this.toRepeat = () => this.ask(transaction, how);
      else if (!error.mayHaveCommitted) transaction.outcome = "aborted";
      if (error.next === "abort" && how === "commit") await this.ask(transaction, "abort");
      return error;
    }
  }
}

/** The transactions of a drill's own producers, and what each producer was told of them. */
export class DrillTransactions {
  /** True once `finish` has made the coordinators end every transaction that they know of. */
  isOver = false;
  private readonly sequences: Map<NamedProducer, ProducerTransactions>;

  constructor(
    private readonly cluster: Cluster,
    producers: readonly NamedProducer[],
  ) {
    const own = producers.filter(({ transactionalId }) => transactionalId !== "");
    this.sequences = new Map(own.map((producer) => [producer, new ProducerTransactions(producer)]));
  }

  get ids(): string[] {
    return [...new Set([...this.sequences.keys()].map(({ transactionalId }) => transactionalId))];
  }

  get all(): ReportedTransaction[] {
    return [...this.sequences.values()].flatMap(({ all }) => all);
  }

  /** A producer's first transaction claims its transactional.id, and so fences any other producer that has it. */
  begin(producer: NamedProducer): Promise<string> {
    return this.sequences.get(producer)!.begin();
  }

  /** Adds a record that is being sent to its producer's current transaction, if any, and returns that transaction. */
  add(producer: NamedProducer, topic: string, id: number): ReportedTransaction | undefined {
    const transaction = this.sequences.get(producer)?.all.at(-1);
    transaction?.records.push({ topic, id });
    return transaction;
  }

  end(producer: NamedProducer, how: "commit" | "abort"): Promise<string> {
    const sequence = this.sequences.get(producer)!;
    return (sequence.ending = sequence.end(how));
  }

  /**
   * Lets a new producer take over each transactional.id. The coordinator then ends any open transaction, as it would at
   * a time-out, and answers only once every marker is written. Returns a sentence for each id where that failed.
   */
  async finish(): Promise<string[]> {
    const { env, bootstrapServers } = this.cluster;
    await Promise.all([...this.sequences.values()].map(({ ending }) => Promise.resolve(ending)));
    const longestMs = resolveConfig(serverConfigs, this.cluster.settings)["transaction.max.timeout.ms"];
    const problems = [];
    for (const id of this.ids) {
      const settings = {
        "client.id": ADMIN_CLIENT_ID,
        "max.block.ms": LAST_INIT_MS,
        "transaction.timeout.ms": longestMs,
      };
      const successor = new Producer(env, { bootstrapServers, ...settings, "transactional.id": id });
      try {
        await successor.initTransactions();
      } catch (error) {
        problems.push(`The last transaction of ${id} could not be ended, so it is not judged. ${messageOf(error)}`);
      } finally {
        await successor.close({ force: true });
      }
    }
    this.isOver = problems.length === 0;
    return problems;
  }
}
