import { brokerConfigs, consumerConfigs, controllerConfigs, formatConfigValue } from "@tidemark/protocol";
import { producerConfigs, topicConfigs } from "@tidemark/protocol";
import { expect, test } from "vitest";
import { KNOWN_DEFAULTS } from "./differences.ts";
import { KAFKA_VERSION } from "./jars.ts";
import { compileJava, run } from "./jvm.ts";

const SCOPES = {
  server: { ...brokerConfigs, ...controllerConfigs },
  topic: topicConfigs,
  producer: producerConfigs,
  consumer: consumerConfigs,
};

test("every config has Kafka's name and default, but for those listed (quick)", async () => {
  const { classpath } = await compileJava("test/kafka/PrintDefaults.java", KAFKA_VERSION);
  const kafka = JSON.parse((await run("java", ["-XX:TieredStopAtLevel=1", "-cp", classpath, "PrintDefaults"])).stdout);
  const differences = Object.entries(SCOPES).flatMap(([scope, definitions]) =>
    Object.entries(definitions).flatMap(([name, definition]) => {
      const [ours, theirs] = [formatConfigValue(definition.default), kafka[scope][name] ?? "no such config"];
      return ours === theirs ? [] : [[`${scope} ${name}`, [ours, theirs]]];
    }),
  );
  expect(Object.fromEntries(differences)).toEqual(KNOWN_DEFAULTS);
});
