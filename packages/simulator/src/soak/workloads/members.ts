import { Admin, type Consumer } from "@tidemark/client";
import { background } from "@tidemark/runtime";
import { demand } from "../demand.ts";
import type { Scene, Workload } from "../scene.ts";
import { COUNTED, PARTITIONS } from "./counting.ts";

const GROUP = "readers";

/** The members of a group join, leave and crash. Between them they may read a record twice, but never skip one. */
export const members: Workload = {
  async run(scene) {
    const { dice, world, cluster } = scene;
    const read = PARTITIONS.map(() => 0);
    const seats = [join(scene, read), join(scene, read)];
    while (!scene.calm) {
      await scene.wait(2000, 20_000);
      const seat = dice.int(0, seats.length - 1);
      background(world.env, seats[seat]!.close({ force: dice.chance(0.5) }));
      seats[seat] = join(scene, read);
    }

    const admin = new Admin(world.env, { bootstrapServers: cluster.bootstrapServers });
    await scene.eventually(async () => {
      const committed = (await admin.groupOffsets(GROUP)).map(({ offset }) => offset).join();
      const ends = scene.referee
        .histories(COUNTED)
        .map(({ endOffset }) => endOffset)
        .join();
      if (committed === ends && read.join() === ends) return undefined;
      return `group ${GROUP} has read ${read.join()} and committed ${committed} of ${ends}`;
    });
    await Promise.all(seats.map((member) => member.close()));
  },
};

/** `read` holds how far the whole group has got in each partition. */
function join(scene: Scene, read: number[]): Consumer {
  const consumer = scene.consumer({
    topics: [COUNTED],
    "group.id": GROUP,
    "session.timeout.ms": 6000,
    "heartbeat.interval.ms": 2000,
    "max.poll.interval.ms": 10_000,
    "auto.commit.interval.ms": 2000,
    "retry.backoff.ms": 300,
  });
  const consume = async (): Promise<void> => {
    for await (const { partition, offset } of consumer) {
      demand(offset <= read[partition]!, () => `group ${GROUP} has skipped ${COUNTED}-${partition}@${read[partition]}`);
      read[partition] = Math.max(read[partition]!, offset + 1);
    }
  };
  background(scene.world.env, consume());
  return consumer;
}
