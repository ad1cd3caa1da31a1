import { ACTIONS, argumentNames, namesRequests, type ActionName } from "@tidemark/cluster";
import { askRunningCluster } from "@tidemark/cluster/node";
import { takesSeveral, type ActionCommandArguments } from "./command.ts";

/** Returns a list of arguments for each time that the action is to be done: `kill 2 3` is two kills. */
function argumentLists(name: ActionName, argv: ActionCommandArguments): unknown[][] {
  const given = argumentNames(name).flatMap((word) => argv[word]);
  if (!namesRequests(ACTIONS[name].takes[0])) return takesSeveral(name) ? given.map((node) => [node]) : [given];
  const { topic, broker, times, after, error, carriedOut, onePartition } = argv;
  return [[{ request: given, topic, broker, times, after, error, carriedOut, onePartition }]];
}

export async function run(argv: ActionCommandArguments): Promise<void> {
  const name = argv._[0] as ActionName;
  const actions = argumentLists(name, argv).map((args) => ({ name, args }));
  const answer = await askRunningCluster<{ done: string[] }>(argv.dir, "actions", { actions });
  console.log(argv.json ? JSON.stringify(answer) : answer.done.join("\n"));
}
