import { BadInputError, formatAddress, parseAddress, type Address } from "@tidemark/runtime";
import { checkWholeNumber, defineCommand, parseUrls, serverOptions } from "../../arguments/options.ts";
import { stopOnSignal } from "../../signals.ts";

const isWildcard = ({ host }: Address): boolean => /^[0.:]+$/.test(host);

/** Clients and followers dial the address that the broker registers, so it must be one that leads here. */
function advertised(listen: Address, text: string | undefined): Address | undefined {
  const address = text === undefined ? undefined : parseAddress(text);
  if (address && (isWildcard(address) || address.port === 0)) {
    throw new BadInputError(
      `Nobody can dial ${formatAddress(address)}. Give --advertise this machine's address and port.`,
    );
  }
  if (address || !isWildcard(listen)) return address;
  throw new BadInputError(`Nobody can dial ${listen.host}. Add --advertise HOST:PORT with this machine's address.`);
}

export const brokerCommand = defineCommand({
  command: "broker",
  describe: "Run one broker by itself, with Kafka's defaults",
  options: {
    id: { type: "number", demandOption: true, requiresArg: true, describe: "This broker's id" },
    ...serverOptions,
    controller: {
      type: "string",
      demandOption: true,
      requiresArg: true,
      describe: "URL,... of the controller and its standbys",
    },
    advertise: { type: "string", requiresArg: true, describe: "HOST:PORT that others dial, if it is not --listen" },
    "http-listen": {
      type: "string",
      default: "127.0.0.1:0",
      requiresArg: true,
      describe: "HOST:PORT for metrics and health",
    },
  },
  async handler(argv) {
    const { readServerOptions } = await import("../../config/server-options.ts");
    const options = {
      id: checkWholeNumber("id", argv.id, [0, 2 ** 31 - 1]),
      dir: argv.dir,
      listen: parseAddress(argv.listen),
      httpListen: parseAddress(argv.httpListen),
      advertise: advertised(parseAddress(argv.listen), argv.advertise),
      controllers: parseUrls("controller", argv.controller),
      ...(await readServerOptions(argv)),
    };
    const { runBroker } = await import("@tidemark/broker/node");
    const broker = await runBroker(options);
    stopOnSignal(() => broker.stop({ controlled: true }));
    console.error(
      `Broker ${argv.id} listens on ${formatAddress(broker.address)}; metrics at ${broker.httpUrl}/metrics`,
    );
    await broker.serving;
  },
});
