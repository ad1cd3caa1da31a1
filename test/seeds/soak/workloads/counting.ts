import { background } from "@tidemark/runtime";
import { demand } from "../demand.ts";
import type { Scene, Workload } from "../scene.ts";

export const COUNTED = "counted";
export const PARTITIONS = [0, 1];

/** A producer counts up in each partition, and consumers demand to read the same: each record once, and in order. */
export const counting: Workload = {
  topics: (dice) => ({
    [COUNTED]: { partitions: PARTITIONS.length, config: { "segment.bytes": dice.pick([2500, 1_000_000]) } },
  }),

  async run(scene) {
    const { dice } = scene;
    const producer = scene.producer();
    const sent = PARTITIONS.map(() => 0);
    let unanswered = 0;
    const send = async (partition: number): Promise<void> => {
      const value = sent[partition]!++;
      scene.records++;
      unanswered++;
      const { offset } = await producer.send({ topic: COUNTED, partition, value: String(value) });
      unanswered--;
      demand(offset === value, () => `record ${value} of partition ${partition} was acknowledged at offset ${offset}`);
    };
    const lagOf = (read: number[]): string | undefined =>
      read.join() === sent.join() ? undefined : `${sent.join()} were written, and ${read.join()} read`;

    const firstReading = startReading(scene);
    while (!scene.calm) {
      for (let burst = dice.int(1, 3); burst > 0; burst--) background(scene.world.env, send(dice.pick(PARTITIONS)));
      await scene.wait(10, 2000);
    }
    // A last write to every partition shows that writing has resumed.
    for (const partition of PARTITIONS) background(scene.world.env, send(partition));
    await scene.eventually(() => (unanswered > 0 ? `${unanswered} writes have no answer` : lagOf(firstReading)));
    const secondReading = startReading(scene);
    await scene.eventually(() => lagOf(secondReading));
  },
};

/** Starts a consumer, and returns its count of records for each partition, which it keeps up to date. */
function startReading(scene: Scene): number[] {
  const read = PARTITIONS.map(() => 0);
  const consumer = scene.consumer({
    partitions: PARTITIONS.map((partition) => ({ topic: COUNTED, partition, offset: 0 })),
  });
  const consume = async (): Promise<void> => {
    for await (const { partition, value } of consumer) {
      const wanted = String(read[partition]!++);
      demand(
        String(value) === wanted,
        () => `partition ${partition} gave record ${String(value)} in place of ${wanted}`,
      );
    }
  };
  background(scene.world.env, consume());
  return read;
}
