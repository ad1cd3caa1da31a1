// Every action, such as `kill` or `cut`, is a command. They are all made from the table `ACTIONS`.
import { ACTIONS, argumentNames, namesRequests, REQUEST_NAMES, type ActionName } from "@tidemark/cluster";
import type { ArgumentsOf, Command } from "../../arguments/command.ts";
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
  broker: { type: "string", requiresArg: true, describe: "Only requests to this broker" },
  times: { type: "number", requiresArg: true, describe: "Only this many requests, counted over all brokers" },
  after: { type: "number", requiresArg: true, describe: "With --times: let this many requests pass first" },
} as const;

const failureOptions = {
  error: { type: "string", requiresArg: true, demandOption: true, describe: "Kafka's name for the error" },
  "carried-out": { type: "boolean", describe: "Carry the requests out, and replace only their answers" },
  "one-partition": { type: "boolean", describe: "Refuse only the first partition of a Produce request" },
} as const;

const commonOptions = { ...dirOption, ...jsonOption } as const;

const EXAMPLES: Partial<Record<ActionName, Command["examples"]>> = {
  kill: [
    ["kill east", "Kill every broker of a rack, at once"],
    ["kill 2 3", "Kill two brokers, one after the other"],
  ],
  cut: [["cut 1 controller", "Broker 1 is fenced, and does not hear of it"]],
  delay: [["delay 1 2 500", "A round trip takes a second longer"]],
  "slow-disk": [["slow-disk 2 5000", "Broker 2 falls behind, and is not fenced"]],
  hold: [["hold OffsetCommit", "Consumers read on, and their commits wait"]],
  fail: [["fail Produce --error NOT_ENOUGH_REPLICAS --topic orders --times 2", "Refuse two writes"]],
};

/** The other arguments differ from one action to the next, and the running cluster checks them. */
export type ActionCommandArguments = ArgumentsOf<{ usage: string; describe: string; options: typeof commonOptions }>;

/** An action that takes one argument may be given several, as in `kill 2 3`. */
export const takesSeveral = (name: ActionName): boolean => ACTIONS[name].takes.length === 1;

export function actionCommand(name: ActionName): Command & { options: typeof commonOptions } {
  const { takes, about } = ACTIONS[name];
  const words = argumentNames(name);
  return {
    usage: [name, ...words.map((word) => (takesSeveral(name) ? `<${word}..>` : `<${word}>`))].join(" "),
    describe: about,
    positionals: Object.fromEntries(
      takes.map((kind, at) => [words[at], { type: "string", default: undefined, describe: ARGUMENT_HELP[kind] }]),
    ),
    options: {
      ...(takes[0] === "failure" && failureOptions),
      ...(namesRequests(takes[0]) && requestOptions),
      ...commonOptions,
    },
    examples: EXAMPLES[name],
  };
}
