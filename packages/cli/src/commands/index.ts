import type { CommandModule } from "yargs";
import { actionCommands } from "./actions.ts";
import { brokerCommand } from "./broker.ts";
import { checkCommand } from "./check.ts";
import { consumeCommand } from "./consume.ts";
import { controllerCommand } from "./controller.ts";
import { drillCommand } from "./drill.ts";
import { electCommand } from "./elect.ts";
import { exploreCommand } from "./explore.ts";
import { gradeCommand } from "./grade.ts";
import { learnCommand } from "./learn.ts";
import { logsCommand } from "./logs.ts";
import { matrixCommand } from "./matrix.ts";
import { produceCommand } from "./produce.ts";
import { reassignCommand } from "./reassign.ts";
import { statusCommand } from "./status.ts";
import { topicsCommand } from "./topics.ts";
import { upCommand } from "./up.ts";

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
