import { expect, test } from "vitest";
import { NotEnoughReplicasError, startCluster } from "@tidemark/cli";
import { PATIENTLY } from "../support/command.ts";

async function scrape(url: string): Promise<Record<string, number>> {
  const samples = (await (await fetch(url)).text()).split("\n").filter((line) => /^\w/.test(line));
  return Object.fromEntries(samples.map((line) => line.split(" ")).map(([series, value]) => [series, Number(value)]));
}

const replicaManager = (values: Record<string, number>) =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [`kafka_server_replicamanager_${name}`, value]));

test("the metrics follow a partition from health through lag, refusal and offline to an unclean election", async () => {
  await using cluster = await startCluster({
    brokers: 2,
    config: { "broker.session.timeout.ms": 5000, "auto.leader.rebalance.enable": false },
  });
  const { brokers, controller } = cluster.status();
  const leader = () => scrape(brokers[0].metrics);
  const ofController = () => scrape(`${controller.url}/metrics`);
  const config = { "min.insync.replicas": 2, "replica.lag.time.max.ms": 2000 };
  const orders = await cluster.createTopic("orders", { replicas: [1, 2], config });
  await leader();
  await cluster.producer().send({ topic: "orders", value: "a" });
  expect(await leader()).toMatchObject({
    ...replicaManager({ leadercount: 1, underreplicatedpartitions: 0, atminisrpartitioncount: 1 }),
    'kafka_network_requestmetrics_errors_total{request="Produce",error="NONE"}': 1,
    'kafka_network_requestmetrics_errors_total{request="Produce",error="NOT_ENOUGH_REPLICAS"}': 0,
    'tidemark_request_duration_seconds_bucket{le="+Inf",request="Produce"}': expect.toSatisfy((count) => count >= 1),
  });

  await cluster.cut(1, 2);
  await cluster.producer({ acks: 1 }).send({ topic: "orders", value: "b" });
  await orders.until({ isr: [1] });
  const refused = cluster.producer({ retries: 0 }).send({ topic: "orders", value: "c" });
  await expect(refused).rejects.toThrow(NotEnoughReplicasError);
  await expect.poll(leader, PATIENTLY).toMatchObject({
    ...replicaManager({ underreplicatedpartitions: 1, underminisrpartitioncount: 1, isrshrinks_total: 1 }),
    'kafka_network_requestmetrics_errors_total{request="Produce",error="NOT_ENOUGH_REPLICAS"}': 1,
    'tidemark_follower_lag_records{topic="orders",partition="0",follower="2"}': 1,
  });
  // Only a partition's leader reports it, so a sum over the brokers counts each partition once.
  expect(await scrape(brokers[1].metrics)).toMatchObject(replicaManager({ underreplicatedpartitions: 0 }));

  await cluster.kill(1);
  await orders.until({ leader: "none" });
  expect(await ofController()).toMatchObject({
    kafka_controller_kafkacontroller_offlinepartitionscount: 1,
    kafka_controller_kafkacontroller_fencedbrokercount: 1,
    kafka_controller_controllerstats_uncleanleaderelections_total: 0,
  });
  await cluster.admin().electLeaders("unclean");
  expect(await ofController()).toMatchObject({
    kafka_controller_kafkacontroller_offlinepartitionscount: 0,
    kafka_controller_controllerstats_uncleanleaderelections_total: 1,
  });

  // A broker that cannot register is alive, and not healthy.
  const health = async () => (await fetch(new URL("/health", brokers[0].metrics))).status;
  await cluster.isolate(1);
  await cluster.start(1);
  expect(await health()).toBe(503);
  await cluster.heal();
  await expect.poll(health, PATIENTLY).toBe(200);
  await expect.poll(() => scrape(brokers[1].metrics), PATIENTLY).toMatchObject(replicaManager({ isrexpands_total: 1 }));
});
