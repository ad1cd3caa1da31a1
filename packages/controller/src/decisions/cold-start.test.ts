import { expect, test } from "vitest";
import { sleep } from "@tidemark/runtime";
import { simulate } from "@tidemark/simulator";
import { Controller } from "../controller.ts";

const BROKERS = [1, 2, 3];

/** Broker 3 leads, 2 is in sync and 1 is stale. Then all stop, and come back slowly in `order`. */
function restart(order: number[], { elr = false, crashed = [] as number[], interrupted = false } = {}) {
  return simulate(1, async ({ env }) => {
    const stored = { version: 0, records: new Map() };
    const store = {
      load: async () => ({ version: stored.version, records: [...stored.records.values()] }),
      async write({ version, put }) {
        stored.version = version;
        for (const [key, record] of put) stored.records.set(key, record);
      },
    };
    const settings = { "unclean.leader.election.enable": "true", "eligible.leader.replicas.enable": String(elr) };
    const elections = [];
    const emit = (event) => event.kind === "leader-elected" && elections.push(`${event.leader} from ${event.from}`);
    let controller;
    const start = async () => {
      controller?.stop();
      await (controller = new Controller(env, { store, settings, emit, coldStart: BROKERS })).start();
    };
    const epochOf = (id) => controller.image.brokers.get(id)?.epoch;
    const beat = (id, wantShutDown = false) =>
      controller.handle("heartbeat", { brokerId: id, brokerEpoch: epochOf(id), metadataVersion: 1e6, wantShutDown });
    const join = async (ids) => {
      for (const [index, id] of ids.entries()) {
        const previousBrokerEpoch = crashed.includes(id) ? -1 : epochOf(id);
        const incarnationId = `${id}@${controller.image.version}`;
        await sleep(env.clock, 60_000);
        await controller.handle("register-broker", {
          brokerId: id,
          incarnationId,
          host: "h",
          port: id,
          previousBrokerEpoch,
        });
        for (const running of ids.slice(0, index + 1)) await beat(running);
      }
    };

    await start();
    await join(BROKERS);
    await controller.handle("create-topic", { name: "t", assignments: [[3, 2, 1]] });
    await controller.handle("reassign", { partitions: [{ topic: "t", partition: 0, replicas: BROKERS }] });
    await beat(1, true);
    if (interrupted) await start().then(() => join([2]));
    await start();
    await join(order);
    controller.stop();
    return { elections, isr: controller.image.partition("t", 0).isr };
  });
}

test.for([
  [[1, 2, 3], {}],
  [[3, 1, 2], {}],
  [[2, 3, 1], { elr: true }],
  [[1, 3, 2], { crashed: [1] }],
  [[1, 2, 3], { interrupted: true }],
])("brokers that return in the order %j (%j) give the partition back to its leader", async ([order, options]) => {
  expect(await restart(order, options)).toEqual({ elections: ["3 from isr"], isr: [3, 2] });
});

test.for([
  [{ crashed: [3] }, "2 from isr"],
  [{ crashed: [3], elr: true }, "2 from isr"],
  [{ crashed: [2] }, "3 from isr"],
  [{ crashed: [2, 3] }, "3 from isr"],
  [{ crashed: [2, 3], elr: true }, "3 from last-known-leader"],
])("a broker that did not flush is not preferred to one that did (%j)", async ([options, election]) => {
  expect(await restart(BROKERS, options)).toEqual({ elections: [election], isr: [Number(election[0])] });
});
