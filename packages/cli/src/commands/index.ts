// Each command has a folder with two files. `command.ts` declares its arguments, and `run.ts` does its work.
// Only this file loads a `run.ts`, and only when that command runs, so no command waits for another's code to load.
import { ACTION_NAMES } from "@tidemark/cluster";
import type { ArgumentsOf, Command } from "../arguments/command.ts";
import { actionCommand } from "./actions/command.ts";
import { broker } from "./broker/command.ts";
import { check } from "./check/command.ts";
import { consume } from "./consume/command.ts";
import { controller } from "./controller/command.ts";
import { drill } from "./drill/command.ts";
import { elect } from "./elect/command.ts";
import { explore } from "./explore/command.ts";
import { grade } from "./grade/command.ts";
import { learn } from "./learn/command.ts";
import { logs } from "./logs/command.ts";
import { matrix } from "./matrix/command.ts";
import { produce } from "./produce/command.ts";
import { reassign } from "./reassign/command.ts";
import { status } from "./status/command.ts";
import { topics } from "./topics/command.ts";
import { up } from "./up/command.ts";

interface RunnableCommand extends Command {
  readonly run: (argv: unknown) => Promise<void>;
}

function runBy<C extends Command>(
  command: C,
  load: () => Promise<{ run: (argv: ArgumentsOf<C>) => Promise<void> | void }>,
): RunnableCommand {
  return { ...command, run: async (argv) => (await load()).run(argv as ArgumentsOf<C>) };
}

/** The help lists the commands in this order. */
export const COMMANDS: readonly RunnableCommand[] = [
  runBy(up, () => import("./up/run.ts")),
  runBy(status, () => import("./status/run.ts")),
  runBy(learn, () => import("./learn/run.ts")),
  runBy(drill, () => import("./drill/run.ts")),
  runBy(grade, () => import("./grade/run.ts")),
  runBy(matrix, () => import("./matrix/run.ts")),
  runBy(explore, () => import("./explore/run.ts")),
  runBy(topics, () => import("./topics/run.ts")),
  runBy(produce, () => import("./produce/run.ts")),
  runBy(consume, () => import("./consume/run.ts")),
  runBy(logs, () => import("./logs/run.ts")),
  runBy(check, () => import("./check/run.ts")),
  runBy(reassign, () => import("./reassign/run.ts")),
  runBy(elect, () => import("./elect/run.ts")),
  ...ACTION_NAMES.map((name) => runBy(actionCommand(name), () => import("./actions/run.ts"))),
  runBy(controller, () => import("./controller/run.ts")),
  runBy(broker, () => import("./broker/run.ts")),
];
