import { parseAddress } from "@tidemark/runtime";
import { defineCommand, serverOptions } from "../options.ts";
import { stopOnSignal } from "../signals.ts";

export const controllerCommand = defineCommand({
  command: "controller",
  describe: "Run a controller by itself, with Kafka's defaults",
  options: serverOptions,
  async handler(argv) {
    const { readServerOptions } = await import("../server-options.ts");
    const options = { dir: argv.dir, listen: parseAddress(argv.listen), ...readServerOptions(argv) };
    const { runController } = await import("@tidemark/controller/node/run-controller");
    const controller = await runController(options);
    stopOnSignal(() => controller.stop());
    console.error(`The controller listens on ${controller.url}`);
  },
});
