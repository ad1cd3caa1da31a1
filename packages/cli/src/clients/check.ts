import { KafkaError, type Admin, type ConfigEntry } from "@tidemark/client";
import { auditTopic, renderAudit, type TopicAudit } from "./audit.ts";
import { checkTopic, counted, mapInGroups, withAdmin } from "./wire.ts";

const values = (config: Record<string, ConfigEntry>): Record<string, string | null> =>
  Object.fromEntries(Object.entries(config).map(([name, { value }]) => [name, value]));

/** On Kafka the lag time is a broker's config. A hosted cluster may not show it, and the rest is still worth having. */
async function brokerConfig(admin: Admin): Promise<Record<string, string | null>> {
  for (const { id } of await admin.listBrokers()) {
    try {
      return values(await admin.describeConfig(id));
    } catch (error) {
      if (!(error instanceof KafkaError)) throw error;
      console.error(error.message);
    }
  }
  return {};
}

async function audit(admin: Admin, name: string | undefined): Promise<TopicAudit[]> {
  const topics = await admin.describeTopics(name === undefined ? undefined : [name]);
  const broker = await brokerConfig(admin);
  return mapInGroups(
    topics.filter(({ internal }) => !internal || name !== undefined),
    async (topic) => auditTopic(topic, { ...broker, ...values(await admin.describeConfig(topic.name)) }),
  );
}

export async function runCheck(
  bootstrapServers: string,
  { topic, json }: { topic?: string; json: boolean },
): Promise<void> {
  checkTopic(topic);
  const topics = await withAdmin(bootstrapServers, (admin) => audit(admin, topic));
  const atRisk = topics.filter(({ risks }) => risks.length > 0).length;
  const verdict = `Checked ${counted(topics.length, "topic")}: ${atRisk === 0 ? "none" : atRisk} at risk.`;
  console.log(
    json ? JSON.stringify({ passed: atRisk === 0, topics }) : [...topics.map(renderAudit), verdict].join("\n\n"),
  );
  if (atRisk > 0) process.exitCode = 1;
}
