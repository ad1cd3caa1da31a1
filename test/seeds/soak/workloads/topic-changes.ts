import { BatchBuilder, CreatePartitions, CreateTopics, DeleteTopics, Produce } from "@tidemark/protocol";
import { demand } from "../demand.ts";
import type { History } from "../history.ts";
import type { Scene, Workload } from "../scene.ts";

export const FLEETING = "fleeting";
const timeoutMs = 1000;

/** A topic is written to, grown, deleted and made again. No record may pass from one life of it to the next. */
export const topicChanges: Workload = {
  topics: () => ({ [FLEETING]: { partitions: 1 } }),

  async run(scene) {
    const { dice, cluster } = scene;
    const anyBroker = (): number => dice.pick(cluster.brokerIds);
    const histories = new Set<History>();
    while (!scene.calm) {
      const current = scene.referee.histories(FLEETING);
      for (const history of current) histories.add(history);
      if (current.length === 0) {
        const topics = [{ name: FLEETING, numPartitions: 1, replicationFactor: 3 }];
        await scene.ask(anyBroker(), CreateTopics, { topics, timeoutMs });
      } else if (dice.chance(0.15)) {
        await scene.ask(anyBroker(), DeleteTopics, { names: [FLEETING], timeoutMs });
      } else if (dice.chance(0.1)) {
        await scene.ask(anyBroker(), CreatePartitions, { topics: [{ name: FLEETING, count: 2 }], timeoutMs });
      } else await writeOnce(scene, dice.int(0, current.length - 1));
      await scene.wait(100, 2000);
    }

    for (const history of scene.referee.histories(FLEETING)) histories.add(history);
    const values = [...histories].flatMap(({ records }) => records.map(({ value }) => String(value)));
    const twice = values.find((value, at) => values.indexOf(value) < at);
    demand(twice === undefined, () => `${FLEETING} was made again, and still had record ${twice}`);
  },
};

async function writeOnce(scene: Scene, index: number): Promise<void> {
  const batch = new BatchBuilder();
  batch.add({ timestamp: scene.world.env.clock.now(), key: null, value: String(scene.records++) }, Infinity);
  const topics = [{ name: FLEETING, partitions: [{ index, records: batch.finish() }] }];
  await scene.ask(scene.supposedLeader(FLEETING, index), Produce, { acks: -1, timeoutMs, topics });
}
