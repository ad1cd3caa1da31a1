import { expect, test } from "vitest";
import { storiesOn } from "../../../../test/support/stage.ts";
import { drain, failureOf, Scene } from "../../test/scene.ts";
import { Admin } from "./admin.ts";

const story = storiesOn(Scene);

const T0 = { topic: "t", partition: 0 };

test(
  "a topic is created, grown, configured and deleted, and each step shows at once",
  story(async ({ admin }) => {
    await admin.createTopic("t", { partitions: 2, replicationFactor: 3, config: { "min.insync.replicas": 2 } });
    await admin.createPartitions("t", 3, [[3, 2, 1]]);
    expect((await admin.describeTopics(["t"]))[0]!.partitions[2]).toMatchObject({ leader: 3, replicas: [3, 2, 1] });
    await admin.alterConfig("t", { "retention.ms": 5, "min.insync.replicas": null });
    expect(await admin.describeConfig("t")).toMatchObject({
      "retention.ms": { value: "5", source: "topic" },
      "min.insync.replicas": { value: "1", source: "default" },
    });
    expect(await admin.listTopics()).toEqual(["t"]);
    await admin.deleteTopic("t");
    expect(await admin.listTopics()).toEqual([]);
  }),
);

test(
  "a refusal carries Kafka's name for it, and is not retried",
  story(async (scene) => {
    const { admin } = scene;
    await scene.topic();
    const start = scene.now;
    const code = async (call: Promise<unknown>) => (await failureOf(call)).code;
    expect(await code(admin.createTopic("t"))).toBe("TOPIC_ALREADY_EXISTS");
    expect(await code(admin.createTopic("u", { replicationFactor: 4 }))).toBe("INVALID_REPLICATION_FACTOR");
    expect(await code(admin.alterConfig("t", { "min.insync": 2 }))).toBe("INVALID_CONFIG");
    expect(await code(admin.deleteTopic("u"))).toBe("UNKNOWN_TOPIC_OR_PARTITION");
    expect(await code(admin.listOffsets("u"))).toBe("UNKNOWN_TOPIC_OR_PARTITION");
    expect(await code(admin.deleteGroup("g"))).toBe("GROUP_ID_NOT_FOUND");
    await expect(admin.alterConfig("t", { "retention.ms": "9".repeat(40_000) })).rejects.toMatchObject({
      name: "BadInputError",
    });
    const nowhere = new Admin(scene.env, { bootstrapServers: "127.0.0.1:1" });
    expect(await code(nowhere.listTopics())).toBe("BROKER_NOT_AVAILABLE");
    expect(scene.now - start).toBeLessThan(1000);
  }),
);

test(
  "leaders are elected and replicas moved",
  story(async (scene) => {
    await scene.topic({}, [[1, 2]]);
    expect(await scene.admin.electLeaders("preferred", [T0])).toEqual([{ ...T0, error: "ELECTION_NOT_NEEDED" }]);
    await scene.admin.reassign([{ ...T0, replicas: [3, 1] }]);
    await scene.reach({ replicas: [3, 1], isr: [3, 1] });
    expect(await scene.admin.electLeaders("preferred")).toEqual([T0]);
    await scene.reach({ leader: 3 });
  }),
);

test(
  "offsets and groups are listed",
  story(async (scene) => {
    const { admin } = scene;
    await scene.topic({}, [[1], [2]]);
    await scene.write("ab");
    expect((await admin.listOffsets("t")).map(({ offset }) => offset)).toEqual([2, 0]);
    expect(await admin.listOffsets("t", "earliest", [1])).toEqual([{ topic: "t", partition: 1, offset: 0 }]);
    const consumer = scene.consumer({ "group.id": "g" });
    await drain(consumer);
    expect(await admin.listGroups()).toEqual([{ groupId: "g", state: "Stable" }]);
    expect(await admin.describeGroups(["g"])).toMatchObject([
      { protocol: "range", members: [{ assignment: [T0, { partition: 1 }] }] },
    ]);
    await consumer.close();
    await admin.deleteGroup("g");
    expect(await admin.listGroups()).toEqual([]);
  }),
);

test(
  "a call avoids a broker that is cut off, and times out without a controller",
  story(async (scene) => {
    await scene.act("isolate", 1);
    await scene.topic({}, [[2]]);
    await scene.act("kill", "controller");
    expect(await failureOf(scene.admin.createTopic("u"))).toMatchObject({ code: "REQUEST_TIMED_OUT" });
  }),
);

test(
  "a change that worked without an answer is not reported as a failure by its retry",
  story(async (scene) => {
    const admin = new Admin(scene.env, {
      bootstrapServers: scene.cluster.bootstrapServers,
      "request.timeout.ms": 3000,
      "retry.backoff.ms": 2000,
    });
    const late = new Set(["create-topic", "create-partitions", "delete-topic"]);
    scene.cluster.holdMs = (_broker, name) => (late.delete(name) ? 3500 : 0);
    await admin.createTopic("t");
    await admin.createPartitions("t", 2);
    late.add("create-topic");
    expect(await failureOf(admin.createTopic("t"))).toMatchObject({ code: "TOPIC_ALREADY_EXISTS" });
    await admin.deleteTopic("t");
    expect([...late]).toEqual([]);
  }),
);
