import type { EtcdOptions } from "@tidemark/controller/node";
import { BadInputError, parseAddress } from "@tidemark/runtime";
import { checkWholeNumber, defineCommand, parseUrls, serverOptions } from "../../arguments/options.ts";
import { stopOnSignal } from "../../signals.ts";

const PREFIX = "tidemark";
const LEASE_SECONDS = 3;

function etcdOptions(argv: {
  etcd?: string;
  etcdPrefix?: string;
  etcdLease?: number;
  migrate?: boolean;
}): EtcdOptions | undefined {
  const { etcd, etcdPrefix: prefix = PREFIX, etcdLease = LEASE_SECONDS, migrate = false } = argv;
  if (etcd === undefined) {
    if ((argv.etcdPrefix ?? argv.etcdLease ?? argv.migrate) === undefined) return undefined;
    throw new BadInputError("--etcd-prefix, --etcd-lease and --migrate need --etcd.");
  }
  if (!/^[\w.-]{1,100}$/.test(prefix))
    throw new BadInputError('--etcd-prefix must be 1 to 100 letters, digits, ".", "_" and "-".');
  const leaseSeconds = checkWholeNumber("etcd-lease", etcdLease, [2, 3600]);
  return { urls: parseUrls("etcd", etcd, { https: true }), prefix, leaseSeconds, migrate };
}

export const controllerCommand = defineCommand({
  command: "controller",
  describe: "Run a controller by itself, with Kafka's defaults",
  options: {
    ...serverOptions,
    etcd: {
      type: "string",
      requiresArg: true,
      describe: "URL,... of etcd, where standby controllers share the metadata",
    },
    "etcd-prefix": {
      type: "string",
      requiresArg: true,
      defaultDescription: PREFIX,
      describe: "This cluster's name in etcd",
    },
    "etcd-lease": {
      type: "number",
      requiresArg: true,
      defaultDescription: `${LEASE_SECONDS}`,
      describe: "Seconds of silence before a standby takes over",
    },
    migrate: { type: "boolean", describe: "Move the metadata in --dir to --etcd, then carry on" },
  },
  async handler(argv) {
    const { readServerOptions } = await import("../../config/server-options.ts");
    const options = {
      dir: argv.dir,
      listen: parseAddress(argv.listen),
      etcd: etcdOptions(argv),
      ...(await readServerOptions(argv)),
    };
    const { runController } = await import("@tidemark/controller/node");
    const controller = await runController(options);
    stopOnSignal(() => controller.stop());
    console.error(`The controller listens on ${controller.url}`);
  },
});
