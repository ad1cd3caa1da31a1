import type { StatusReport } from "@tidemark/cluster";
import { askRunningCluster } from "@tidemark/cluster/node";
import { defineCommand, dirOption, jsonOption } from "../../arguments/options.ts";

export const statusCommand = defineCommand({
  command: "status",
  describe: "Show the nodes, each partition's leader, ISR and offsets, and each group's lag",
  options: {
    topic: { type: "string", requiresArg: true, describe: "Show only this topic" },
    ...dirOption,
    ...jsonOption,
  },
  async handler({ dir, topic, json }) {
    const report = await askRunningCluster<StatusReport>(
      dir,
      `report${topic === undefined ? "" : `?topic=${encodeURIComponent(topic)}`}`,
    );
    console.log(json ? JSON.stringify(report) : (await import("./status-tables.ts")).renderStatus(report));
  },
});
