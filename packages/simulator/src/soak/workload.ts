import { Consumer, Producer } from "@tidemark/client";
import { background, sleep } from "@tidemark/runtime";
import type { World } from "../world.ts";
import { demand, InvariantError } from "./invariants.ts";

// Long enough that no write ever expires: a write that does may be doubled, on Kafka too.
const PATIENT = { "delivery.timeout.ms": 1_000_000, "max.block.ms": 1_000_000, "batch.size": 500 };

/** An idempotent acks=all producer that counts up in each partition, and a consumer that demands to read the same. */
export class Workload {
  private readonly sent: number[];
  private readonly read: number[];
  private acked = 0;
  private writing = true;
  private readonly producer: Producer;

  constructor(
    private readonly world: World,
    private readonly bootstrapServers: string,
    private readonly topic: string,
    partitions: number,
  ) {
    this.sent = Array.from({ length: partitions }, () => 0);
    this.read = [...this.sent];
    const timeouts = { "request.timeout.ms": world.dice.pick([500, 2000, 10_000]), ...PATIENT };
    this.producer = new Producer(world.env, {
      bootstrapServers,
      "retry.backoff.ms": world.dice.pick([100, 300]),
      ...timeouts,
    });
    background(world.env, this.write());
    background(world.env, this.consume(this.read));
  }

  get records(): number {
    return this.sent.reduce((a, b) => a + b);
  }

  /** A last write to every partition shows that writing has resumed. */
  stopWriting(): void {
    this.writing = false;
    for (const partition of this.sent.keys()) this.send(partition);
  }

  /** What is still outstanding, if anything. */
  obstacle(read = this.read): string | undefined {
    if (this.acked < this.records) return `${this.records - this.acked} writes have no answer`;
    return read.join() === this.sent.join() ? undefined : `${this.sent.join()} were written, and ${read.join()} read`;
  }

  /** Starts a second reading from the beginning, and returns its progress. */
  readAgain(): number[] {
    const read = this.sent.map(() => 0);
    background(this.world.env, this.consume(read));
    return read;
  }

  private async write(): Promise<void> {
    const { dice, env } = this.world;
    while (this.writing) {
      for (let burst = dice.int(1, 3); burst > 0; burst--) this.send(dice.int(0, this.sent.length - 1));
      await sleep(env.clock, dice.anyScale(10, 2000));
    }
  }

  private send(partition: number): void {
    const value = this.sent[partition]!++;
    const answer = this.producer.send({ topic: this.topic, partition, value: String(value) }).then(({ offset }) => {
      this.acked++;
      demand(offset === value, () => `record ${value} of partition ${partition} was acknowledged at offset ${offset}`);
    });
    background(this.world.env, answer);
  }

  private async consume(read: number[]): Promise<void> {
    const consumer = new Consumer(this.world.env, {
      bootstrapServers: this.bootstrapServers,
      partitions: read.map((_, partition) => ({ topic: this.topic, partition, offset: 0 })),
      "auto.offset.reset": "earliest",
      "request.timeout.ms": 5000,
      "fetch.max.wait.ms": 2000,
      onTruncation: ({ partition, divergedAt }) =>
        this.world.env.halt(new InvariantError(`what was read at ${this.topic}-${partition}@${divergedAt} is gone`)),
    });
    for await (const { partition, value } of consumer) {
      const wanted = read[partition]!++;
      demand(
        String(value) === String(wanted),
        () => `partition ${partition} gave record ${String(value)} in place of ${wanted}`,
      );
    }
  }
}
