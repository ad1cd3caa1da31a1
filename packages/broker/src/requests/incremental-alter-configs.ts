import { findConfig, topicConfigs } from "@tidemark/metadata";
import { ConfigOperation, IncrementalAlterConfigs, refusal, type Request } from "@tidemark/protocol";
import { alterResource } from "../admin/config-changes.ts";
import { describeTopicConfigs } from "../admin/described-configs.ts";
import { inTurn } from "../admin/forwarding.ts";
import type { BrokerWith } from "../server/broker-services.ts";
import { handler } from "../server/handler.ts";

type ConfigChange = Request<typeof IncrementalAlterConfigs>["resources"][number]["configs"][number];

const { SET, DELETE, APPEND, SUBTRACT } = ConfigOperation;

export const incrementalAlterConfigs = handler(
  IncrementalAlterConfigs,
  async (broker: BrokerWith<"emit" | "config" | "forward" | "metadata" | "settings">, request, context) => ({
    results: await inTurn(request.resources, (resource) => {
      if (!resource.configs.every(isLegal)) {
        return refusal("INVALID_CONFIG", "Set a config to a value, or delete it. Only a list can be appended to.");
      }
      const inForce = describeTopicConfigs(broker, broker.metadata.topics.get(resource.resourceName)?.settings ?? {});
      const configs = resource.configs.map((change) => ({
        name: change.name,
        value: applied(change, inForce.find(({ name }) => name === change.name)?.value ?? ""),
      }));
      const options = { replace: false, validateOnly: request.validateOnly };
      return alterResource(broker, context, { ...resource, configs }, options);
    }),
  }),
);

function isLegal({ name, operation, value }: ConfigChange): boolean {
  if (operation === DELETE) return true;
  const isList = findConfig(topicConfigs, name)?.type === "list";
  return value !== null && (operation === SET || (isList && (operation === APPEND || operation === SUBTRACT)));
}

function applied({ operation, value }: ConfigChange, current: string): string | null {
  if (operation === DELETE) return null;
  if (operation === SET) return value;
  const [had, given] = [current, value!].map((list): string[] => list.match(/[^,\s]+/g) ?? []) as [string[], string[]];
  const named = new Set(given);
  return (operation === APPEND ? [...new Set([...had, ...given])] : had.filter((item) => !named.has(item))).join();
}
