import { BadInputError, formatAddress, parseAddress } from "@tidemark/runtime";
import { checkWholeNumber, defineCommand, serverOptions } from "../options.ts";
import { stopOnSignal } from "../signals.ts";

function parseControllerUrl(text: string): string {
  const url = text.includes("://") ? text.trim() : `http://${text.trim()}`;
  if (/^https?:/i.test(url) && URL.canParse(url)) return new URL(url).origin;
  throw new BadInputError(`${JSON.stringify(text)} is not a controller's URL, as http://127.0.0.1:9091 is.`);
}

export const brokerCommand = defineCommand({
  command: "broker",
  describe: "Run one broker by itself, with Kafka's defaults",
  options: {
    id: { type: "number", demandOption: true, requiresArg: true, describe: "This broker's id" },
    ...serverOptions,
    controller: { type: "string", demandOption: true, requiresArg: true, describe: "The controller's URL,..." },
    advertise: { type: "string", requiresArg: true, describe: "HOST:PORT that others dial, if it is not --listen" },
    "http-listen": {
      type: "string",
      default: "127.0.0.1:0",
      requiresArg: true,
      describe: "HOST:PORT for metrics and health",
    },
  },
  async handler(argv) {
    const { readServerOptions } = await import("../server-options.ts");
    const options = {
      id: checkWholeNumber("id", argv.id, [0, 2 ** 31 - 1]),
      dir: argv.dir,
      listen: parseAddress(argv.listen),
      httpListen: parseAddress(argv.httpListen),
      advertise: argv.advertise === undefined ? undefined : parseAddress(argv.advertise),
      controllers: argv.controller.split(",").map(parseControllerUrl),
      ...readServerOptions(argv),
    };
    const { runBroker } = await import("@tidemark/broker/node/run-broker");
    const broker = await runBroker(options);
    stopOnSignal(() => broker.stop({ controlled: true }));
    console.error(
      `Broker ${argv.id} listens on ${formatAddress(broker.address)}; metrics at ${broker.httpUrl}/metrics`,
    );
    await broker.serving;
  },
});
