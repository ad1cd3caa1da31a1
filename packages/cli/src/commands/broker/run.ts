import { BadInputError, formatAddress, parseAddress, type Address } from "@tidemark/runtime";
import { checkWholeNumber, parseUrls } from "../../arguments/values.ts";
import { readServerOptions } from "../../config/server-options.ts";
import { stopOnSignal } from "../../signals.ts";
import type { BrokerArguments } from "./command.ts";

const isWildcard = ({ host }: Address): boolean => /^[0.:]+$/.test(host);

/**
 * Checks `--advertise`. Clients and followers dial the address that the broker registers, so that address cannot be a
 * wildcard such as 0.0.0.0.
 */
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

export async function run(argv: BrokerArguments): Promise<void> {
  const options = {
    id: checkWholeNumber("id", argv.id, [0, 2 ** 31 - 1]),
    dir: argv.dir,
    listen: parseAddress(argv.listen),
    httpListen: parseAddress(argv.httpListen),
    advertise: advertised(parseAddress(argv.listen), argv.advertise),
    controllers: parseUrls("controller", argv.controller),
    ...(await readServerOptions(argv)),
  };
  // The server's code is loaded last, so that a mistake in the arguments is reported at once.
  const { runBroker } = await import("@tidemark/broker/node");
  const broker = await runBroker(options);
  stopOnSignal(() => broker.stop({ controlled: true }));
  console.error(`Broker ${argv.id} listens on ${formatAddress(broker.address)}; metrics at ${broker.httpUrl}/metrics`);
  await broker.serving;
}
