import { Admin, type Consumer } from "@tidemark/client";
import type { GroupProtocol } from "@tidemark/protocol";
import { background } from "@tidemark/runtime";
import { demand } from "../demand.ts";
import type { Scene, Workload } from "../scene.ts";
import { COUNTED, PARTITIONS } from "./counting.ts";
import { Owners } from "./owners.ts";

const GROUP = "readers";

/**
 * The members of a group join, leave and crash. Between them they may read a record twice, but never skip one. Under
 * the consumer protocol, where members read on through a rebalance, no partition may have two owners either.
 */
export const members = (protocol: GroupProtocol): Workload => ({
  async run(scene) {
    const { dice, world, cluster } = scene;
    const read = PARTITIONS.map(() => 0);
    const owners = protocol === "consumer" ? new Owners(scene, GROUP) : undefined;
    const seats = [join(scene, read, owners), join(scene, read, owners)];
    while (!scene.calm) {
      await scene.wait(2000, 20_000);
      const seat = dice.int(0, seats.length - 1);
      owners?.forget(seats[seat]!);
      background(world.env, seats[seat]!.close({ force: dice.chance(0.5) }));
      seats[seat] = join(scene, read, owners);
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
    for (const member of seats) owners?.forget(member);
    await Promise.all(seats.map((member) => member.close()));
  },
});

/** `read` holds how far the whole group has got in each partition. Without `owners` it is a classic member. */
function join(scene: Scene, read: number[], owners: Owners | undefined): Consumer {
  const { dice } = scene;
  const consumer: Consumer = scene.consumer({
    topics: [COUNTED],
    "group.id": GROUP,
    ...(owners
      ? { "group.protocol": "consumer", "group.remote.assignor": dice.pick(["", "uniform", "range"]) }
      : { "session.timeout.ms": 6000, "heartbeat.interval.ms": 2000 }),
    "max.poll.interval.ms": 10_000,
    "auto.commit.interval.ms": 2000,
    "retry.backoff.ms": 300,
    onEvent: (event) => owners?.hear(consumer, event),
  });
  const consume = async (): Promise<void> => {
    for await (const { partition, offset } of consumer) {
      demand(offset <= read[partition]!, () => `group ${GROUP} has skipped ${COUNTED}-${partition}@${read[partition]}`);
      read[partition] = Math.max(read[partition]!, offset + 1);
      // A member that is busy with a record gives no partition up meanwhile.
      if (owners && !scene.calm && dice.chance(0.05)) await scene.wait(500, 12_000);
    }
  };
  background(scene.world.env, consume());
  return consumer;
}
