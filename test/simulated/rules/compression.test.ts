import { BatchAttribute, CODECS, Fetch, errorName, readBatchHeader, recompressBatch } from "@tidemark/protocol";
import { expect, test } from "vitest";
import { ELR, PartitionStage, TOPIC } from "../../support/partition-stage.ts";
import { storiesOn } from "../../support/stage.ts";

const story = storiesOn(PartitionStage);

const codecsOn = (s, id) =>
  [...s.log(id).batchesFrom(0)].map(({ header }) => CODECS[header.attributes & BatchAttribute.codec]);
const LETTERS = "a".repeat(200);

test.each(["uncompressed", "gzip", "snappy", "lz4", "zstd"])("every replica stores any batch as %s", (type) =>
  story(
    async (s) => {
      for (const codec of CODECS) await s.produce(1, recompressBatch(s.batch("ab"), codec));
      expect(codecsOn(s, 2)).toEqual(CODECS.map(() => (type === "uncompressed" ? "none" : type)));
      expect((await s.fetch(1, 0)).values).toBe("ab".repeat(CODECS.length));
    },
    { config: { "compression.type": type } },
  )(),
);

test(
  "a batch must be small enough both as it is sent and as it is stored",
  story(
    async (s) => {
      const small = () => recompressBatch(s.batch(LETTERS), "gzip");
      expect(readBatchHeader(small()).size).toBeLessThan(1000);
      expect(await s.produce(1, small())).toBe(0);
      await s.configure({ "compression.type": "gzip" });
      await s.sleep(20);
      expect(await s.produce(1, LETTERS)).toBe("MESSAGE_TOO_LARGE");
      await s.configure({ "compression.type": "uncompressed" });
      await s.sleep(20);
      expect(await s.produce(1, small())).toBe("MESSAGE_TOO_LARGE");
    },
    { config: { "max.message.bytes": 1000 } },
  ),
);

test.each([
  [{}, 9, "UNSUPPORTED_COMPRESSION_TYPE"],
  [{}, 10, "NONE"],
  [ELR, 9, "NONE"],
])("under %j, a Fetch of version %i from a zstd topic gets %s", (settings, version, error) =>
  story(
    async (s) => {
      const topics = [{ name: TOPIC, partitions: [{ index: 0, fetchOffset: 0, maxBytes: 999 }] }];
      const answer = await s.request(1, Fetch, { maxWaitMs: 0, minBytes: 0, maxBytes: 999, topics }, version);
      expect(errorName(answer.topics[0].partitions[0].errorCode)).toBe(error);
    },
    { settings, config: { "compression.type": "zstd" } },
  )(),
);
