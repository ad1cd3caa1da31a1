import { MetadataImage } from "@tidemark/metadata";
import { sleep } from "@tidemark/runtime";
import { simulate } from "@tidemark/simulator";
import { expect, test } from "vitest";
import { CLUSTER, topicRecords } from "../test/store-contract.ts";
import { Controller } from "./controller.ts";
import { Decision } from "./decision.ts";
import { MetadataLog } from "./metadata-log.ts";

const BROKERS = [1, 2, 3, 4];
const registration = (id) => ({ type: "broker", id, epoch: id, incarnationId: "first", fenced: id === 3 });
const [TOPIC, firstState] = topicRecords("t", 1);

// Replicas 1, 2 and 3 hold the partition. Broker 1 leads, and broker 3 is fenced.
const PARTITION = { ...firstState, isr: [1, 2], leaderEpoch: 5, partitionEpoch: 7 };
const RECORDS = [{ ...CLUSTER, nextProducerId: 1000 }, ...BROKERS.map(registration), TOPIC, PARTITION];
const STORED = { version: 9, full: true, records: RECORDS };
const changed = (fields) => ({ ...PARTITION, partitionEpoch: 8, ...fields });

test.for([
  ["a leader is a replica", changed({ leader: 4, leaderEpoch: 6 })],
  ["a leader is in the ISR", changed({ isr: [2] })],
  ["a leader is neither fenced nor shutting down", changed({ leader: 3, isr: [3], leaderEpoch: 6 })],
  ["only replicas are in the ISR", changed({ isr: [1, 4] })],
  ["only replicas are in the ISR", changed({ replicas: [1, 3] })],
  ["no broker counts twice", changed({ isr: [1, 1] })],
  ["only replicas are eligible leader replicas", changed({ elr: [4] })],
  ["no eligible leader replica is in the ISR", changed({ elr: [2] })],
  ["every change raises the partition epoch", changed({ partitionEpoch: 7 })],
  ["a leader epoch never falls", changed({ leaderEpoch: 4 })],
  ["a new leader has a new epoch", changed({ leader: 2 })],
  ["a process keeps its broker epoch", { ...registration(3), epoch: 10 }],
  ["a new process has a higher broker epoch", { ...registration(3), incarnationId: "second" }],
  ["a new process begins fenced", { ...registration(1), incarnationId: "second", epoch: 10 }],
  ["a cluster keeps its id", { ...RECORDS[0], clusterId: "another" }],
  ["no producer id is given out twice", CLUSTER],
])("a record is stopped by the invariant that %s", ([invariant, record]) => {
  expect(() => new Decision(new MetadataImage().apply(STORED)).put(record)).toThrow(invariant);
});

test("a decision that breaks an invariant is not stored, applied or reported", () =>
  simulate(1, async ({ env }) => {
    const log = new MetadataLog(env, { write: expect.unreachable }, expect.unreachable);
    log.image.apply(STORED);
    const decided = log.decide((decision) => {
      decision.report({ kind: "broker-unfenced", broker: 3 });
      decision.put(changed({ leader: 2 }));
    });
    await expect(decided).rejects.toThrow("a new leader has a new epoch");
    expect(log.image.partition("t", 0)).toEqual(PARTITION);
  }));

// Release 0.1 could leave a broker in the ISR that is no replica.
const OLD_PARTITION = { ...PARTITION, partition: 1, leader: -1, isr: [4] };

test.for([1, 2, 3, 4, 5, 6])("no run of requests and restarts breaks an invariant (seed %i)", (seed) =>
  simulate(seed, async ({ env, dice }) => {
    let controller;
    const restart = async () => {
      const stored = controller?.image.snapshot() ?? { version: 9, records: [...RECORDS, OLD_PARTITION] };
      const settings = {
        "eligible.leader.replicas.enable": String(dice.chance(0.6)),
        "unclean.leader.election.enable": String(dice.chance(0.3)),
        "min.insync.replicas": dice.pick(["1", "2", "3"]),
      };
      const store = { load: async () => stored, write: async () => {} };
      controller?.stop();
      controller = new Controller(env, { store, settings, emit() {}, coldStart: dice.chance(0.2) ? BROKERS : [] });
      await controller.start();
    };
    // A list may be empty, name a broker twice, or name broker 5, which does not exist.
    const someIds = () =>
      Array.from({ length: dice.pick([0, 1, 2, 2, 3, 3]) }, () => dice.pick([...BROKERS, ...BROKERS, 5]));
    const sender = (brokerId) => ({ brokerId, brokerEpoch: controller.image.brokers.get(brokerId)?.epoch ?? -1 });
    const heartbeat = (id, wantShutDown) => ["heartbeat", { ...sender(id), metadataVersion: 1e6, wantShutDown }];
    const propose = (state, isr) => [
      "alter-partition",
      { ...sender(state.leader), proposals: [{ ...state, topicId: TOPIC.id, isr: isr.map(sender) }] },
    ];
    const requests = [
      (id) => heartbeat(id, false),
      (id) => heartbeat(id, dice.chance(0.3)),
      (id) => {
        const previousBrokerEpoch = dice.chance(0.5) ? sender(id).brokerEpoch : -1;
        return ["register-broker", { brokerId: id, incarnationId: String(env.random()), previousBrokerEpoch }];
      },
      (id, state) => propose(state, [...state.isr, id]),
      (_, state) => propose(state, [state.leader, ...someIds()]),
      (_, state) => ["reassign", { partitions: [{ ...state, replicas: dice.chance(0.3) ? null : someIds() }] }],
      () => ["elect-leaders", { type: dice.pick(["preferred", "unclean"]) }],
      () => ["alter-topic-config", { name: "t", changes: { "min.insync.replicas": dice.pick(["1", "2", null]) } }],
    ];

    await restart();
    for (let step = 0; step < 2000; step++) {
      if (dice.chance(0.02)) await restart();
      // Sessions run out meanwhile, so some brokers are fenced.
      if (dice.chance(0.1)) await sleep(env.clock, 1000);
      await controller.handle(...dice.pick(requests)(dice.pick(BROKERS), dice.pick(controller.image.partitions())));
    }
    controller.stop();
    expect(controller.image.partition("t", 0).leaderEpoch).toBeGreaterThan(PARTITION.leaderEpoch + 10);
  }),
);
