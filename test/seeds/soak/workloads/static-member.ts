import { ErrorCode, FindCoordinator, JoinGroup, OffsetCommit, SyncGroup } from "@tidemark/protocol";
import { demand } from "../demand.ts";
import type { Scene, Workload } from "../scene.ts";
import { COUNTED } from "./counting.ts";

const INSTANCE = { groupId: "static", groupInstanceId: "instance" };
const NOTHING = Buffer.alloc(0);

interface Run {
  readonly memberId: string;
  readonly generationId: number;
}

/** A static member restarts again and again. Once a run has its assignment, no earlier one may commit. */
export const staticMember: Workload = {
  async run(scene) {
    const runs: Run[] = [];
    while (!scene.calm) {
      const run = await restart(scene);
      if (run) runs.push(run);
      await scene.wait(200, 4000);
      const zombie = runs.at(-2);
      const isFenced = zombie === undefined || !(await commit(scene, zombie));
      demand(isFenced, () => `${zombie!.memberId} has committed, although ${runs.at(-1)!.memberId} had replaced it`);
    }
    await scene.eventually(async () => {
      const run = await restart(scene);
      return run && (await commit(scene, run)) ? undefined : "a static member cannot join and commit";
    });
  },
};

async function coordinator(scene: Scene): Promise<number> {
  const asked = scene.dice.pick(scene.cluster.brokerIds);
  const answer = await scene.ask(asked, FindCoordinator, { key: INSTANCE.groupId });
  return answer?.errorCode === ErrorCode.NONE ? answer.nodeId : asked;
}

async function restart(scene: Scene): Promise<Run | undefined> {
  const broker = await coordinator(scene);
  const joined = await scene.ask(broker, JoinGroup, {
    memberId: "",
    sessionTimeoutMs: 10_000,
    rebalanceTimeoutMs: 2000,
    protocolType: "soak",
    protocols: [{ name: "only", metadata: NOTHING }],
    ...INSTANCE,
  });
  if (joined?.errorCode !== ErrorCode.NONE) return undefined;
  const run = { memberId: joined.memberId, generationId: joined.generationId };
  const assignments = [{ memberId: run.memberId, assignment: NOTHING }];
  const synced = await scene.ask(broker, SyncGroup, { assignments, ...INSTANCE, ...run });
  return synced?.errorCode === ErrorCode.NONE ? run : undefined;
}

async function commit(scene: Scene, run: Run): Promise<boolean> {
  const topics = [{ name: COUNTED, partitions: [{ index: 0, offset: 0 }] }];
  const answer = await scene.ask(await coordinator(scene), OffsetCommit, { topics, ...INSTANCE, ...run });
  return answer?.topics[0]!.partitions[0]!.errorCode === ErrorCode.NONE;
}
