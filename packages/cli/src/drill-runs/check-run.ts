import type { Drill, Expectations } from "@tidemark/drills";
import { pickSettings, producerConfigs, topicConfigs, type Settings } from "@tidemark/metadata";
import { BadInputError } from "@tidemark/runtime";

/** With `--exec`, only the user's command knows these counts. */
const UNSEEN_COUNTS = ["sent", "refused", "unknown"];

/** Refuses options that do not go with this drill, before any process starts. */
export function checkRun(
  drill: Drill,
  { exec, simulate }: { exec?: string | undefined; simulate: boolean },
  set: Settings,
  expect: Expectations = {},
): void {
  if (drill.apps && simulate) {
    throw new BadInputError(
      `The apps of ${drill.name} are real programs, and cannot reach a simulated cluster. Leave out --simulate.`,
    );
  }
  if (exec === undefined) return;
  if (drill.apps) throw new BadInputError(`The apps of ${drill.name} need the drill's own records. Leave out --exec.`);
  if (simulate) throw new BadInputError("Your command cannot reach a simulated cluster. Leave out --simulate.");
  const isProducersOnly = (name: string): boolean => !(name in pickSettings(topicConfigs, set));
  const name = Object.keys(pickSettings(producerConfigs, set)).find(isProducersOnly);
  if (name) throw new BadInputError(`With --exec the producer is your command's, so set ${name} there.`);
  const unseen = UNSEEN_COUNTS.find((count) => count in expect) ?? Object.keys(expect.errors ?? {})[0];
  if (unseen) {
    const why = "tidemark sees what your command prints and what reaches the log, and not its failed writes";
    throw new BadInputError(`With --exec, ${unseen} cannot be expected: ${why}. Expect acked, lost or duplicated.`);
  }
}
