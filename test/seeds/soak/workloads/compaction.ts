import type { Workload } from "../scene.ts";
import { writeAndRead } from "./shrinking-log.ts";

const TOPIC = "keyed";

/** A few keys are set and deleted over and over, while each replica cleans its own log. */
export const compaction: Workload = {
  topics: (dice) => ({
    [TOPIC]: {
      partitions: 1,
      config: {
        "segment.bytes": dice.pick([600, 2000]),
        "min.cleanable.dirty.ratio": dice.pick([0.01, 0.5]),
        "delete.retention.ms": dice.pick([3000, 1_000_000]),
        "cleanup.policy": dice.pick(["compact", "compact", "compact,delete"]),
        "retention.ms": 30_000,
      },
    },
  }),

  run(scene) {
    const { dice } = scene;
    return writeAndRead(scene, TOPIC, (count) => ({
      // The low keys are often replaced, and the high ones must outlast many cleanings.
      key: Buffer.from(String(Math.floor(dice.anyScale(1, 30)))),
      value: dice.chance(0.2) ? null : Buffer.from(String(count)),
    }));
  },
};
