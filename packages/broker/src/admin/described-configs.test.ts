import { expect, test } from "vitest";
import { describeEvent } from "@tidemark/wording";
import { Stage, storiesOn } from "../../../../test/support/stage.ts";

const story = storiesOn(Stage);

const GIVEN = { "log.retention.hours": 96, "log.roll.ms": 5000, "num.io.threads": 12, "ssl.key.password": "hush" };

test(
  "a broker describes what is in force under Kafka's names",
  story(
    async ({ admin, cluster }) => {
      expect(await admin.describeConfig(1)).toMatchObject({
        "log.retention.hours": { value: "96", source: "broker" },
        "log.retention.ms": { value: "345600000", source: "broker" },
        "log.roll.ms": { value: "5000" },
        "log.roll.hours": { value: "168", source: "default" },
        "log.flush.interval.ms": { value: null, source: "default" },
        "message.max.bytes": { value: "1048588", source: "default" },
        "num.io.threads": { value: "12" },
        "broker.session.timeout.ms": { value: "3000" },
        "ssl.key.password": { value: null },
        "node.id": { value: "1" },
        listeners: { value: `PLAINTEXT://${cluster.bootstrapServers}` },
      });
    },
    { brokers: 1, settings: GIVEN },
  ),
);

test(
  "a topic inherits from a synonym, and keeps a config without effect until it is deleted",
  story(
    async ({ admin, cluster }) => {
      await admin.createTopic("t", { config: { preallocate: true } });
      expect(await admin.describeConfig("t")).toMatchObject({
        "retention.ms": { value: "345600000", source: "broker" },
        preallocate: { value: "true", source: "topic" },
      });
      expect(cluster.events.map(describeEvent)).toContain(
        "topic t is created with replicas [1]; no effect in tidemark: preallocate",
      );
      await admin.alterConfig("t", { preallocate: null });
      expect((await admin.describeConfig("t"))["preallocate"]).toEqual({ value: "false", source: "default" });
      await expect(admin.alterConfig("t", { "remote.storage.enable": true, "log.roll.ms": 1 })).rejects.toThrow(
        /no tiered storage[^]*write segment.ms/,
      );
    },
    { brokers: 1, settings: GIVEN },
  ),
);

test(
  "a topic's min.compaction.lag.ms cannot exceed max.compaction.lag.ms, its own or the cluster's",
  story(
    async ({ admin }) => {
      const refused = { code: "INVALID_CONFIG", message: expect.stringContaining("is above max.compaction.lag.ms") };
      await expect(admin.createTopic("t", { config: { "min.compaction.lag.ms": 5001 } })).rejects.toMatchObject(
        refused,
      );
      await admin.createTopic("t", { config: { "min.compaction.lag.ms": 5000 } });
      await expect(admin.alterConfig("t", { "max.compaction.lag.ms": 4999 })).rejects.toMatchObject(refused);
    },
    { brokers: 1, settings: { "log.cleaner.max.compaction.lag.ms": 5000 } },
  ),
);

test(
  "with delete.topic.enable=false a topic cannot be deleted",
  story(
    async ({ admin }) => {
      await admin.createTopic("t");
      await expect(admin.deleteTopic("t")).rejects.toMatchObject({ code: "TOPIC_DELETION_DISABLED" });
      expect(await admin.listTopics()).toEqual(["t"]);
    },
    { brokers: 1, settings: { "delete.topic.enable": false } },
  ),
);
