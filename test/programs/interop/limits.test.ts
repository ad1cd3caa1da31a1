import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { describeEvent } from "@tidemark/wording";
import { java } from "./support/clients.ts";
import { InteropCluster } from "./support/cluster.ts";
import { Program, run } from "../support/programs.ts";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

let cluster: InteropCluster;
beforeAll(async () => void (cluster = await InteropCluster.start(1)));
beforeEach(() => void cluster.events.splice(0));
afterAll(() => cluster?.close());

const expectLogged = (text: string) => expect.poll(() => cluster.events.map(describeEvent).join("\n")).toContain(text);

function kafkaTopics(args: string, properties = "") {
  const file = join(cluster.nodes.dataFolder(1).dir, "..", "client.properties");
  writeFileSync(file, properties);
  const connection = ["--bootstrap-server", cluster.servers, "--command-config", file];
  return java("org.apache.kafka.tools.TopicCommand", ...connection, ...args.split(" "));
}

// A client that kept retrying would end in a time-out of its own, or not at all.
test("Java gives up on SASL at the broker's refusal", async () => {
  const login = 'org.apache.kafka.common.security.plain.PlainLoginModule required username="u" password="p";';
  const properties = `security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.jaas.config=${login}`;
  await expect(run(kafkaTopics("--list", properties))).rejects.toThrow("mechanism 'PLAIN' not enabled in the server");
  await expectLogged("tidemark has no SASL");
});

test("librdkafka reports that SASL is refused", async () => {
  const settings = ["security.protocol=SASL_PLAINTEXT", "sasl.mechanism=PLAIN", "sasl.username=u", "sasl.password=p"];
  await using kcat = new Program(["kcat", "-L", "-b", cluster.servers, ...settings.flatMap((each) => ["-X", each])]);
  await expect.poll(() => kcat.stderr).toContain("Unsupported SASL mechanism");
  await expectLogged("tidemark has no SASL");
});

test("a TLS handshake is cut off", async () => {
  await using kcat = new Program(["kcat", "-L", "-b", cluster.servers, "-X", "security.protocol=SSL"]);
  await expect.poll(() => kcat.stderr).toContain("SSL handshake failed");
  await expectLogged("the client speaks TLS");
});
