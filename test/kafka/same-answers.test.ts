import { resolve } from "node:path";
import { ProcessCluster } from "@tidemark/cluster/node";
import { expect, onTestFinished, test } from "vitest";
import { KRAFT } from "./support/flavours.ts";
import { SMALL_JVM } from "./support/jvm.ts";
import { KafkaCluster } from "./support/kafka-cluster.ts";
import { ONE_BROKER, sendRawRequests } from "./support/raw-requests.ts";

test("the same raw requests get the same answers (quick)", async () => {
  const spec = { brokers: 1, settings: ONE_BROKER };
  const jvmFlags = () => SMALL_JVM;
  const kafka = await KafkaCluster.start({ ...spec, flavour: KRAFT, jvmFlags, proxies: false });
  onTestFinished(() => kafka.close());
  const tidemark = await ProcessCluster.start({ ...spec, bundleDir: resolve("dist") });
  onTestFinished(() => tidemark.close());
  const [ours, theirs] = await Promise.all(
    [tidemark, kafka].map((one) => sendRawRequests(one.env, one.bootstrapServers)),
  );
  expect(ours).toEqual(theirs);
});
