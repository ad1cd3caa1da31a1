import { AlterConfigs } from "@tidemark/protocol";
import { alterResource } from "../admin/config-changes.ts";
import { inTurn } from "../admin/forwarding.ts";
import type { BrokerWith } from "../server/broker-services.ts";
import { handler } from "../server/handler.ts";

/** The older way to change configs: whatever the request leaves out goes back to its default. */
export const alterConfigs = handler(
  AlterConfigs,
  async (broker: BrokerWith<"emit" | "config" | "metadata" | "forward">, { resources, validateOnly }, context) => ({
    results: await inTurn(resources, (each) => alterResource(broker, context, each, { replace: true, validateOnly })),
  }),
);
