import { background } from "@tidemark/runtime";
import type { NumberedWriter } from "../ledger/numbered-writer.ts";
import { Traffic } from "../ledger/traffic.ts";
import type { ClusterWatch } from "./cluster-watch.ts";
import type { Condition, StepValues } from "./schema.ts";
import type { Subject } from "./subject.ts";

const DEFAULT_PER_SECOND = 200;
const ARRIVAL_MS = 500;

/** Where a drill's records come from: its own producer, or the user's program. */
export interface Load {
  readonly subject: Subject;
  /** Whether records are being written in the background. */
  readonly flowing: boolean;
  /** Why this load cannot be judged, if so. */
  readonly problem?: string;
  begin(): Promise<void>;
  /** Resolves with a sentence for the timeline. */
  produce(count: number, awaited: boolean): Promise<string>;
  traffic(order: StepValues["traffic"]): string | undefined;
  /** The part of a condition that makes sense for this load. */
  adapt(condition: Condition): Condition;
  /** Ends the writing, and waits for every answer. */
  finish(): Promise<void>;
  close(): Promise<void>;
}

export class OwnLoad implements Load {
  private running: Traffic | undefined;

  constructor(
    private readonly watch: ClusterWatch,
    readonly subject: Subject<NumberedWriter>,
  ) {}

  get flowing(): boolean {
    return this.running !== undefined && this.running.remaining > 0;
  }

  async begin(): Promise<void> {}

  async produce(count: number, awaited: boolean): Promise<string> {
    const { writer } = this.subject;
    const { ledger } = writer;
    const first = ledger.size;
    const records = count === 1 ? `record ${first}` : `records ${first}–${first + count - 1}`;
    const answers = { acked: 0, refused: 0, unknown: 0, pending: 0, unreported: 0 };
    for (let sent = 0; sent < count; sent++) {
      this.watch.throwIfStopped();
      const id = ledger.size;
      if (awaited) await this.sendOne();
      else background(this.watch.cluster.env, writer.send());
      answers[ledger.outcome(id)]++;
    }
    if (!awaited) return `the producer sends ${records}, and does not wait`;
    const { acked, refused, unknown } = answers;
    if (acked === count) return `${records} acknowledged (acks=${writer.config.acks})`;
    return `${records}: ${acked} acknowledged, ${refused} refused, ${unknown} unknown`;
  }

  traffic(order: StepValues["traffic"]): string {
    this.running?.stop();
    if (order === "stop") return "traffic stops";
    const { perSecond = DEFAULT_PER_SECOND, count } = order === "start" ? {} : order;
    this.running = new Traffic(this.watch.cluster.env, this.subject.writer, perSecond, count);
    return `traffic starts, at up to ${perSecond} records a second`;
  }

  adapt(condition: Condition): Condition {
    return condition;
  }

  async finish(): Promise<void> {
    const { ledger } = this.subject.writer;
    // Traffic with a count runs to its end.
    if (this.running?.remaining === Infinity) this.running.stop();
    await this.watch.until(() => (this.flowing || ledger.count("pending") > 0 ? "pending" : undefined), Infinity);
  }

  close(): Promise<void> {
    this.running?.stop();
    return this.subject.writer.close();
  }

  /** With acks=0 no answer says that the record has arrived, and the next step would race with it. */
  private async sendOne(): Promise<void> {
    const { writer, partitions } = this.subject;
    if (writer.config.acks !== "0") return writer.send();
    const state = partitions[writer.ledger.size % partitions.length]!;
    const total = (): number => state.replicas.reduce((sum, broker) => sum + this.watch.files(broker, state).leo(), 0);
    const [id, before] = [writer.ledger.size, total()];
    await writer.send();
    if (writer.ledger.outcome(id) !== "acked") return;
    await this.watch.until(() => (total() === before ? "not appended" : undefined), ARRIVAL_MS);
  }
}
