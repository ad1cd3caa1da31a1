import { beforeAll, expect, test } from "vitest";
import { actingConfigs, brokerConfigs, checkSettings, consumerConfigs, controllerConfigs } from "@tidemark/metadata";
import { formatConfigValue, KAFKA_SYNONYMS, producerConfigs, serverConfigs, topicConfigs } from "@tidemark/metadata";
import { KNOWN_DEFAULTS } from "./support/differences.ts";
import { KRAFT, ZOOKEEPER } from "./support/flavours.ts";
import { compileJava, run } from "./support/jvm.ts";

const KNOWN = { server: serverConfigs, topic: topicConfigs };
let current, classic;

beforeAll(async () => {
  [current, classic] = await Promise.all(
    [KRAFT, ZOOKEEPER].map(async ({ version }) => {
      const { classpath } = await compileJava("test/kafka/support/PrintDefaults.java", version);
      return JSON.parse((await run("java", ["-XX:TieredStopAtLevel=1", "-cp", classpath, "PrintDefaults"])).stdout);
    }),
  );
}, 600_000);

const eitherKafka = (scope) => Object.entries({ ...classic[scope], ...current[scope] });

test("every config that acts has Kafka's name and default, but for the known differences (quick)", () => {
  const scopes = {
    server: { ...brokerConfigs, ...controllerConfigs },
    topic: actingConfigs(topicConfigs),
    producer: producerConfigs,
    consumer: consumerConfigs,
  };
  const differences = Object.entries(scopes).flatMap(([scope, definitions]) =>
    Object.entries(definitions).flatMap(([name, definition]) => {
      const [, theirs] = current[scope][name] ?? [null, "no such config"];
      const ours = definition.default === null ? "" : formatConfigValue(definition.default);
      return ours === (theirs ?? "") ? [] : [[`${scope} ${name}`, [ours, theirs]]];
    }),
  );
  expect(Object.fromEntries(differences)).toEqual(KNOWN_DEFAULTS);
});

test.for(Object.keys(KNOWN))(
  "every %s config of Kafka 3.5 and 4.4 is known, and takes its default (quick)",
  (scope) => {
    expect(eitherKafka(scope).flatMap(([name]) => (name in KNOWN[scope] ? [] : name))).toEqual([]);
    for (const kafka of [classic, current]) {
      const defaults = Object.entries(kafka[scope]).map(([name, [, value]]) => [name, value ?? undefined]);
      expect(() => checkSettings(KNOWN[scope], Object.fromEntries(defaults))).not.toThrow();
    }
  },
);

test.for(Object.keys(KNOWN))("a %s config without effect has Kafka's type and default (quick)", (scope) => {
  const theirs = eitherKafka(scope).filter(([name]) => KNOWN[scope][name].inert);
  const ours = theirs.map(([name]) => {
    const { type, default: value } = KNOWN[scope][name];
    return [name, [type, value === null ? null : formatConfigValue(value)]];
  });
  expect(Object.fromEntries(ours)).toEqual(Object.fromEntries(theirs));
});

test("the synonyms are Kafka's, in its order (quick)", () => {
  expect(KAFKA_SYNONYMS).toEqual(
    Object.fromEntries(eitherKafka("synonyms").filter(([name, [first]]) => name !== first)),
  );
});
