import type { StatusReport } from "@tidemark/cluster";
import { askRunningCluster } from "@tidemark/cluster/node";
import type { StatusArguments } from "./command.ts";

export async function run({ dir, topic, json }: StatusArguments): Promise<void> {
  const query = topic === undefined ? "" : `?topic=${encodeURIComponent(topic)}`;
  const report = await askRunningCluster<StatusReport>(dir, `report${query}`);
  // A script that polls with --json should not wait for the library that draws tables to load.
  console.log(json ? JSON.stringify(report) : (await import("./status-tables.ts")).renderStatus(report));
}
