import type { PartitionState } from "@tidemark/metadata";
import { background, sleep } from "@tidemark/runtime";
import type { Condition, StepValues } from "../language/schema.ts";
import type { ProduceArgs } from "../language/step.ts";
import type { DrillWatch } from "../runner/drill-watch.ts";
import type { TopicUnderTest } from "../topics/topic-under-test.ts";
import type { CommandRecords } from "./command-records.ts";
import type { NumberedWriter } from "./numbered-writer.ts";
import { Traffic } from "./traffic.ts";

const DEFAULT_PER_SECOND = 200;
/** How long to wait for an acks=0 write to show up in a log. */
const ARRIVAL_MS = 500;
/**
 * A `produce` with more than `maxPending` records is sent in small parts, a few at a time. Small parts are freed soon,
 * which keeps garbage collection cheap.
 */
const PARTS_IN_FLIGHT = 3;
const PARTS_OF_MAX_PENDING = 20;

/** Where a drill's records come from: its own producer, or the user's program. */
export interface Load {
  readonly topic: TopicUnderTest;
  /** Whether records are being written in the background. */
  readonly flowing: boolean;
  /** How long one record may wait for its answer. Zero where that is not known. */
  readonly deliveryTimeoutMs: number;
  /** Why this load cannot be judged, if so. */
  readonly problem?: string | undefined;
  begin(): Promise<void>;
  /** Resolves with a sentence for the timeline. */
  produce(args: ProduceArgs): Promise<string>;
  /** Resolves once the last `produce` has handed all its records to the producer. Undefined if it already has. */
  readonly backlog?: Promise<void> | undefined;
  /** Starts or stops background writes. Returns a sentence for the timeline, if anything changes. */
  traffic(args: StepValues["traffic"]): string | undefined;
  /** The part of a condition that makes sense for this load. */
  adapt(condition: Condition): Condition;
  /** Ends the writing, and waits for every answer. `longestDelayMs` is how late a `delay` can have made a write. */
  finish(longestDelayMs: number): Promise<void>;
  close(): Promise<void>;
}

/** The records that the drill's own producers write to one topic. */
export class OwnLoad implements Load {
  /** The background traffic of each producer, by the producer's name. */
  private readonly running = new Map<string, Traffic>();
  private isClosed = false;
  backlog: Promise<void> | undefined;

  constructor(
    private readonly watch: DrillWatch,
    readonly topic: TopicUnderTest<NumberedWriter>,
    private readonly commandRecords?: CommandRecords,
  ) {}

  get problem(): string | undefined {
    return this.commandRecords?.problem;
  }

  get flowing(): boolean {
    return this.backlog !== undefined || [...this.running.values()].some(({ remaining }) => remaining > 0);
  }

  get deliveryTimeoutMs(): number {
    return Math.max(...this.topic.writer.producers.all.map(({ deliveryTimeoutMs }) => deliveryTimeoutMs));
  }

  async begin(): Promise<void> {}

  async produce(args: ProduceArgs): Promise<string> {
    const { count, awaited, key, tombstone } = args;
    const { writer } = this.topic;
    const { ledger } = writer;
    if (this.commandRecords) await this.commandRecords.reserve(count);
    if (this.problem) return "no records are sent";
    // Wait for the previous step's records to be sent, so that this step's records get consecutive numbers.
    if (this.backlog) await this.backlog;
    const first = ledger.size;
    const numbers = count === 1 ? `record ${first}` : `records ${first}–${first + count - 1}`;
    const records = key === undefined ? numbers : `${numbers} (${tombstone ? "deleting the " : ""}key ${key})`;
    const { name, acks } = writer.producers.named(args.producer);
    if (!awaited) {
      const sending = this.sendAll(args);
      if (ledger.size < first + count) this.backlog = sending.then(() => (this.backlog = undefined));
      return `${writer.producers.all.length > 1 ? `producer ${name}` : "the producer"} sends ${records}, and does not wait`;
    }
    const answers = { acked: 0, refused: 0, unknown: 0, pending: 0, unreported: 0 };
    for (let sent = 0; sent < count; sent++) {
      this.watch.throwIfStopped();
      const id = ledger.size;
      await this.sendOne(args);
      answers[ledger.outcome(id)]++;
    }
    const { acked, refused, unknown } = answers;
    if (acked === count) return `${records} acknowledged (acks=${acks})`;
    return `${records}: ${acked} acknowledged, ${refused} refused, ${unknown} unknown`;
  }

  traffic(args: StepValues["traffic"]): string {
    if (args === "stop") {
      for (const traffic of this.running.values()) traffic.stop();
      return "traffic stops";
    }
    const { writer } = this.topic;
    const { perSecond = DEFAULT_PER_SECOND, count, producer } = args === "start" ? {} : args;
    const { name } = writer.producers.named(producer);
    this.running.get(name)?.stop();
    this.running.set(
      name,
      new Traffic(this.watch.cluster.env, writer, {
        perSecond,
        count,
        producer: name,
        commandRecords: this.commandRecords,
      }),
    );
    return `traffic starts, at up to ${perSecond} records a second`;
  }

  adapt(condition: Condition): Condition {
    return condition;
  }

  async finish(longestDelayMs: number): Promise<void> {
    const { ledger, producers } = this.topic.writer;
    // Traffic with a count runs to its end.
    for (const traffic of this.running.values()) if (traffic.remaining === Infinity) traffic.stop();
    await this.watch.until(() => (this.flowing || ledger.count("pending") > 0 ? "pending" : undefined), Infinity);
    // With acks=0 the last records may still be on their way, and would be judged before they had arrived.
    if (producers.all.every(({ acks }) => acks !== "0")) return;
    await sleep(this.watch.cluster.env.clock, longestDelayMs);
    while (await this.awaitAppend(this.topic.partitions));
  }

  async close(): Promise<void> {
    this.isClosed = true;
    this.traffic("stop");
  }

  /** Sends all records at once if they fit in `maxPending`. Otherwise it sends more as answers come in. */
  private async sendAll(args: ProduceArgs): Promise<void> {
    const { writer } = this.topic;
    const partSize = args.count <= writer.maxPending ? args.count : Math.ceil(writer.maxPending / PARTS_OF_MAX_PENDING);
    const parts: Promise<unknown>[] = [];
    for (let left = args.count; left > 0 && !this.isClosed; left -= partSize) {
      const part = Promise.all(Array.from({ length: Math.min(left, partSize) }, () => writer.send(args)));
      background(this.watch.cluster.env, part);
      if (parts.push(part) === PARTS_IN_FLIGHT && left > partSize) await parts.shift();
    }
  }

  /**
   * Sends one record, and waits for its answer. With acks=0 no answer says that the record has arrived, so this waits
   * for the log to grow, or the next step would race with the write.
   */
  private async sendOne(args: ProduceArgs): Promise<void> {
    const { writer, partitions } = this.topic;
    if (writer.producers.named(args.producer).acks !== "0") return writer.send(args);
    const state = partitions[writer.partitionOf(args)]!;
    const [id, before] = [writer.ledger.size, this.sumOfLeos([state])];
    await writer.send(args);
    if (writer.ledger.outcome(id) === "acked") await this.awaitAppend([state], before);
  }

  /** Waits briefly for the LEO of any replica of these partitions to change, and resolves with whether one did. */
  private async awaitAppend(states: readonly PartitionState[], before = this.sumOfLeos(states)): Promise<boolean> {
    return !(await this.watch.until(
      () => (this.sumOfLeos(states) === before ? "not appended" : undefined),
      ARRIVAL_MS,
    ));
  }

  private sumOfLeos(states: readonly PartitionState[]): number {
    const leos = states.flatMap((state) => state.replicas.map((broker) => this.watch.files(broker, state).leo()));
    return leos.reduce((sum, leo) => sum + leo, 0);
  }
}
