import { Admin, TransactionError, type Producer } from "@tidemark/client";
import { partitionName } from "@tidemark/protocol";
import { background } from "@tidemark/runtime";
import { demand } from "../demand.ts";
import type { Scene, Workload } from "../scene.ts";

const TOPIC = "transfers";
const PARTITIONS = [0, 1, 2];

/** One transaction, and what its producer knows of it. */
interface Attempt {
  readonly id: string;
  readonly size: number;
  /** "unknown" from the call to commit until its answer, and for good if that leaves it open. */
  fate: "open" | "unknown" | "committed" | "aborted";
}

/**
 * Producers write to several partitions and commit an offset in each transaction. They commit, abort, dawdle past the
 * time-out, or are replaced and carry on as zombies. Each transaction must be read whole or not at all, and none may
 * hang.
 */
export const transactions: Workload = {
  topics: (dice) => ({
    [TOPIC]: {
      partitions: PARTITIONS.length,
      // Each record has a key of its own, so compaction may take only those that were aborted.
      config: { "segment.bytes": dice.pick([500, 5000]), "cleanup.policy": dice.pick(["delete", "compact"]) },
    },
  }),

  async run(scene) {
    const attempts: Attempt[] = [];
    const live = startReading(scene, attempts);
    let running = 0;
    const ids = ["a", "b"];
    for (const id of ids) {
      running++;
      background(
        scene.world.env,
        transact(scene, id, attempts).then(() => running--),
      );
    }
    while (!scene.calm) await scene.wait(250);
    await scene.eventually(() => (running > 0 ? "a transactional producer has no answer" : hanging(scene)));

    for (const reader of [live, startReading(scene, attempts)]) {
      await scene.eventually(() => (reader.isAtEnd() ? undefined : `a reader of ${TOPIC} is short of its end`));
      for (const [number, { size, fate }] of attempts.entries()) {
        const count = reader.read[number]?.size ?? 0;
        const allowed = { committed: [size], unknown: [0, size], aborted: [0], open: [0] }[fate];
        demand(
          allowed.includes(count),
          () => `${count} of the ${size} records of transaction ${number} (${fate}) are read`,
        );
        const readLive = live.read[number]?.size ?? 0;
        demand(count === readLive, () => `two readers disagree on transaction ${number}`);
      }
    }
    const admin = new Admin(scene.world.env, { bootstrapServers: scene.cluster.bootstrapServers });
    for (const id of ids) {
      const last = attempts.findLastIndex((attempt, number) => attempt.id === id && live.read[number]);
      const offset = (await admin.groupOffsets(id))[0]?.offset ?? -1;
      demand(
        offset === last,
        () => `group ${id} has the offset of transaction ${offset}, and ${last} was committed last`,
      );
    }
  },
};

async function transact(scene: Scene, id: string, attempts: Attempt[]): Promise<void> {
  const { dice } = scene;
  const start = async (): Promise<Producer> => {
    const producer = scene.producer({ "transactional.id": id, "transaction.timeout.ms": dice.pick([4000, 20_000]) });
    await producer.initTransactions();
    return producer;
  };
  const fill = async (producer: Producer): Promise<Attempt> => {
    const attempt: Attempt = { id, size: dice.int(2, 5), fate: "open" };
    const number = attempts.push(attempt) - 1;
    producer.beginTransaction();
    const work: Promise<unknown>[] = [];
    for (let index = 0; index < attempt.size; index++, scene.records++) {
      work.push(
        producer.send({ topic: TOPIC, partition: dice.pick(PARTITIONS), key: `${number} ${index}`, value: "" }),
      );
    }
    work.push(producer.sendOffsetsToTransaction([{ topic: TOPIC, partition: 0, offset: number }], { groupId: id }));
    // The end of the transaction reports any failure, and need not wait for these.
    const settled = Promise.allSettled(work);
    if (dice.chance(0.7)) await settled;
    return attempt;
  };

  let producer = await start();
  while (!scene.calm) {
    const attempt = await fill(producer);
    await (dice.chance(0.1) ? scene.wait(2000, 8000) : scene.wait(300, 3000));
    const successor = dice.chance(0.1) ? await start() : undefined;
    const goesOn = await end(producer, attempt, dice.chance(0.7));
    demand(!successor || attempt.fate !== "committed", () => `a fenced producer of ${id} has committed`);
    if (successor || !goesOn) {
      await producer.close({ force: true });
      producer = successor ?? (await start());
    }
  }
  // The last transaction is left for its time-out to end.
  await fill(producer);
  await producer.flush();
  await producer.close();
}

/** Commits or aborts. Returns false if the producer is fenced, or has failed for good. */
async function end(producer: Producer, attempt: Attempt, commit: boolean): Promise<boolean> {
  attempt.fate = commit ? "unknown" : "aborted";
  try {
    await (commit ? producer.commitTransaction() : producer.abortTransaction());
    if (commit) attempt.fate = "committed";
    return true;
  } catch (error) {
    if (!(error instanceof TransactionError)) throw error;
    if (!error.mayHaveCommitted) attempt.fate = "aborted";
    return error.next === "abort" && end(producer, attempt, false);
  }
}

function hanging({ cluster }: Scene): string | undefined {
  const replicas = cluster.brokerIds.flatMap((id) => cluster.broker(id)?.replicaViews() ?? []);
  const stuck = replicas.find(({ lastStableOffset, leo }) => lastStableOffset < leo);
  return stuck && `a transaction hangs at ${partitionName(stuck)}@${stuck.lastStableOffset} on broker ${stuck.broker}`;
}

/** Starts a read_committed consumer. `read` holds the keys that it has received of each transaction. */
function startReading(scene: Scene, attempts: readonly Attempt[]): { read: Set<string>[]; isAtEnd(): boolean } {
  const read: Set<string>[] = [];
  const partitions = PARTITIONS.map((partition) => ({ topic: TOPIC, partition, offset: 0 }));
  const consumer = scene.consumer({ partitions, "isolation.level": "read_committed" });
  const consume = async (): Promise<void> => {
    for await (const record of consumer) {
      const key = String(record.key);
      const number = parseInt(key);
      const { fate } = attempts[number]!;
      demand(fate === "committed" || fate === "unknown", () => `a record of transaction ${number} (${fate}) is read`);
      demand(!read[number]?.has(key), () => `a record of transaction ${number} is read twice`);
      (read[number] ??= new Set()).add(key);
    }
  };
  background(scene.world.env, consume());
  const isAtEnd = (): boolean => {
    const histories = scene.referee.histories(TOPIC);
    return consumer.positions()?.every(({ partition, offset }) => offset >= histories[partition]!.endOffset) ?? false;
  };
  return { read, isAtEnd };
}
