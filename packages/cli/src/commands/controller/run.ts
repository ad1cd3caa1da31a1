import type { EtcdOptions } from "@tidemark/controller/node";
import { BadInputError, parseAddress } from "@tidemark/runtime";
import { checkWholeNumber, parseUrls } from "../../arguments/values.ts";
import { readServerOptions } from "../../config/server-options.ts";
import { stopOnSignal } from "../../signals.ts";
import { DEFAULT_LEASE_SECONDS, DEFAULT_PREFIX, type ControllerArguments } from "./command.ts";

function etcdOptions(argv: ControllerArguments): EtcdOptions | undefined {
  const { etcd, etcdPrefix: prefix = DEFAULT_PREFIX, etcdLease = DEFAULT_LEASE_SECONDS, migrate = false } = argv;
  if (etcd === undefined) {
    if ((argv.etcdPrefix ?? argv.etcdLease ?? argv.migrate) === undefined) return undefined;
    throw new BadInputError("--etcd-prefix, --etcd-lease and --migrate need --etcd.");
  }
  if (!/^[\w.-]{1,100}$/.test(prefix))
    throw new BadInputError('--etcd-prefix must be 1 to 100 letters, digits, ".", "_" and "-".');
  const leaseSeconds = checkWholeNumber("etcd-lease", etcdLease, [2, 3600]);
  return { urls: parseUrls("etcd", etcd, { https: true }), prefix, leaseSeconds, migrate };
}

export async function run(argv: ControllerArguments): Promise<void> {
  const options = {
    dir: argv.dir,
    listen: parseAddress(argv.listen),
    etcd: etcdOptions(argv),
    ...(await readServerOptions(argv)),
  };
  // The server's code is loaded last, so that a mistake in the arguments is reported at once.
  const { runController } = await import("@tidemark/controller/node");
  const controller = await runController(options);
  stopOnSignal(() => controller.stop());
  console.error(`The controller listens on ${controller.url}`);
}
