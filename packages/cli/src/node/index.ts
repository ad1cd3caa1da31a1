// The command line without a process around it. Tests use this to try many commands at little cost.
export { parseCommandLine } from "../command-line.ts";
export { COMMANDS } from "../commands/index.ts";
export { describeFailure } from "../exit.ts";
