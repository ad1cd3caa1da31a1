// `readLogWindow` reads a replica's files without its broker. Here it reads files that a broker really wrote.
import { Producer } from "@tidemark/client";
import { readLogWindow } from "@tidemark/cluster";
import { expect, test } from "vitest";
import { Stage, storiesOn } from "../../support/stage.ts";

const story = storiesOn(Stage);

test.each([
  { batches: "small", count: 4000, bytes: 2000 },
  { batches: "large", count: 80, bytes: 100_000 },
])("reading the end of an 8 MB log of $batches batches goes by the broker's index", ({ count, bytes }) =>
  story(
    async ({ cluster, admin }) => {
      const { env, bootstrapServers } = cluster;
      await admin.createTopic("orders");
      const producer = new Producer(env, { bootstrapServers });
      await Promise.all(
        Array.from({ length: count }, () => producer.send({ topic: "orders", value: Buffer.alloc(bytes) })),
      );

      const { disk, dir } = cluster.dataFolder(1);
      let bytesRead = 0;
      const open = (path) => {
        const file = disk.open(path);
        return { ...file, read: (position, length) => ((bytesRead += length), file.read(position, length)) };
      };
      const source = { broker: 1, dir, disk: { ...disk, open } };
      const { replicas } = readLogWindow([source], { topic: "orders", partition: 0 }, { limit: 1 });
      expect(replicas).toMatchObject([{ leo: count, records: [{ offset: count - 1 }] }]);
      expect(bytesRead).toBeGreaterThan(bytes);
      expect(bytesRead).toBeLessThan(2_000_000);
    },
    { brokers: 1 },
  )(),
);
