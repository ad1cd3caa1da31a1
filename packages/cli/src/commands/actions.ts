import { ACTION_NAMES, ACTIONS, argumentNames, type ActionName } from "@tidemark/lab/actions";
import { askLab } from "@tidemark/lab/node/running-lab";
import type { CommandModule } from "yargs";
import { examplesOf } from "../examples.ts";
import { dirOption, jsonOption } from "../options.ts";

const ARGUMENT_HELP = {
  node: "A broker id, or controller",
  broker: "A broker id",
  end: "A broker id, controller or clients",
  ms: "Milliseconds",
};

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
      return yargs.options({ ...dirOption, ...jsonOption }).epilogue(examplesOf(name));
    },
    async handler(argv) {
      const given = words.flatMap((word) => argv[word]);
      const actions = (repeats ? given.map((node) => [node]) : [given]).map((args) => ({ name, args }));
      const answer = await askLab<{ done: string[] }>(argv.dir, "actions", { actions });
      console.log(argv.json ? JSON.stringify(answer) : answer.done.join("\n"));
    },
  };
}

export const actionCommands = ACTION_NAMES.map(actionCommand);
