import type { CommandModule } from "yargs";
import { ACTION_NAMES, ACTIONS, argumentNames, namesRequests, REQUEST_NAMES, type ActionName } from "@tidemark/cluster";
import { askRunningCluster } from "@tidemark/cluster/node";
import { examplesOf } from "../../examples.ts";
import { dirOption, jsonOption } from "../../arguments/options.ts";

const ARGUMENT_HELP = {
  node: "A broker id, a rack, or controller",
  broker: "A broker id, or a rack",
  end: "A broker id, a rack, controller or clients",
  ms: "Milliseconds",
  requests: REQUEST_NAMES.join(", "),
  failure: REQUEST_NAMES.join(", "),
};

const requestOptions = {
  topic: { type: "string", requiresArg: true, describe: "Only requests that name this topic" },
  broker: { type: "string", requiresArg: true, describe: "Only at this broker" },
  times: { type: "number", requiresArg: true, describe: "Only this many, over all brokers" },
  after: { type: "number", requiresArg: true, describe: "With --times: let this many pass first" },
} as const;

const failureOptions = {
  error: { type: "string", requiresArg: true, demandOption: true, describe: "Kafka's name for the error" },
  "carried-out": { type: "boolean", describe: "Carry the requests out, and replace only their answers" },
  "one-partition": { type: "boolean", describe: "Refuse only the first partition of a Produce request" },
} as const;

function actionCommand(name: ActionName): CommandModule<object, { dir: string; json: boolean }> {
  const { takes, about } = ACTIONS[name];
  const words = argumentNames(name);
  // An action on one node may name several, and is done to each in turn.
  const repeats = takes.length === 1;
  return {
    command: [name, ...words.map((word) => (repeats ? `<${word}..>` : `<${word}>`))].join(" "),
    describe: about,
    builder(yargs) {
      takes.forEach((kind, at) =>
        yargs.positional(words[at]!, { type: "string", default: undefined, describe: ARGUMENT_HELP[kind] }),
      );
      if (namesRequests(takes[0])) yargs.options({ ...(takes[0] === "failure" && failureOptions), ...requestOptions });
      return yargs.options({ ...dirOption, ...jsonOption }).epilogue(examplesOf(name));
    },
    async handler(argv) {
      const given = words.flatMap((word) => argv[word]);
      const { topic, broker, times, after, error, carriedOut, onePartition } = argv;
      const each = repeats ? given.map((node) => [node]) : [given];
      const uses = namesRequests(takes[0])
        ? [[{ request: given, topic, broker, times, after, error, carriedOut, onePartition }]]
        : each;
      const actions = uses.map((args) => ({ name, args }));
      const answer = await askRunningCluster<{ done: string[] }>(argv.dir, "actions", { actions });
      console.log(argv.json ? JSON.stringify(answer) : answer.done.join("\n"));
    },
  };
}

export const actionCommands = ACTION_NAMES.map(actionCommand);
