import { expect, test } from "vitest";
import { producerConfigs } from "./client.ts";
import { formatConfigValue } from "./definition.ts";
import { serverConfigs, topicConfigs } from "./server.ts";
import { checkSettings, describeInert, pickSettings, resolveConfig, serverAndProducerConfigs } from "./settings.ts";
import { upgradeSettings } from "./settings.ts";

const server = (settings) => checkSettings(serverConfigs, settings);

test.for([
  [{ "log.retention.hours": 2 }, { "retention.ms": "7200000" }],
  [{ "log.retention.hours": -1 }, { "retention.ms": "-1" }],
  [{ "log.retention.minutes": 3, "log.retention.hours": 2 }, { "retention.ms": "180000" }],
  [{ "log.retention.hours": 2, "log.retention.ms": 5, "log.retention.minutes": 3 }, { "retention.ms": "5" }],
  [{ "retention.ms": 7, "log.retention.ms": 5 }, { "retention.ms": "7" }],
  [{ "log.cleanup.policy": "Compact, delete" }, { "cleanup.policy": "compact,delete" }],
  [{ "log.cleaner.delete.retention.ms": 5 }, { "delete.retention.ms": "5" }],
  [{ "log.cleaner.min.cleanable.ratio": 0.1 }, { "min.cleanable.dirty.ratio": "0.1" }],
  [{ "log.cleaner.min.compaction.lag.ms": 5 }, { "min.compaction.lag.ms": "5" }],
  [{ "log.cleaner.max.compaction.lag.ms": 5 }, { "max.compaction.lag.ms": "5" }],
  [{ "log.message.timestamp.after.max.ms": 5 }, { "message.timestamp.after.max.ms": "5" }],
  [{ "log.roll.hours": 1 }, { "segment.ms": "3600000" }],
  [{ "message.max.bytes": 99 }, { "max.message.bytes": "99" }],
  [{ "log.flush.interval.ms": 1 }, { "flush.ms": "1" }],
  [{ "log.message.timestamp.type": "logappendtime" }, { "message.timestamp.type": "LogAppendTime" }],
])("%j stands for %j", ([given, meant]) => {
  expect(server(given)).toEqual(meant);
  expect(server(meant)).toEqual(meant);
  const [[name, value]] = Object.entries(meant);
  expect(String(resolveConfig(topicConfigs, server(given))[name])).toBe(value);
});

test("every default is a legal value, and every synonym's is its config's", () => {
  for (const [name, { default: value, synonym, dropped }] of Object.entries(serverConfigs)) {
    if (value === null || dropped) continue;
    const meant = synonym?.of ?? name;
    expect(server({ [name]: formatConfigValue(value) })).toEqual({
      [meant]: formatConfigValue(serverConfigs[meant].default),
    });
  }
});

test("a config without effect is checked, kept and listed, and no code can read it", () => {
  const settings = checkSettings(topicConfigs, { "compression.lz4.level": "+3", preallocate: true, "retention.ms": 1 });
  expect(settings).toEqual({ "compression.lz4.level": "3", preallocate: "true", "retention.ms": "1" });
  expect(describeInert(topicConfigs, Object.keys(settings))).toEqual([
    "No effect in tidemark: compression.lz4.level, preallocate.",
  ]);
  expect(resolveConfig(topicConfigs, settings)).not.toHaveProperty("preallocate");
  expect(() => server({ "num.io.threads": "many" })).toThrow("It must be a whole number");
});

test("a value that was stored when it had no effect, and is illegal now, counts as unset", () => {
  const stored = { "compression.gzip.level": "50", "segment.index.bytes": "0", "segment.jitter.ms": "7" };
  expect(() => server(stored)).toThrow("compression.gzip.level cannot be");
  expect(server(upgradeSettings({ ...stored, "internal.segment.bytes": "9" }))).toEqual({ "segment.jitter.ms": "7" });
  expect(resolveConfig(topicConfigs, stored)).toMatchObject({ "compression.gzip.level": -1, "segment.jitter.ms": 7 });
});

test("no password, address or folder is kept", () => {
  const given = { "ssl.key.password": "a", "listener.name.x.plain.sasl.jaas.config": "b", "node.id": "${ID}" };
  expect(server({ ...given, "log.dirs": "/var", "broker.rack": "east" })).toEqual({ "broker.rack": "east" });
});

test.for([
  ["remote.storage.enable", "FALSE", "true", "tiered storage"],
  ["authorizer.class.name", "", "org.apache.kafka.metadata.authorizer.StandardAuthorizer", "no ACLs"],
  ["log.message.format.version", "2.8", "0.10.2", "before Kafka 0.11"],
  ["controlled.shutdown.max.retries", "1", "0", "hands over leadership"],
  ["log.cleaner.threads", "4", "0", "always runs the log cleaner"],
  ["group.coordinator.rebalance.protocols", "classic", "consumer", "only the classic"],
  ["log.message.timestamp.before.max.ms", "9223372036854775807", "1000", "timestamps"],
])("%s may be %j, and %j is refused with the reason", ([name, harmless, harmful, reason]) => {
  expect(() => server({ [name]: harmless })).not.toThrow();
  expect(() => server({ [name]: harmful })).toThrow(reason);
});

test.for([
  [serverConfigs, "log.retention.hour", 'Did you mean "log.retention.hours"?'],
  [serverConfigs, "MIN_INSYNC_REPLICAS", 'Did you mean "min.insync.replicas"?'],
  [serverConfigs, "min.isr", 'Did you mean "min.insync.replicas"?'],
  [serverConfigs, "confluent.balancer.enable", "Leave it out"],
  [serverConfigs, "port", "Leave it out"],
  [serverConfigs, "constructor", "Leave it out"],
  [serverConfigs, "acks", "is a producer's config"],
  [topicConfigs, "log.retention.hours", "Here, write retention.ms."],
  [topicConfigs, "num.io.threads", "is a broker's config"],
])("only a misspelling gets a guess: %$", ([definitions, name, hint]) => {
  expect(() => checkSettings(definitions, { [name]: 1 })).toThrow(hint);
});

test("all problems come in one message, up to a limit", () => {
  expect(() => server({ a: 1, "num.partitions": 0, "log.roll.hours": 0 })).toThrow(
    /^Unknown config "a".*\nnum.partitions cannot.*\nlog.roll.hours cannot.*$/,
  );
  const many = Object.fromEntries(Array.from({ length: 5000 }, (_, index) => [`name${index}`, 1]));
  expect(() => server(many)).toThrow(/"name99".*\nChecking stopped after 100 problems.$/);
});

test("a name that both a server and a producer have goes to whichever knows the value", () => {
  const settings = checkSettings(serverAndProducerConfigs, { "compression.type": "uncompressed" });
  expect([pickSettings(topicConfigs, settings), pickSettings(producerConfigs, settings)]).toEqual([settings, {}]);
});
