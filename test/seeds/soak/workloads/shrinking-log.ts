import type { ProducerRecord } from "@tidemark/client";
import { background } from "@tidemark/runtime";
import { demand } from "../demand.ts";
import type { History } from "../history.ts";
import { isSameRecord } from "../invariants.ts";
import type { Scene } from "../scene.ts";

type Data = { key: Buffer | null; value: Buffer | null } & Partial<ProducerRecord>;

/**
 * Writes and reads a topic of one partition that gives records up. What is acknowledged must be in the history, and
 * consumers must read the history in order, passing over only what may be gone.
 */
export async function writeAndRead(scene: Scene, topic: string, recordOf: (count: number) => Data): Promise<void> {
  const history = scene.referee.histories(topic)[0]!;
  const producer = scene.producer();
  let [sent, acked] = [0, 0];
  const send = async (): Promise<void> => {
    const record = recordOf(sent++);
    scene.records++;
    const { offset } = await producer.send({ topic, ...record });
    acked++;
    demand(
      isSameRecord(record, history.records[offset]),
      () => `what was acknowledged at ${history.name}@${offset} is not there`,
    );
  };

  const firstReading = startReading(scene, topic, history);
  do {
    for (let burst = scene.dice.int(1, 4); burst > 0; burst--) background(scene.world.env, send());
    await scene.wait(50, 2000);
  } while (!scene.calm);
  await scene.eventually(() => (acked < sent ? `${sent - acked} writes to ${topic} have no answer` : firstReading()));
  await scene.eventually(startReading(scene, topic, history));
}

/** Returns a function that says what is left to read, if anything. */
function startReading(scene: Scene, topic: string, history: History): () => string | undefined {
  const consumer = scene.consumer({ partitions: [{ topic, partition: 0, offset: "earliest" }] });
  let next = 0;
  const firstOwed = (below: number): number | undefined =>
    history.records.slice(next, below).find(({ offset }) => !history.mayLack(offset, below))?.offset;
  // Each replica has a log start of its own. A consumer that one leader finds below its start resets to the earliest
  // offset, and by then a replica with a lower start may lead. That is the one way in which it may go back.
  const fellBelowStart = (): boolean =>
    scene.cluster.events.some(
      (event) =>
        event.kind === "offset-out-of-range" &&
        event.topic === topic &&
        event.offset >= next &&
        event.offset < event.logStartOffset,
    );
  const consume = async (): Promise<void> => {
    for await (const record of consumer) {
      const { offset } = record;
      demand(
        offset >= next || fellBelowStart(),
        () => `a consumer went back from ${history.name}@${next} to ${offset}`,
      );
      demand(
        offset < history.startOffset || isSameRecord(record, history.records[offset]),
        () => `a consumer read ${history.name}@${offset}, which is not what was committed`,
      );
      demand(firstOwed(offset) === undefined, () => `a consumer was not given ${history.name}@${firstOwed(offset)}`);
      next = offset + 1;
    }
  };
  background(scene.world.env, consume());
  return () => {
    const position = consumer.positions()?.[0]?.offset;
    if (position !== history.endOffset)
      return `a consumer stands at ${history.name}@${position}, not ${history.endOffset}`;
    return firstOwed(position) === undefined
      ? undefined
      : `a consumer was not given ${history.name}@${firstOwed(position)}`;
  };
}
