import * as kafka from "@tidemark/protocol";
import type { Settings } from "@tidemark/metadata";
import { ConsumerSubscription, errorName, OFFSETS_TOPIC, Writer } from "@tidemark/protocol";
import type { Api, Encodable, Fields } from "@tidemark/protocol";
import { parseAddress } from "@tidemark/runtime";
import { describe, expect, test } from "vitest";
import { Stage, storiesOn } from "../../../../test/support/stage.ts";

const SESSION_MS = 10_000;
const REBALANCE_MS = 20_000;
const MINUTE_MS = 60_000;

/** Broker 1 is the first coordinator of every group. The helpers send bare requests, with no client in between. */
class GroupStage extends Stage {
  static settings = { "auto.leader.rebalance.enable": "false" };
  pollMs = 100;

  async setUp() {
    for (const topic of [OFFSETS_TOPIC, "t", "other"]) await this.createTopic(topic);
  }

  /** Sends a request to the current coordinator. During a failover it waits for the next one. */
  async ask<Req extends Fields, Res extends Fields>(api: Api<Req, Res>, request: Encodable<Req>) {
    let leader = 0;
    await this.until(async () => {
      ({ leader } = await this.offsetsPartition());
      if (leader < 0 || this.cluster.state(leader) !== "up") return false;
      return (await this.request(leader, kafka.OffsetFetch, { groupId: "g", topics: [] })).errorCode === 0;
    });
    return this.request(leader, api, request);
  }

  async offsetsPartition() {
    return (await this.cluster.metadata())!.partition(OFFSETS_TOPIC, 0)!;
  }

  untilIsr(...isr: number[]) {
    return this.until(async () => (await this.offsetsPartition()).isr.toSorted((a, b) => a - b).join() === isr.join());
  }

  async createTopic(name: string, settings: Settings = {}) {
    const configs = Object.entries(settings).map(([name, value]) => ({ name, value }));
    const topics = [{ name, assignments: [{ index: 0, replicas: [1, 2, 3] }], configs }];
    expect((await this.request(2, kafka.CreateTopics, { topics, timeoutMs: 5000 })).topics[0].errorCode).toBe(0);
  }

  async commit(offset: number, { groupId = "g", topic = "t", metadata = "", ...from }: CommitOptions = {}) {
    const topics = [{ name: topic, partitions: [{ index: 0, offset, metadata }] }];
    return errorName(
      (await this.ask(kafka.OffsetCommit, { groupId, topics, ...from })).topics[0].partitions[0].errorCode,
    );
  }

  async committed(groupId = "g", name = "t") {
    const { topics } = await this.ask(kafka.OffsetFetch, { groupId, topics: [{ name, partitions: [0] }] });
    return topics[0].partitions[0].offset;
  }

  async group() {
    return (await this.ask(kafka.DescribeGroups, { groups: ["g"] })).groups[0];
  }

  untilState(state: string) {
    return this.until(async () => (await this.group()).state === state);
  }

  /** Resolves with the members of a new, stable group. The first member is the group's leader. */
  async stableGroup(size: number) {
    const members = Array.from({ length: size }, () => new Member(this));
    for (const member of members) await member.enrol();
    const { leader } = (await Promise.all(members.map((member) => member.join())))[0];
    await Promise.all(members.map((member) => member.sync(members)));
    return members.sort((a, b) => Number(b.memberId === leader) - Number(a.memberId === leader));
  }
}

interface CommitOptions {
  groupId?: string;
  topic?: string;
  metadata?: string;
  memberId?: string;
  generationId?: number;
}

class Member {
  memberId = "";
  generationId = -1;

  constructor(
    private readonly stage: GroupStage,
    private readonly protocols = ["range"],
  ) {}

  get id() {
    return { groupId: "g", memberId: this.memberId, generationId: this.generationId };
  }

  async enrol() {
    expect(errorName((await this.join()).errorCode)).toBe("MEMBER_ID_REQUIRED");
    return this;
  }

  async join(sessionTimeoutMs = SESSION_MS) {
    const writer = new Writer();
    ConsumerSubscription.write(writer, { topics: ["t"], userData: Buffer.alloc(0) }, { version: 0, flexible: false });
    const metadata = Buffer.concat(writer.finish());
    const protocols = this.protocols.map((name) => ({ name, metadata }));
    const timeouts = { sessionTimeoutMs, rebalanceTimeoutMs: REBALANCE_MS };
    const joined = await this.stage.ask(kafka.JoinGroup, {
      ...this.id,
      ...timeouts,
      protocolType: "consumer",
      protocols,
    });
    ({ memberId: this.memberId, generationId: this.generationId } = joined);
    return joined;
  }

  /** A group leader gives each of `members` that member's own id as its assignment. */
  async sync(members: Member[] = [this]) {
    const assignments = members.map(({ memberId }) => ({ memberId, assignment: Buffer.from(memberId) }));
    const { errorCode, assignment } = await this.stage.ask(kafka.SyncGroup, { ...this.id, assignments });
    return errorCode === 0 ? String(assignment) : errorName(errorCode);
  }

  async heartbeat() {
    return errorName((await this.stage.ask(kafka.Heartbeat, this.id)).errorCode);
  }

  async heartbeatFor(virtualMs: number) {
    for (let passed = 0; passed < virtualMs; passed += 2000) {
      await this.heartbeat();
      await this.stage.sleep(2000);
    }
  }
}

const story = storiesOn(GroupStage);

describe("membership", () => {
  test(
    "a newcomer starts a rebalance, and each member gets the share that the leader gave it",
    story(async (stage) => {
      const [first] = await stage.stableGroup(1);
      const second = await new Member(stage).enrol();
      const secondJoined = second.join();
      await stage.untilState("PreparingRebalance");
      expect(await first.heartbeat()).toBe("REBALANCE_IN_PROGRESS");
      expect(await stage.commit(5, first.id)).toBe("NONE");

      expect(await first.join()).toMatchObject({ generationId: 2, leader: first.memberId, members: [{}, {}] });
      expect(await secondJoined).toMatchObject({ generationId: 2, members: [] });
      expect(await stage.commit(6, first.id)).toBe("REBALANCE_IN_PROGRESS");
      expect(await Promise.all([second.sync([]), first.sync([first, second])])).toEqual([
        second.memberId,
        first.memberId,
      ]);
      expect(await stage.commit(7, { ...first.id, generationId: 1 })).toBe("ILLEGAL_GENERATION");
      expect(await stage.committed()).toBe(5);
    }),
  );

  test(
    "a silent member is removed, and can no longer commit",
    story(async (stage) => {
      const [alive, silent] = await stage.stableGroup(2);
      await alive.heartbeatFor(SESSION_MS + 2000);
      expect(await alive.heartbeat()).toBe("REBALANCE_IN_PROGRESS");
      expect(await stage.commit(1, silent.id)).toBe("UNKNOWN_MEMBER_ID");
      expect((await alive.join()).members).toHaveLength(1);
    }),
  );

  test(
    "a member that heartbeats but does not rejoin is left behind",
    story(async (stage) => {
      const [leader, stuck] = await stage.stableGroup(2);
      const [joined] = await Promise.all([leader.join(), stuck.heartbeatFor(REBALANCE_MS + 2000)]);
      expect(joined.members).toMatchObject([{ memberId: leader.memberId }]);
      expect(await stuck.heartbeat()).toBe("UNKNOWN_MEMBER_ID");
    }),
  );

  test(
    "a leader that never sends the assignment does not block the group",
    story(async (stage) => {
      const [leader, follower] = await stage.stableGroup(2);
      const rejoined = leader.join();
      await stage.untilState("PreparingRebalance");
      await Promise.all([rejoined, follower.join()]);
      const [synced] = await Promise.all([follower.sync([]), leader.heartbeatFor(REBALANCE_MS + 2000)]);
      expect(synced).toBe("REBALANCE_IN_PROGRESS");
      expect(await follower.join()).toMatchObject({ leader: follower.memberId });
    }),
  );

  test(
    "a follower that repeats its join causes no rebalance",
    story(async (stage) => {
      const [leader, follower] = await stage.stableGroup(2);
      expect(await follower.join()).toMatchObject({ errorCode: 0, generationId: 1 });
      expect(await leader.heartbeat()).toBe("NONE");
    }),
  );

  test(
    "members vote among the protocols that all support, and a member with none of them is refused",
    story(async (stage) => {
      const wishes = [
        ["sticky", "range", "roundrobin"],
        ["roundrobin", "range"],
        ["roundrobin", "sticky", "range"],
      ];
      const members = await Promise.all(wishes.map((protocols) => new Member(stage, protocols).enrol()));
      const joined = await Promise.all(members.map((member) => member.join()));
      expect(joined.map(({ protocolName }) => protocolName)).toEqual(["roundrobin", "roundrobin", "roundrobin"]);
      expect(errorName((await new Member(stage, ["sticky"]).join()).errorCode)).toBe("INCONSISTENT_GROUP_PROTOCOL");
      expect(errorName((await new Member(stage).join(5999)).errorCode)).toBe("INVALID_SESSION_TIMEOUT");
    }),
  );

  test(
    "members that start within the initial delay share the first generation",
    story(
      async (stage) => {
        const early = (await new Member(stage).enrol()).join();
        await stage.sleep(2000);
        const late = (await new Member(stage).enrol()).join();
        expect(await Promise.all([early, late])).toMatchObject([
          { generationId: 1, members: [{}, {}] },
          { generationId: 1 },
        ]);
      },
      { settings: { "group.initial.rebalance.delay.ms": "3000" } },
    ),
  );
});

describe("failover", () => {
  test(
    "the next coordinator has the commits and the generation, so nobody rejoins",
    story(async (stage) => {
      const [leader, follower] = await stage.stableGroup(2);
      await stage.commit(42, leader.id);
      expect(errorName((await stage.request(2, kafka.Heartbeat, leader.id)).errorCode)).toBe("NOT_COORDINATOR");
      await stage.cluster.kill(1);
      expect(await stage.committed()).toBe(42);
      expect(await stage.ask(kafka.FindCoordinator, { key: "g" })).toMatchObject({ nodeId: 2 });
      expect(await leader.heartbeat()).toBe("NONE");
      expect(await follower.sync([])).toBe(follower.memberId);
    }),
  );

  test(
    "a waiting join is answered NOT_COORDINATOR when its coordinator hands over",
    story(async (stage) => {
      await stage.stableGroup(1);
      const waiting = (await new Member(stage).enrol()).join();
      await stage.untilState("PreparingRebalance");
      await stage.cluster.stop(1);
      expect(errorName((await waiting).errorCode)).toBe("NOT_COORDINATOR");
    }),
  );

  test(
    "a coordinator that is cut off neither acknowledges a commit nor shows it",
    story(async (stage) => {
      await stage.commit(1);
      await stage.cluster.pause(2);
      await stage.cluster.pause("controller");
      const topics = [{ name: "t", partitions: [{ index: 0, offset: 2 }] }];
      const answer = await stage.request(1, kafka.OffsetCommit, { groupId: "g", topics });
      expect(errorName(answer.topics[0].partitions[0].errorCode)).toBe("COORDINATOR_NOT_AVAILABLE");
      const shown = await stage.request(1, kafka.OffsetFetch, { groupId: "g", topics: null });
      expect(shown.topics).toMatchObject([{ name: "t", partitions: [{ offset: 1 }] }]);
    }),
  );

  test(
    "commits obey min.insync.replicas",
    story(
      async (stage) => {
        await stage.cluster.kill(2);
        await stage.cluster.kill(3);
        await stage.untilIsr(1);
        expect(await stage.commit(1)).toBe("COORDINATOR_NOT_AVAILABLE");
      },
      { settings: { "min.insync.replicas": "2" } },
    ),
  );

  test(
    "an unclean election loses acknowledged commits, as it loses other records",
    story(
      async (stage) => {
        await stage.commit(1);
        await stage.cluster.kill(2);
        await stage.cluster.kill(3);
        await stage.untilIsr(1);
        expect(await stage.commit(2)).toBe("NONE");
        await stage.cluster.kill(1);
        await stage.cluster.start(3);
        expect(await stage.committed()).toBe(1);
      },
      { settings: { "unclean.leader.election.enable": "true" } },
    ),
  );
});

describe("the size of __consumer_offsets", () => {
  const small = { "offsets.topic.segment.bytes": "2048", "log.cleaner.backoff.ms": "1000" };
  const sizes = (stage: GroupStage) =>
    Promise.all(
      [1, 2, 3].map(
        async (id) => (await stage.cluster.replicas(id))!.find(({ topic }) => topic === OFFSETS_TOPIC)!.sizeBytes,
      ),
    );

  test(
    "the topic stays bounded on every replica, and a quiet group's only commit outlives a power cut",
    story(
      async (stage) => {
        await stage.commit(7, { groupId: "quiet" });
        await stage.commit(8, { groupId: "deleted" });
        await stage.ask(kafka.DeleteGroups, { groups: ["deleted"] });
        for (let offset = 1; offset <= 1000; offset++) await stage.commit(offset);
        await stage.until(async () => Math.max(...(await sizes(stage))) < 4 * 2048);
        expect(await stage.committed()).toBe(1000);

        for (const id of [1, 2, 3]) await stage.cluster.powerOff(id);
        await Promise.all([1, 2, 3].map((id) => stage.cluster.start(id)));
        expect(await stage.committed("quiet")).toBe(7);
        expect(await stage.committed("deleted")).toBe(-1);
      },
      { settings: small },
    ),
  );

  test(
    "the topic stays bounded though no coordinator lasts for a whole segment",
    story(
      async (stage) => {
        await stage.commit(7, { groupId: "quiet" });
        for (let round = 0; round < 30; round++) {
          for (let step = 1; step <= 10; step++) await stage.commit(round * 10 + step);
          const { leader } = await stage.offsetsPartition();
          await stage.cluster.kill(leader);
          await stage.cluster.start(leader);
          await stage.untilIsr(1, 2, 3);
        }
        await stage.until(async () => Math.max(...(await sizes(stage))) < 4 * 2048);
        expect(await stage.committed("quiet")).toBe(7);
        expect(await stage.committed()).toBe(300);
      },
      { settings: small },
    ),
  );

  test(
    "a flushed commit outlives failovers, compaction and a power cut",
    story(
      async (stage) => {
        await stage.commit(7, { groupId: "quiet" });
        for (let offset = 0; offset < 25; offset++) await stage.commit(offset);
        for (const id of [1, 2]) {
          await stage.sleep(1000);
          await stage.cluster.kill(id);
          await stage.committed();
        }
        await stage.sleep(10_000);
        await stage.cluster.powerOff(3);
        await stage.cluster.start(3);
        expect(await stage.committed("quiet")).toBe(7);
      },
      { settings: small },
    ),
  );

  test(
    "more live commits than a segment holds all reach a replica that starts from nothing",
    story(
      async (stage) => {
        await stage.cluster.wipeDisk(2);
        await stage.untilIsr(1, 3);
        for (let group = 0; group < 100; group++) await stage.commit(group, { groupId: `g${group}` });
        for (let offset = 0; offset < 300; offset++) await stage.commit(offset);
        await stage.until(() => stage.cluster.events.some(({ kind, node }) => kind === "log-compacted" && node === 1));
        await stage.cluster.start(2);
        await stage.untilIsr(1, 2, 3);
        await stage.cluster.kill(1);
        for (let group = 0; group < 100; group++) expect(await stage.committed(`g${group}`)).toBe(group);
      },
      { settings: small },
    ),
  );
});

describe("under random failures", () => {
  for (const seed of [1, 2]) {
    test(
      `no group reads back less than it was told is committed (seed ${seed})`,
      story(
        async (stage) => {
          const { cluster } = stage;
          const pick = (count: number) => Math.floor(cluster.env.random() * count);
          const acked = new Map<string, number>();
          let sent = 0;
          let running = true;
          const committer = async () => {
            for (; running; await stage.sleep(pick(100))) {
              // Most commits go to a few groups, so the others live on in compacted segments.
              const [groupId, offset] = [`g${pick(1 + pick(1 + pick(30)))}`, sent++];
              if ((await stage.commit(offset, { groupId }).catch(String)) === "NONE") acked.set(groupId, offset);
            }
          };
          const committing = committer();
          for (let round = 0; round < 8; round++) {
            await stage.sleep(pick(4000));
            const victim = 1 + pick(3);
            await cluster[(["kill", "stop", "powerOff", "wipeDisk"] as const)[pick(4)]](victim);
            await stage.sleep(pick(6000));
            await cluster.start(victim);
            await stage.untilIsr(1, 2, 3);
          }
          running = false;
          await committing;
          expect(stage.cluster.events).toContainEqual(expect.objectContaining({ kind: "log-compacted" }));
          for (const [groupId, offset] of acked) expect(await stage.committed(groupId)).toBeGreaterThanOrEqual(offset);
        },
        {
          settings: {
            "offsets.topic.segment.bytes": "1024",
            "log.cleaner.backoff.ms": "1000",
            "min.insync.replicas": "2",
          },
          seed,
        },
      ),
    );
  }
});

describe("forgetting", () => {
  test(
    "a commit outlasts its retention while the group reads the topic, and expires once the group is empty",
    story(
      async (stage) => {
        const [member] = await stage.stableGroup(1);
        await stage.commit(1, member.id);
        await stage.commit(2, { ...member.id, topic: "other" });
        await member.heartbeatFor(2 * MINUTE_MS);
        expect(await stage.committed()).toBe(1);
        expect(await stage.committed("g", "other")).toBe(-1);

        await stage.ask(kafka.LeaveGroup, member.id);
        await stage.sleep(MINUTE_MS - 5000);
        expect(await stage.committed()).toBe(1);
        await stage.untilState("Dead");
        await stage.cluster.kill(1);
        expect(await stage.committed()).toBe(-1);
      },
      {
        settings: {
          "offsets.retention.minutes": "1",
          "offsets.retention.check.interval.ms": "1000",
          "retention.ms": "1000",
        },
      },
    ),
  );

  test(
    "a group in use, and the commits that it uses, cannot be deleted",
    story(async (stage) => {
      const [member] = await stage.stableGroup(1);
      const deleteGroup = async () =>
        errorName((await stage.ask(kafka.DeleteGroups, { groups: ["g"] })).results[0].errorCode);
      const topics = ["t", "other", "missing"].map((name) => ({ name, partitions: [0] }));
      const deleted = await stage.ask(kafka.OffsetDelete, { groupId: "g", topics });
      expect(deleted.topics.map(({ partitions }) => errorName(partitions[0].errorCode))).toEqual([
        "GROUP_SUBSCRIBED_TO_TOPIC",
        "NONE",
        "UNKNOWN_TOPIC_OR_PARTITION",
      ]);
      expect(await deleteGroup()).toBe("NON_EMPTY_GROUP");
      await stage.ask(kafka.LeaveGroup, member.id);
      expect(await deleteGroup()).toBe("NONE");
      expect(await deleteGroup()).toBe("GROUP_ID_NOT_FOUND");
    }),
  );

  test(
    "a new topic does not inherit the commits of a deleted one",
    story(async (stage) => {
      await stage.commit(9);
      await stage.ask(kafka.DeleteTopics, { names: ["t"], timeoutMs: 5000 });
      expect(await stage.commit(10)).toBe("UNKNOWN_TOPIC_OR_PARTITION");
      await stage.createTopic("t");
      await stage.cluster.stop(1);
      expect(await stage.committed()).toBe(-1);
    }),
  );

  test(
    "a new topic inherits no commits though the coordinator slept through both deletion and creation",
    story(async (stage) => {
      await stage.commit(9);
      await stage.commit(4, { topic: "other" });
      await stage.cluster.pause(1);
      await stage.request(2, kafka.DeleteTopics, { names: ["t"], timeoutMs: 5000 });
      await stage.createTopic("t");
      await stage.cluster.kill(1);
      expect(await stage.committed()).toBe(-1);
      expect(await stage.committed("g", "other")).toBe(4);
    }),
  );

  for (const when of ["before", "after"]) {
    test(
      `a group that is deleted ${when} the ISR has a commit that timed out does not come back`,
      story(
        async (stage) => {
          await stage.commit(1);
          await stage.cluster.pause(2);
          expect(await stage.commit(2, { topic: "other" })).toBe("COORDINATOR_NOT_AVAILABLE");
          if (when === "after") {
            await stage.cluster.resume(2);
            await stage.until(async () => (await stage.committed("g", "other")) === 2);
          }
          const deleted = stage.ask(kafka.DeleteGroups, { groups: ["g"] });
          await stage.sleep(100);
          if (when === "before") await stage.cluster.resume(2);
          expect(errorName((await deleted).results[0].errorCode)).toBe("NONE");
          expect((await stage.group()).state).toBe("Dead");
          await stage.cluster.kill(1);
          expect((await stage.group()).state).toBe("Dead");
          expect(await stage.committed("g", "other")).toBe(-1);
        },
        { settings: { "offsets.commit.timeout.ms": "500" } },
      ),
    );
  }

  test(
    "a commit's metadata that is too long is refused",
    story(async (stage) => {
      expect(await stage.commit(1, { metadata: "x".repeat(4097) })).toBe("OFFSET_METADATA_TOO_LARGE");
      expect(await stage.committed()).toBe(-1);
    }),
  );
});

describe("bad input", () => {
  test(
    "what a request names many times is answered once",
    story(async (stage) => {
      const topics = Array.from({ length: 1000 }, () => ({ name: "t", partitions: [0, 0] }));
      expect((await stage.ask(kafka.OffsetFetch, { groupId: "g", topics })).topics).toMatchObject([
        { partitions: [{ offset: -1 }] },
      ]);
      const resources = topics.map(({ name }) => ({ resourceType: kafka.ResourceType.TOPIC, resourceName: name }));
      expect((await stage.ask(kafka.DescribeConfigs, { resources })).results).toHaveLength(1);
    }),
  );

  test(
    "a group id that is not text closes its connection, and the coordinator carries on",
    story(async (stage) => {
      const topics = [{ name: "t", partitions: [{ index: 0, offset: 1 }] }];
      const header = { version: 6, correlationId: 0, clientId: "test" };
      const frame = Buffer.concat(
        kafka.encodeRequest(kafka.OffsetCommit, header, { groupId: "x".repeat(20_000), topics }),
      );
      frame.fill(0xff, frame.indexOf("xxx"), frame.lastIndexOf("xxx"));
      const address = parseAddress(stage.cluster.bootstrapServers.split(",")[0]);
      (await stage.cluster.env.network.connect(address, { timeoutMs: 1000 })).send([frame]);
      await stage.until(() => stage.cluster.events.some(({ kind }) => kind === "connection-closed"));
      expect(await stage.commit(2)).toBe("NONE");
    }),
  );
});
