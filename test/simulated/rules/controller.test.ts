import { errorName } from "@tidemark/protocol";
import { expect, test } from "vitest";
import { ELR, PartitionStage, PATIENT, SESSION_MS, TOPIC } from "../../support/partition-stage.ts";
import { storiesOn } from "../../support/stage.ts";

const story = storiesOn(PartitionStage);

const UNCLEAN = { "unclean.leader.election.enable": true };

const elect = async (s, type) =>
  errorName(
    (await s.ask("elect-leaders", { type, partitions: [{ topic: TOPIC, partition: 0 }] })).results[0].errorCode,
  );

/** Leaves broker 3 alive and out of date, and the last ISR member dead. */
async function strand(s) {
  await s.lose(3);
  await s.produce(1, "a");
  await s.lose(2);
  await s.lose(1);
  await s.act("start", 3);
}

test(
  "a restarted broker waits out its old session, and returns with a higher epoch",
  story(async (s) => {
    const { epoch, incarnationId } = s.registration(2);
    await s.act("kill", 2);
    const killedAt = s.now;
    await s.act("start", 2);
    expect(s.now - killedAt).toBeGreaterThan(SESSION_MS - 500);
    expect(s.events("registration-delayed")).toHaveLength(1);
    expect(s.registration(2).epoch).toBeGreaterThan(epoch);
    expect(s.registration(2).incarnationId).not.toBe(incarnationId);
  }),
);

test(
  "a broker begins fenced, until it has read the metadata of its own registration",
  story(async (s) => {
    const { brokerEpoch } = await s.ask("register-broker", { brokerId: 9, incarnationId: "x", host: "h", port: 1 });
    const beat = (metadataVersion) =>
      s.ask("heartbeat", { brokerId: 9, brokerEpoch, metadataVersion, wantShutDown: false });
    expect((await beat(brokerEpoch - 1)).fenced).toBe(true);
    expect((await beat(brokerEpoch)).fenced).toBe(false);
  }),
);

test(
  "a silent leader is fenced, and the first ISR member in assignment order leads, though another has more records",
  story(
    async (s) => {
      await s.act("cut", 1, 3);
      await s.produce(1, "a", { acks: 1 });
      await s.lose(1);
      expect(s.events("broker-fenced")).toMatchObject([{ broker: 1 }]);
      // Timers fire on whole milliseconds.
      expect(s.events("broker-fenced")[0].silentMs - SESSION_MS).toBeOneOf([0, 1]);
      expect(s.state).toMatchObject({ leader: 3, isr: [3, 2], leaderEpoch: 1 });
      expect(s.events("log-truncated")).toMatchObject([{ node: 2, from: 1, to: 0 }]);
    },
    { replicas: [1, 3, 2], config: PATIENT },
  ),
);

test(
  "a controlled shutdown moves leadership first, and ends only once every active broker has heard",
  story(async (s) => {
    await s.act("delay", 3, "controller", 400);
    const stopping = s.act("stop", 1);
    await s.sleep(200);
    expect(s.state.leader).toBe(2);
    expect(s.cluster.state(1)).toBe("up");
    await stopping;
    expect(s.replica(3).state.leader).toBe(2);
    expect(s.events("broker-fenced")).toMatchObject([{ broker: 1, silentMs: null }]);
  }),
);

test(
  "the last ISR member stays listed, and the partition waits for it",
  story(async (s) => {
    await strand(s);
    expect(s.state).toMatchObject({ leader: -1, isr: [1] });
    await s.act("start", 1);
    await s.until(() => s.state.isr.includes(3));
    expect(s.state.leader).toBe(1);
    expect(s.values(3)).toBe("a");
  }),
);

test(
  "an unclean winner is the whole ISR, and is recovering until it reports in",
  story(
    async (s) => {
      s.cluster.holdMs = (_, name) => (name === "alter-partition" ? 500 : 0);
      await strand(s);
      expect(s.state).toMatchObject({ leader: 3, isr: [3], recovering: true });
      await s.until(() => !s.state.recovering);
      expect(s.events("leader-elected")).toMatchObject([{ leader: 3, unclean: true }]);
    },
    { config: UNCLEAN },
  ),
);

test(
  "with unclean election on, a returning laggard still does not displace a live ISR member",
  story(
    async (s) => {
      await s.lose(1);
      await s.produce(2, "a");
      await s.act("cut", 1, 3);
      await s.act("cut", 1, 2);
      await s.act("start", 1);
      await s.lose(2);
      expect(s.state).toMatchObject({ leader: 3, isr: [3] });
    },
    { config: UNCLEAN },
  ),
);

test(
  "switching unclean election on acts at once",
  story(async (s) => {
    await strand(s);
    await s.configure(UNCLEAN);
    expect(s.state.leader).toBe(3);
  }),
);

test(
  "a requested unclean election overrides the config, and needs a leaderless partition",
  story(async (s) => {
    expect(await elect(s, "unclean")).toBe("ELECTION_NOT_NEEDED");
    await strand(s);
    expect(await elect(s, "unclean")).toBe("NONE");
    expect(s.state.leader).toBe(3);
  }),
);

test(
  "a preferred election needs the first replica in the ISR, and also runs by the clock",
  story(
    async (s) => {
      expect(await elect(s, "preferred")).toBe("ELECTION_NOT_NEEDED");
      await s.lose(1);
      expect(await elect(s, "preferred")).toBe("PREFERRED_LEADER_NOT_AVAILABLE");
      await s.act("start", 1);
      await s.until(() => s.state.isr.includes(1));
      expect(s.state.leader).toBe(2);
      await s.until(() => s.state.leader === 1);
      expect(s.events("leader-elected").at(-1).cause).toBe("preferred");
    },
    { settings: { "leader.imbalance.check.interval.seconds": 20 } },
  ),
);

test(
  "every change raises the partition epoch, and only a new leader or a removed replica the leader epoch",
  story(async (s) => {
    const epochs = () => [s.state.partitionEpoch, s.state.leaderEpoch];
    await s.lose(3);
    expect(epochs()).toEqual([1, 0]);
    await s.reassign([1, 2]);
    expect(epochs()).toEqual([2, 1]);
    await s.lose(1);
    expect(epochs()).toEqual([3, 2]);
    await s.lose(2);
    expect(epochs()).toEqual([4, 3]);
  }),
);

test(
  "a reassignment keeps the departing replica until the new one is in sync, and then deletes it",
  story(
    async (s) => {
      await s.produce(1, "a");
      await s.act("cut", 1, 3);
      await s.reassign([2, 3]);
      await s.sleep(1000);
      expect(s.state).toMatchObject({ replicas: [2, 3, 1], adding: [3], removing: [1], leader: 1 });
      await s.act("heal");
      await s.until(() => s.state.leader === 2 && s.replica(1) === undefined);
      expect(s.state).toMatchObject({ replicas: [2, 3], isr: [2, 3], adding: [] });
      const { disk, dir } = s.cluster.dataFolder(1);
      expect(s.values(3)).toBe("a");
      expect(disk.list(`${dir}/${TOPIC}-0`)).toEqual([]);
    },
    { replicas: [1, 2] },
  ),
);

test.each([
  ["under the classic rules a move waits", {}, [2, 3], [2, 3, 1]],
  ["under the current rules a move does not wait", ELR, [2, 3], [2, 3]],
  ["under the current rules a drop in replicas waits", ELR, [2], [2, 1]],
])("%s for a dead replica that stays", (_name, settings, target, replicas) =>
  story(
    async (s) => {
      await s.lose(2);
      await s.reassign(target);
      await s.sleep(SESSION_MS);
      expect(s.state.replicas).toEqual(replicas);
    },
    { replicas: [1, 2], settings },
  )(),
);

test(
  "a reassignment may shrink a topic below min.insync.replicas, and can be called off while it waits",
  story(
    async (s) => {
      await s.reassign([1]);
      await s.sleep(20);
      expect(await s.produce(1, "a")).toBe("NOT_ENOUGH_REPLICAS");
      expect(await s.reassign(null)).toBe("NO_REASSIGNMENT_IN_PROGRESS");
      await s.lose(2);
      await s.reassign([1, 2]);
      expect(await s.reassign(null)).toBe("NONE");
      expect(s.state.replicas).toEqual([1]);
    },
    { config: { "min.insync.replicas": 2 } },
  ),
);

test.each(["kill", "pause"])(
  "after a %s the controller has all its state, and fences nobody for its own absence",
  (how) =>
    story(async (s) => {
      const before = s.state;
      await s.act(how, "controller");
      await s.sleep(10 * SESSION_MS);
      expect(await s.produce(1, "a")).toBe(0);
      await s.act(how === "kill" ? "start" : "resume", "controller");
      await s.sleep(10 * SESSION_MS);
      expect((await s.cluster.metadata()).partition(TOPIC, 0)).toEqual(before);
      expect(s.events("broker-fenced")).toEqual([]);
    })(),
);

test(
  "no block of producer ids is given out twice, across a restart too",
  story(async (s) => {
    const allocate = () => s.ask("allocate-producer-ids", { brokerId: 1, brokerEpoch: s.registration(1).epoch });
    const { first, count } = await allocate();
    await s.act("kill", "controller");
    await s.act("start", "controller");
    expect((await allocate()).first).toBe(first + count);
  }),
);

test(
  "new partitions spread leaders and replicas evenly, and a dead broker's leaderships too",
  story(
    async (s) => {
      await s.ask("create-topic", { name: "wide", partitions: 24 });
      const tally = (ids) => [1, 2, 3, 4].map((id) => ids.filter((one) => one === id).length);
      const partitions = () => s.cluster.store.image.topics.get("wide").partitions;
      expect(tally(partitions().map(({ leader }) => leader))).toEqual([6, 6, 6, 6]);
      expect(tally(partitions().flatMap(({ replicas }) => replicas))).toEqual([18, 18, 18, 18]);
      await s.lose(1);
      expect(tally(partitions().map(({ leader }) => leader))).toEqual([0, 8, 8, 8]);
    },
    { brokers: 4, settings: { "default.replication.factor": 3 } },
  ),
);

test(
  "a topic that is deleted and made again starts empty, even on a broker that was away",
  story(async (s) => {
    await s.produce(1, "old");
    await s.lose(3);
    await s.ask("delete-topic", { name: TOPIC });
    await s.ask("create-topic", { name: TOPIC, assignments: [[1, 2, 3]] });
    await s.sleep(20);
    await s.produce(1, "fresh");
    await s.act("start", 3);
    await s.until(() => s.state.isr.includes(3));
    expect([1, 2, 3].map((id) => s.values(id))).toEqual(["fresh", "fresh", "fresh"]);
  }),
);

test(
  "a topic that is made again starts empty on a broker whose power cut kept its records and emptied its small files",
  story(async (s) => {
    await s.produce(1, "old");
    await s.lose(3);
    const { disk, dir } = s.cluster.dataFolder(3);
    const small = disk.list(`${dir}/${TOPIC}-0`).filter((name) => !name.endsWith(".log"));
    for (const name of small) disk.writeFile(`${dir}/${TOPIC}-0/${name}`, Buffer.alloc(0));
    await s.ask("delete-topic", { name: TOPIC });
    await s.ask("create-topic", { name: TOPIC, assignments: [[1, 2, 3]] });
    await s.sleep(20);
    await s.produce(1, "new");
    await s.act("start", 3);
    await s.until(() => s.state.isr.includes(3));
    expect([1, 2, 3].map((id) => s.values(id))).toEqual(["new", "new", "new"]);
  }),
);

test(
  "followers that hear of a topic made again before its leader does are not fenced by the old topic's epoch",
  story(async (s) => {
    await s.handTo(2);
    await s.handTo(1);
    await s.act("delay", 1, "controller", 500);
    await s.ask("delete-topic", { name: TOPIC });
    await s.ask("create-topic", { name: TOPIC, assignments: [[1, 2, 3]] });
    await s.until(() => s.replica(1)?.role.epoch === 0);
    expect(await s.produce(1, "fresh")).toBe(0);
    expect([1, 2, 3].map((id) => s.values(id))).toEqual(["fresh", "fresh", "fresh"]);
  }),
);

test.each([
  [{ name: "../x" }, "INVALID_TOPIC_EXCEPTION"],
  [{ name: TOPIC.toUpperCase() }, "INVALID_TOPIC_EXCEPTION"],
  [{ name: TOPIC }, "TOPIC_ALREADY_EXISTS"],
  [{ name: "u", partitions: 2 ** 31 - 1 }, "INVALID_PARTITIONS"],
  [{ name: "u", replicationFactor: 4 }, "INVALID_REPLICATION_FACTOR"],
  [{ name: "u", assignments: [[1, 1]] }, "INVALID_REPLICA_ASSIGNMENT"],
  [{ name: "u", settings: { "min.insync.replicas": "0" } }, "INVALID_CONFIG"],
])("the topic %j is refused with %s", (topic, error) =>
  story(async (s) => {
    expect(errorName((await s.ask("create-topic", topic)).errorCode)).toBe(error);
    expect([...s.cluster.store.image.topics.keys()]).toEqual([TOPIC]);
  })(),
);

const WITH_ELR = { settings: ELR, config: { "min.insync.replicas": 2 } };

test(
  "only a replica that leaves the ISR below min.insync.replicas becomes eligible, until the ISR recovers",
  story(async (s) => {
    await s.lose(3);
    expect(s.state).toMatchObject({ isr: [1, 2], elr: [] });
    await s.lose(2);
    expect(s.state).toMatchObject({ isr: [1], elr: [2] });
    await s.act("start", 3);
    await s.until(() => s.state.isr.includes(3));
    expect(s.state.elr).toEqual([]);
  }, WITH_ELR),
);

test(
  "a cleanly stopped eligible replica is elected over the last leader, whose power cut forfeits its claim",
  story(async (s) => {
    await s.lose(3);
    await s.produce(1, "a");
    await s.lose(2, "stop");
    await s.lose(1, "power-off");
    expect(s.state).toMatchObject({ leader: -1, isr: [], elr: [2, 1], lastKnownLeader: 1 });
    await s.act("start", 1);
    expect(s.state).toMatchObject({ leader: -1, elr: [2] });
    await s.act("start", 2);
    await s.until(() => s.state.isr.includes(1));
    expect(s.events("leader-elected")).toMatchObject([{ leader: 2, from: "elr", unclean: false }]);
    expect(s.values(1)).toBe("a");
  }, WITH_ELR),
);

test(
  "when every eligible replica has restarted uncleanly, the last known leader is elected, uncleanly",
  story(async (s) => {
    for (const id of [3, 2, 1]) await s.lose(id);
    await s.act("start", 2);
    await s.act("start", 3);
    expect(s.state).toMatchObject({ leader: -1, elr: [1] });
    await s.act("start", 1);
    expect(s.events("leader-elected")).toMatchObject([{ leader: 1, from: "last-known-leader", unclean: true }]);
  }, WITH_ELR),
);

test(
  "changing min.insync.replicas ends all eligibility",
  story(async (s) => {
    await s.lose(3);
    await s.lose(2);
    await s.configure({ "min.insync.replicas": 3 });
    expect(s.state.elr).toEqual([]);
  }, WITH_ELR),
);
