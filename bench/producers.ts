// tidemark's Producer against kafkajs, on one tidemark cluster, both with acks=all and idempotence.
import { Producer } from "@tidemark/client";
import kafkajs from "kafkajs";
import { Figures } from "./figures.ts";
import { timed } from "./generators.ts";
import { env, expectStored, startTidemark, withTopic } from "./systems.ts";

interface Client {
  /** Sends `count` records, and resolves once all are acknowledged. */
  send(topic: string, count: number): Promise<unknown>;
  close(): Promise<void>;
}

const value = Buffer.alloc(100, "x");
const WINDOWS = 5;

const clients = {
  async tidemark(bootstrapServers: string): Promise<Client> {
    const producer = new Producer(env, { bootstrapServers });
    return {
      send: (topic, count) => Promise.all(Array.from({ length: count }, () => producer.send({ topic, value }))),
      close: () => producer.close(),
    };
  },
  async kafkajs(bootstrapServers: string): Promise<Client> {
    const kafka = new kafkajs.Kafka({ brokers: bootstrapServers.split(","), logLevel: kafkajs.logLevel.NOTHING });
    const producer = kafka.producer({ idempotent: true, createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
    await producer.connect();
    return {
      // kafkajs batches only what one call is given, so it gets the whole group at once.
      send: (topic, count) => producer.send({ topic, messages: Array.from({ length: count }, () => ({ value })) }),
      close: () => producer.disconnect(),
    };
  },
};

export async function producers(rounds: number, records: number): Promise<Figures<keyof typeof clients>> {
  const figures = new Figures<keyof typeof clients>(["tidemark", "kafkajs"]);
  const system = await startTidemark();
  const measure = (name: keyof typeof clients, group: number): Promise<number> =>
    withTopic(system, { partitions: 12 }, async (topic, admin) => {
      const client = await clients[name](system.bootstrapServers);
      const sendShare = async (): Promise<void> => {
        for (let sent = 0; sent < records / WINDOWS; sent += group) await client.send(topic, group);
      };
      const seconds = await timed(() => Promise.all(Array.from({ length: WINDOWS }, sendShare)));
      await client.close();
      await expectStored(admin, topic, records);
      return records / seconds;
    });
  try {
    for (let round = 0; round <= rounds; round++) {
      for (const group of [100, 2000]) {
        for (const name of ["tidemark", "kafkajs"] as const) {
          const rate = await measure(name, group);
          if (round > 0) figures.add(`${WINDOWS} groups of ${group} records in flight, records/s`, name, rate);
        }
      }
    }
    return figures;
  } finally {
    await system.close();
  }
}
