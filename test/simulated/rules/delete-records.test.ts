import { Admin } from "@tidemark/client";
import { DeleteRecords, errorName } from "@tidemark/protocol";
import { expect, test } from "vitest";
import { PartitionStage, PATIENT, TOPIC } from "../../support/partition-stage.ts";
import { storiesOn } from "../../support/stage.ts";

const story = storiesOn(PartitionStage);

async function deleteBefore(s, id: number, offset: number, timeoutMs = 2000) {
  const topics = [{ name: TOPIC, partitions: [{ index: 0, offset }] }];
  const { errorCode, lowWatermark } = (await s.request(id, DeleteRecords, { topics, timeoutMs })).topics[0]
    .partitions[0];
  return [errorName(errorCode), lowWatermark];
}

const starts = (s) => [1, 2, 3].map((id) => s.log(id).startOffset);

test(
  "records are deleted on every replica before the answer, so a failover does not bring them back",
  story(async (s) => {
    await s.produce(1, "abc");
    expect(await deleteBefore(s, 2, 2)).toEqual(["NOT_LEADER_OR_FOLLOWER", -1]);
    expect(await deleteBefore(s, 1, 2)).toEqual(["NONE", 2]);
    expect(starts(s)).toEqual([2, 2, 2]);
    await s.lose(1);
    expect((await s.fetch(s.state.leader, 1)).error).toBe("OFFSET_OUT_OF_RANGE");
    expect(s.events("records-deleted")).toMatchObject([{ from: 0, to: 2 }]);
  }),
);

test(
  "a deletion times out on a live follower that is cut off, and does not wait for a fenced one",
  story(
    async (s) => {
      await s.produce(1, "abc");
      await s.act("cut", 1, 3);
      expect(await deleteBefore(s, 1, 1)).toEqual(["REQUEST_TIMED_OUT", 0]);
      const waiting = deleteBefore(s, 1, 2, 60_000);
      await s.act("kill", 3);
      expect(await waiting).toEqual(["NONE", 2]);
    },
    { config: PATIENT },
  ),
);

test(
  "a deletion is refused if its leader is replaced while it waits",
  story(
    async (s) => {
      await s.produce(1, "abc");
      await s.act("cut", 1, 3);
      const waiting = deleteBefore(s, 1, 2, 60_000);
      await s.sleep(100);
      await s.handTo(2);
      expect(await waiting).toEqual(["NOT_LEADER_OR_FOLLOWER", -1]);
    },
    { config: PATIENT },
  ),
);

test.each(["kill", "wipe-disk"])("a follower rejoins after a %s during which every record was deleted", (fault) =>
  story(async (s) => {
    const admin = new Admin(s.world.env, { bootstrapServers: s.cluster.bootstrapServers });
    const place = { topic: TOPIC, partition: 0 };
    await s.produce(1, "ab");
    await s.lose(3, fault);
    await s.handTo(2);
    await s.produce(2, "cd");
    expect(await admin.deleteRecords([{ ...place, offset: "latest" }])).toEqual([{ ...place, offset: 4 }]);
    await s.act("start", 3);
    await s.until(() => s.state.isr.length === 3);
    await s.produce(2, "e");
    expect([1, 2, 3].map((id) => s.values(id))).toEqual(["e", "e", "e"]);
    await expect(admin.deleteRecords([{ ...place, offset: 9 }])).rejects.toThrow("OFFSET_OUT_OF_RANGE");
    await expect(admin.deleteRecords([{ ...place, partition: 1, offset: 0 }])).rejects.toThrow("no such partition");
  })(),
);
