import { DeleteRecords, ErrorCode } from "@tidemark/protocol";
import { demand } from "../demand.ts";
import type { Scene, Workload } from "../scene.ts";
import { writeAndRead } from "./shrinking-log.ts";

const TOPIC = "aging";
const LIMITS = [{ "retention.ms": 2000 }, { "retention.ms": 15_000 }, { "retention.bytes": 1000 }, {}];

/** Retention and DeleteRecords move a log's start on so fast that a follower is often left behind it. */
export const retention: Workload = {
  topics: (dice) => ({
    [TOPIC]: { partitions: 1, config: { "segment.bytes": dice.pick([600, 2000]), ...dice.pick(LIMITS) } },
  }),

  async run(scene) {
    const written = writeAndRead(scene, TOPIC, (count) => ({ key: null, value: Buffer.from(String(count)) }));
    await Promise.all([written, deleteRecords(scene)]);
  },
};

async function deleteRecords(scene: Scene): Promise<void> {
  const { cluster, dice } = scene;
  const history = scene.referee.histories(TOPIC)[0]!;
  for (await scene.wait(1000, 20_000); !scene.calm; await scene.wait(1000, 20_000)) {
    // The offset is often inside a batch, and sometimes past the high watermark, which must be refused.
    const offset = Math.max(0, history.endOffset + dice.int(-10, 2));
    history.deletedBelow = Math.max(history.deletedBelow, offset);
    const topics = [{ name: TOPIC, partitions: [{ index: 0, offset }] }];
    const broker = scene.supposedLeader(TOPIC, 0);
    const leader = cluster.broker(broker)?.replicas.get(TOPIC, 0);
    const response = await scene.ask(broker, DeleteRecords, { topics, timeoutMs: 1000 });
    if (response?.topics[0]!.partitions[0]!.errorCode !== ErrorCode.NONE) continue;

    demand(offset <= history.endOffset, () => `broker ${broker} has deleted uncommitted records of ${history.name}`);
    const start = leader?.log.startOffset ?? offset;
    demand(
      start >= offset,
      () => `broker ${broker} has deleted ${history.name} up to ${offset}, and starts at ${start}`,
    );
  }
}
