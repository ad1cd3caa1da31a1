import type { CommandModule } from "yargs";
import { actionCommands } from "./actions/command.ts";
import { brokerCommand } from "./broker/command.ts";
import { checkCommand } from "./check/command.ts";
import { consumeCommand } from "./consume/command.ts";
import { controllerCommand } from "./controller/command.ts";
import { drillCommand } from "./drill/command.ts";
import { electCommand } from "./elect/command.ts";
import { exploreCommand } from "./explore/command.ts";
import { gradeCommand } from "./grade/command.ts";
import { learnCommand } from "./learn/command.ts";
import { logsCommand } from "./logs/command.ts";
import { matrixCommand } from "./matrix/command.ts";
import { produceCommand } from "./produce/command.ts";
import { reassignCommand } from "./reassign/command.ts";
import { statusCommand } from "./status/command.ts";
import { topicsCommand } from "./topics/command.ts";
import { upCommand } from "./up/command.ts";

/** In the order of the help. Each loads its work only when it runs. */
export const commands = [
  upCommand,
  statusCommand,
  learnCommand,
  drillCommand,
  gradeCommand,
  matrixCommand,
  exploreCommand,
  topicsCommand,
  produceCommand,
  consumeCommand,
  logsCommand,
  checkCommand,
  reassignCommand,
  electCommand,
  ...actionCommands,
  controllerCommand,
  brokerCommand,
] as CommandModule[];
