// The cases of static members that take time or a failover. raw-requests.test.ts has the rest.
import {
  DescribeGroups,
  errorName,
  FindCoordinator,
  Heartbeat,
  JoinGroup,
  LeaveGroup,
  SyncGroup,
} from "@tidemark/protocol";
import { expect, test } from "vitest";
import { PartitionStage } from "../../support/partition-stage.ts";
import { storiesOn } from "../../support/stage.ts";

const story = storiesOn(PartitionStage);

const SESSION_MS = 30_000;
const REBALANCE_MS = 5000;
const settings = { "offsets.topic.num.partitions": 1, "group.initial.rebalance.delay.ms": 0 };

const coordinator = async (s) => {
  const live = [1, 2, 3].find((id) => s.cluster.state(id) === "up");
  return (await s.request(live, FindCoordinator, { key: "g" })).nodeId;
};
const ask = async (s, api, request) => s.request(await coordinator(s), api, { groupId: "g", ...request });
const heartbeat = async (s, member) => errorName((await ask(s, Heartbeat, member)).errorCode);

async function join(s, groupInstanceId: string | null, { memberId = "", names = ["range"] } = {}) {
  const protocols = names.map((name) => ({ name, metadata: Buffer.alloc(0) }));
  const timeouts = { sessionTimeoutMs: SESSION_MS, rebalanceTimeoutMs: REBALANCE_MS };
  const request = { groupInstanceId, memberId, protocolType: "test", protocols, ...timeouts };
  return { groupInstanceId, ...(await ask(s, JoinGroup, request)) };
}

async function sync(s, member) {
  const assignments = member.members.map(({ memberId }) => ({ memberId, assignment: Buffer.from("share") }));
  return String((await ask(s, SyncGroup, { ...member, assignments })).assignment);
}

async function stableMember(s, options = {}) {
  await coordinator(s);
  await s.sleep(100);
  const member = await join(s, "a", options);
  await sync(s, member);
  return member;
}

async function described(s) {
  const { state, members } = (await ask(s, DescribeGroups, { groups: ["g"] })).groups[0];
  return [state, ...members.map(({ groupInstanceId }) => groupInstanceId)];
}

test(
  "the next coordinator fences the same run, and takes another restart without a rebalance",
  story(
    async (s) => {
      const first = await stableMember(s);
      const second = await join(s, "a");
      await s.lose(await coordinator(s));
      await s.sleep(100);
      expect(await heartbeat(s, first)).toBe("FENCED_INSTANCE_ID");
      expect(await heartbeat(s, second)).toBe("NONE");
      const third = await join(s, "a");
      expect(third.generationId).toEqual(first.generationId);
      expect(await sync(s, third)).toBe("share");
      expect(s.events("member-replaced")).toHaveLength(2);
    },
    { settings },
  ),
);

test(
  "a restart that changes the group's protocol rebalances",
  story(
    async (s) => {
      const first = await stableMember(s, { names: ["range", "sticky"] });
      const second = await join(s, "a", { names: ["sticky", "range"] });
      expect(second).toMatchObject({
        generationId: first.generationId + 1,
        protocolName: "sticky",
        skipAssignment: false,
      });
    },
    { settings },
  ),
);

test(
  "a restart during a rebalance fences the join that waits, and takes its place",
  story(
    async (s) => {
      const a = await stableMember(s);
      const earlier = join(s, "b");
      await s.sleep(100);
      const later = join(s, "b");
      expect(errorName((await earlier).errorCode)).toBe("FENCED_INSTANCE_ID");
      expect((await join(s, "a", a)).members).toHaveLength(2);
      expect((await later).generationId).toBe(a.generationId + 1);
    },
    { settings },
  ),
);

test(
  "a rebalance that nobody joins waits for the static members' sessions to end",
  story(
    async (s) => {
      const a = await stableMember(s);
      const joining = join(s, "b");
      await s.sleep(100);
      const both = await Promise.all([join(s, "a", a), joining]);
      await Promise.all(both.map((member) => sync(s, member)));
      await ask(s, LeaveGroup, { memberId: both[1].memberId });
      await s.sleep(3 * REBALANCE_MS);
      expect(await described(s)).toEqual(["PreparingRebalance", "a"]);
      await s.sleep(SESSION_MS);
      expect(await described(s)).toEqual(["Empty"]);
    },
    { settings },
  ),
);

test(
  "a restart that cannot be stored fails, and its retry succeeds once it can",
  story(
    async (s) => {
      const first = await stableMember(s);
      const leader = await coordinator(s);
      const others = [1, 2, 3].filter((id) => id !== leader);
      for (const id of others) await s.lose(id);
      expect(errorName((await join(s, "a")).errorCode)).toBe("COORDINATOR_NOT_AVAILABLE");
      for (const id of others) await s.act("start", id);
      await s.sleep(5000);
      expect(await join(s, "a")).toMatchObject({ errorCode: 0, generationId: first.generationId });
    },
    { settings: { ...settings, "min.insync.replicas": 2 } },
  ),
);
