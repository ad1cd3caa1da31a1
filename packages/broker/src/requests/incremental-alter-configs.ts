import { ConfigOperation, IncrementalAlterConfigs, refusal } from "@tidemark/protocol";
import { alterResource, checkEntries } from "../admin/config-changes.ts";
import { inTurn } from "../admin/forwarding.ts";
import { handler } from "../server/handler.ts";

const { SET, DELETE } = ConfigOperation;

export const incrementalAlterConfigs = handler(IncrementalAlterConfigs, async (broker, request, context) => ({
  results: await inTurn(request.resources, (resource) => {
    const configs = resource.configs.map(({ name, operation, value }) => ({
      name,
      value: operation === DELETE ? null : value,
    }));
    if (
      resource.configs.every(({ operation, value }) => operation === DELETE || (operation === SET && value !== null))
    ) {
      return alterResource(
        broker,
        context,
        { ...resource, configs },
        { replace: false, validateOnly: request.validateOnly },
      );
    }
    return (
      checkEntries(broker, context, configs) ??
      refusal("INVALID_CONFIG", "No config here is a list. Set one to a value, or delete it.")
    );
  }),
}));
