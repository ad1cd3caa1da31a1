// The options that several commands take.

export const dirOption = {
  dir: { type: "string", default: ".tidemark", requiresArg: true, describe: "The cluster's folder" },
} as const;

export const jsonOption = {
  json: { type: "boolean", default: false, describe: "Print JSON, and nothing else, on standard output" },
} as const;

export const forceOption = {
  force: { type: "boolean", default: false, describe: "Let --out replace a file that is not empty" },
} as const;

export const setOption = {
  set: { type: "string", array: true, requiresArg: true, describe: "A Kafka config as key=value; may be repeated" },
} as const;

/** The options of the commands that run a cluster or a node. `readSettings` reads them. */
export const settingOptions = {
  config: {
    type: "string",
    requiresArg: true,
    describe: "A broker's properties file, or a Compose or Strimzi file; --set wins over it",
  },
  ...setOption,
} as const;

/** The options of the commands that speak Kafka's protocol to a cluster. `findTarget` reads them. */
export const clusterOptions = {
  ...dirOption,
  "bootstrap-server": {
    type: "string",
    requiresArg: true,
    describe: "HOST:PORT,... of any Kafka cluster, in place of --dir",
  },
  "command-config": { type: "string", requiresArg: true, describe: "A client's properties file, for TLS and SASL" },
} as const;

/** The options of a controller or a broker that runs by itself. `readServerOptions` reads its settings and token. */
export const serverOptions = {
  dir: { type: "string", demandOption: true, requiresArg: true, describe: "This node's data folder" },
  listen: { type: "string", demandOption: true, requiresArg: true, describe: "HOST:PORT to serve on" },
  ...settingOptions,
  "token-file": {
    type: "string",
    requiresArg: true,
    describe: "A file that holds the cluster's token, in place of TIDEMARK_TOKEN",
  },
} as const;

export const simulateOptions = {
  simulate: { type: "boolean", default: false, describe: "Run in the simulator, in virtual time" },
  seed: { type: "number", requiresArg: true, defaultDescription: "1", describe: "The simulator's seed" },
} as const;

export const remediesOption = {
  remedies: {
    type: "boolean",
    default: true,
    describe: "If records come to harm, search for settings that prevent it; --no-remedies skips that",
  },
} as const;

export const reportOption = {
  report: { type: "string", requiresArg: true, describe: "Also write the run as one self-contained HTML file" },
} as const;

export const junitOption = {
  junit: { type: "string", requiresArg: true, describe: "Also write the results as JUnit XML, for CI" },
} as const;
