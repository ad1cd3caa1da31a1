import type { ProcessCluster } from "@tidemark/cluster/node";
import { DEMO_TOPIC } from "@tidemark/dashboard";
import { dirOption } from "../../arguments/options.ts";

const shellWord = (text: string): string => (/^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

/** Suggests commands to try next. They begin with `npm start --` or `npx tidemark` if `up` was started that way. */
export async function demoHint(cluster: ProcessCluster, dir: string): Promise<string> {
  const leader = Math.max(1, (await cluster.metadata())?.partition(DEMO_TOPIC, 0)?.leader ?? 1);
  const { pid } = cluster.status().brokers[leader - 1]!;
  const program =
    { start: "npm start --", npx: "npx tidemark" }[process.env["npm_lifecycle_event"] ?? ""] ?? "tidemark";
  const command = (words: string): string =>
    `  ${program} ${words}${dir === dirOption.dir.default ? "" : ` --dir ${shellWord(dir)}`}`;
  const steps = [
    [command(`kill ${leader}`), `kill the leader, as kill -9 ${pid} would`],
    [command("status"), "see who leads now, and who is in sync"],
    [command(`start ${leader}`), "bring it back, and watch it catch up"],
  ] as const;
  const width = Math.max(...steps.map(([typed]) => typed.length));
  return [
    `The topic "${DEMO_TOPIC}" is taking writes, and broker ${leader} leads it. Open the live view, or try in another terminal:`,
    ...steps.map(([typed, why]) => `${typed.padEnd(width)}  # ${why}`),
    "",
  ].join("\n");
}
