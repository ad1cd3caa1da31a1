import { AlterPartitionReassignments, errorName } from "@tidemark/protocol";
import { describe, expect, test } from "vitest";
import { ELR, PartitionStage, TOPIC } from "../../support/partition-stage.ts";
import { storiesOn } from "../../support/stage.ts";

const story = storiesOn(PartitionStage);

describe.for([
  ["classic", {}],
  ["current", ELR],
])("under the %s rules", ([, settings]) => {
  const fromOne = (tell) => story(tell, { replicas: [1], settings });

  test.each([[[1, 2]], [[1, 3]], [[3]]])("a cancel after a second move, to %j, restores the first replicas", (second) =>
    fromOne(async (s) => {
      await s.lose(2);
      await s.lose(3);
      await s.reassign([1, 2]);
      await s.reassign(second);
      expect(await s.reassign(null)).toBe("NONE");
      expect(s.state).toMatchObject({ replicas: [1], isr: [1], adding: [], removing: [] });
    })(),
  );

  test(
    "a second move completes without the replica that it took back",
    fromOne(async (s) => {
      await s.lose(2);
      await s.reassign([1, 2]);
      await s.reassign([1, 3]);
      await s.until(() => s.state.adding.length === 0);
      expect(s.state).toMatchObject({ replicas: [1, 3], isr: [1, 3] });
    }),
  );

  test(
    "a move that must keep the replication factor is held to the target of the move under way",
    fromOne(async (s) => {
      await s.lose(2);
      await s.reassign([2]);
      const move = async (replicas) => {
        const topics = [{ name: TOPIC, partitions: [{ index: 0, replicas }] }];
        const request = { timeoutMs: 5000, allowReplicationFactorChange: false, topics };
        return errorName((await s.request(1, AlterPartitionReassignments, request)).topics[0].partitions[0].errorCode);
      };
      expect(await move([1, 3])).toBe("INVALID_REPLICATION_FACTOR");
      expect(await move([3])).toBe("NONE");
    }),
  );

  /** Broker 2 is being added, and alone has "b". */
  async function leaveOnlyANewReplica(s) {
    await s.produce(1, "a");
    await s.lose(3);
    await s.reassign([1, 2, 3]);
    await s.until(() => s.state.isr.includes(2));
    await s.lose(1);
    await s.produce(2, "b");
  }

  test(
    "a move back does not drop the only replica in sync",
    fromOne(async (s) => {
      await leaveOnlyANewReplica(s);
      await s.reassign([1]);
      expect(s.state.leader).toBe(2);
      await s.act("start", 1);
      await s.until(() => s.state.replicas.length === 1);
      expect(s.values(1)).toBe("ab");
    }),
  );

  test(
    "a cancel that leaves no replica in sync needs unclean election, and the next election counts as one",
    fromOne(async (s) => {
      await leaveOnlyANewReplica(s);
      expect(await s.reassign(null)).toBe("INVALID_REPLICA_ASSIGNMENT");
      await s.configure({ "unclean.leader.election.enable": true });
      expect(await s.reassign(null)).toBe("NONE");
      expect(s.state).toMatchObject({ replicas: [1], leader: -1, isr: [] });
      await s.act("start", 1);
      await s.until(() => s.state.leader === 1);
      expect(s.values(1)).toBe("a");
      expect(s.events("leader-elected").at(-1).unclean).toBe(true);
    }),
  );
});
