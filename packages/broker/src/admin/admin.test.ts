import * as kafka from "@tidemark/protocol";
import { ConfigOperation, ConfigSource, errorName, OFFSETS_TOPIC, ResourceType } from "@tidemark/protocol";
import { expect, test } from "vitest";
import { Stage, storiesOn } from "../../../../test/support/stage.ts";

const timeoutMs = 5000;
const errors = (results: { errorCode: number }[]) => results.map(({ errorCode }) => errorName(errorCode));
const topic = (resourceName: string) => ({ resourceType: ResourceType.TOPIC, resourceName });

/** Two brokers, and one connection to broker 1 on which `ask` sends bare requests. */
class AdminStage extends Stage {
  static brokers = 2;
  static settings = { "min.insync.replicas": "2" };

  async setUp() {
    const connection = await this.connect(1);
    this.ask = (api, request) => connection.request(api, request, 60_000);
  }
}

const story = storiesOn(AdminStage);

test(
  "each topic of a request has its own outcome, and the broker shows the new ones at once",
  story(async ({ ask }) => {
    const topics = [
      { name: "good", numPartitions: 2 },
      { name: "twice" },
      { name: "twice" },
      { name: "../out" },
      { name: "wide", replicationFactor: 3 },
      { name: "none", numPartitions: 0 },
      { name: "gap", assignments: [{ index: 1, replicas: [1] }] },
      { name: "both", numPartitions: 1, assignments: [{ index: 0, replicas: [1] }] },
      { name: "typo", configs: [{ name: "retention.mss", value: "1" }] },
      { name: "null", configs: [{ name: "retention.ms", value: null }] },
      { name: "table", configs: [{ name: "cleanup.policy", value: "compact,shrink" }] },
    ];
    expect(errors((await ask(kafka.CreateTopics, { topics, timeoutMs })).topics)).toEqual([
      "NONE",
      "INVALID_REQUEST",
      "INVALID_TOPIC_EXCEPTION",
      "INVALID_REPLICATION_FACTOR",
      "INVALID_PARTITIONS",
      "INVALID_REPLICA_ASSIGNMENT",
      "INVALID_REQUEST",
      "INVALID_CONFIG",
      "INVALID_CONFIG",
      "INVALID_CONFIG",
    ]);
    await ask(kafka.CreateTopics, { topics: [{ name: "rehearsal" }], timeoutMs, validateOnly: true });
    expect((await ask(kafka.Metadata, { topics: null })).topics).toMatchObject([
      { name: "good", partitions: [{}, {}] },
    ]);
  }),
);

test(
  "without a controller a request fails after one wait, however many topics it names",
  story(async ({ ask, cluster }) => {
    await cluster.pause("controller");
    const topics = Array.from({ length: 100 }, (_, index) => ({ name: `t${index}` }));
    const answer = await ask(kafka.CreateTopics, { topics, timeoutMs });
    expect(new Set(errors(answer.topics))).toEqual(new Set(["REQUEST_TIMED_OUT"]));
    expect(errors([await ask(kafka.ElectLeaders, { electionType: 0, topics: null, timeoutMs })])).toEqual([
      "REQUEST_TIMED_OUT",
    ]);
    expect(errors([await ask(kafka.FindCoordinator, { key: "g" })])).toEqual(["COORDINATOR_NOT_AVAILABLE"]);
  }),
);

test(
  "a config tells where its value comes from, and only AlterConfigs resets the others",
  story(async ({ ask }) => {
    const keys = ["min.insync.replicas", "segment.ms", "retention.ms"];
    const sources = async () =>
      (await ask(kafka.DescribeConfigs, { resources: [{ ...topic("t"), keys }] })).results[0].configs.map(
        ({ source }) => source,
      );
    const { TOPIC, STATIC_BROKER, DEFAULT } = ConfigSource;
    await ask(kafka.CreateTopics, {
      topics: [{ name: "t", configs: [{ name: "segment.ms", value: "9" }] }],
      timeoutMs,
    });
    expect(await sources()).toEqual([STATIC_BROKER, TOPIC, DEFAULT]);

    const resources = [
      { ...topic("t"), configs: [{ name: "retention.ms", operation: ConfigOperation.SET, value: "9" }] },
    ];
    await ask(kafka.IncrementalAlterConfigs, { resources });
    expect(await sources()).toEqual([STATIC_BROKER, TOPIC, TOPIC]);
    await ask(kafka.AlterConfigs, { resources });
    expect(await sources()).toEqual([STATIC_BROKER, DEFAULT, TOPIC]);
  }),
);

test(
  "a broker's configs cannot be changed, but removing a throttle succeeds",
  story(async ({ ask }) => {
    const change = (name: string, operation: number) => ({
      resourceType: ResourceType.BROKER,
      resourceName: "1",
      configs: [{ name, operation, value: "1" }],
    });
    const resources = [
      change("min.insync.replicas", ConfigOperation.SET),
      change("leader.replication.throttled.rate", ConfigOperation.DELETE),
    ];
    expect(errors((await ask(kafka.IncrementalAlterConfigs, { resources })).results)).toEqual([
      "INVALID_REQUEST",
      "NONE",
    ]);
  }),
);

test(
  "__consumer_offsets fits a small cluster, cannot grow, and stays clear of retention",
  story(async ({ ask, cluster }) => {
    expect(errors([await ask(kafka.FindCoordinator, { key: "g" })])).toEqual(["NONE"]);
    const grown = await ask(kafka.CreatePartitions, { topics: [{ name: OFFSETS_TOPIC, count: 99 }], timeoutMs });
    expect(errors(grown.topics)).toEqual(["INVALID_TOPIC_EXCEPTION"]);
    await ask(kafka.AlterConfigs, {
      resources: [{ ...topic(OFFSETS_TOPIC), configs: [{ name: "flush.ms", value: "9" }] }],
    });
    const { settings, partitions } = (await cluster.metadata())!.topics.get(OFFSETS_TOPIC)!;
    expect(settings).toMatchObject({ "flush.ms": "9", "cleanup.policy": "compact" });
    expect(partitions[0].replicas).toHaveLength(2);
  }),
);

test(
  "a list can be appended to and subtracted from, starting from its default",
  story(async ({ ask }) => {
    await ask(kafka.CreateTopics, { topics: [{ name: "t" }], timeoutMs });
    const change = async (name, operation, value) => {
      const resources = [{ ...topic("t"), configs: [{ name, operation, value }] }];
      const [error] = errors((await ask(kafka.IncrementalAlterConfigs, { resources })).results);
      const { results } = await ask(kafka.DescribeConfigs, { resources: [{ ...topic("t"), keys: [name] }] });
      return error === "NONE" ? results[0].configs[0].value : error;
    };
    expect(await change("cleanup.policy", ConfigOperation.APPEND, "compact")).toBe("delete,compact");
    expect(await change("cleanup.policy", ConfigOperation.SUBTRACT, "delete")).toBe("compact");
    expect(await change("retention.ms", ConfigOperation.APPEND, "1")).toBe("INVALID_CONFIG");
  }),
);
