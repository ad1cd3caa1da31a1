import type { Admin } from "@tidemark/client";
import { addRequestFault, endRequestFaults } from "@tidemark/cluster";
import type { EventOf } from "@tidemark/metadata";
import { partitionName } from "@tidemark/protocol";
import { seconds } from "@tidemark/wording";
import type { Tokens } from "../load/tokens.ts";
import type { DrillWatch } from "../runner/drill-watch.ts";
import { RESET_HINT } from "./app-problems.ts";
import type { App } from "./app.ts";

export const START_MS = 45_000;

type Fetch = EventOf<"request-seen">;

const connectionOf = ({ node, connection }: Fetch): string => `${node}/${connection}`;

/** The group, among those that no other app has, whose members have been assigned the topic. */
async function groupReading(admin: Admin, topic: string, taken: readonly unknown[]): Promise<string | undefined> {
  const stable = (await admin.listGroups()).filter(
    ({ groupId, state }) => state === "Stable" && !taken.includes(groupId),
  );
  const groups = stable.length === 0 ? [] : await admin.describeGroups(stable.map(({ groupId }) => groupId));
  return groups.find(({ members }) => members.some(({ assignment }) => assignment.some((one) => one.topic === topic)))
    ?.groupId;
}

/**
 * Starts the apps' instances one at a time, and waits until each app has fetched every partition. Most clients begin at
 * the latest offset, and would never see a record that was written sooner.
 */
export async function startApps(watch: DrillWatch, admin: Admin, apps: readonly App[], tokens: Tokens): Promise<void> {
  const fetchesSince = (time: number): Fetch[] =>
    watch.events
      .filter((event) => event.kind === "request-seen")
      .filter((event) => event.request === "Fetch" && event.time >= time);
  // This first watch lasts for the whole drill. It shows which client an app uses, and what the app is told of its
  // writes.
  await addRequestFault(watch.cluster, "watch", { request: ["ApiVersions", "Produce"], pattern: tokens.pattern });
  await addRequestFault(watch.cluster, "watch", { request: "Fetch" });
  for (const app of apps) await app.externalSystems.open();
  for (const app of apps) {
    const { name, group, topic } = app;
    const wait = async (obstacle: () => Promise<string | undefined>): Promise<void> => {
      const seen = await watch.until(async () => (app.readEvents(), app.problem ? undefined : obstacle()), START_MS);
      if (seen === undefined) return;
      const duty = `It must connect to KAFKA_BOOTSTRAP_SERVERS, and read ${topic.name}, which is in KAFKA_TOPIC`;
      app.giveUp(`After ${seconds(START_MS)}, ${seen}. ${duty}.`);
    };
    const ofOthers = new Set(fetchesSince(0).map(connectionOf));
    for (const instance of app.regularInstances) {
      if (apps.some(({ problem }) => problem)) break;
      const known = new Set(fetchesSince(0).map(connectionOf));
      watch.note(`${instance.name} starts`);
      instance.start();
      await wait(async () => {
        const fetches = fetchesSince(0).some((one) => one.topics.includes(topic.name) && !known.has(connectionOf(one)));
        group.id ??= await groupReading(
          admin,
          topic.name,
          apps.map((other) => other.group.id),
        );
        await group.look();
        await group.removeMembers(["down"]);
        if (group.hasHadMembers ? group.hasMemberOf(instance.run) : fetches) return undefined;
        return `${instance.name} has not joined a group that reads ${topic.name}, and has fetched nothing from it`;
      });
    }
    if (apps.some(({ problem }) => problem)) break;
    await wait(async () => {
      await group.look();
      const settled = watch.events.findLast((event) => event.kind === "group-settled" && event.group === group.id);
      const own = fetchesSince(settled?.time ?? 0).filter((one) => !ofOthers.has(connectionOf(one)));
      const fetched = new Set(own.flatMap(({ partitions }) => partitions));
      const missing = topic.partitions.map(partitionName).find((partition) => !fetched.has(partition));
      return missing
        ? `${name} has not fetched ${missing}`
        : group.isSettled
          ? undefined
          : `${name} is still rebalancing`;
    });
    const isAhead = ({ partitions, offsets }: Fetch): boolean =>
      topic.partitions.some((state) => offsets[partitions.indexOf(partitionName(state))]! > 0);
    if (fetchesSince(0).some((one) => !ofOthers.has(connectionOf(one)) && isAhead(one))) {
      app.giveUp(`${name} began to read ${topic.name} past its end. ${RESET_HINT}.`);
    }
    if (!app.problem) watch.note(`${name} has fetched every partition of ${topic.name}`);
  }
  await endRequestFaults(watch.cluster, ({ request }) => request.includes("Fetch"));
}
