import { LAB_SETTINGS } from "@tidemark/cluster";
import { assignmentsOf, DRILL_SETTINGS, drillConfigs, topicsOf, type Drill } from "@tidemark/drills";
import { actingConfigs, describeInert, pickSettings, serverConfigs } from "@tidemark/metadata";
import type { ConfigDefinitions, Settings } from "@tidemark/metadata";
import { printNotes, readClusterSettings, type SettingArguments } from "./read-settings.ts";

/** Names of a file that a command leaves out, under the reason. */
type LeftOut = Readonly<Record<string, readonly string[]>>;

// A drill's waits, its producer's time-outs and its consumers' sessions are all scaled to its short timers. One long
// timer among them would show refusals that the real cluster's clients never see.
const TIMERS: LeftOut = {
  "a drill runs on short timers of its own (--set changes them)": Object.keys({ ...LAB_SETTINGS, ...DRILL_SETTINGS }),
};

export const TOPIC_COUNTS = ["default.replication.factor", "num.partitions"];

/** What `drill`, `matrix` and `explore` put over their own settings. It prints what it leaves out. */
export function readOverrides(argv: SettingArguments, definitions: ConfigDefinitions, leftOut: LeftOut): Settings {
  const { file, set, notes } = readClusterSettings(argv, definitions);
  // Without the inert ones: a broker's request.timeout.ms or compression.type is not the producer's.
  const used = { ...pickSettings(actingConfigs(serverConfigs), file) };
  for (const [reason, names] of Object.entries({ ...TIMERS, ...leftOut })) {
    const given = names.filter((name) => name in used);
    if (given.length > 0)
      notes.push(`Not used, as ${reason}: ${given.map((name) => `${name}=${used[name]}`).join(", ")}.`);
    for (const name of given) delete used[name];
  }
  printNotes(notes);
  return { ...used, ...set };
}

/** These two shape only a topic that is created without its own numbers, so `--set` must not seem to change this one. */
export function unmetTopicCount(overrides: Settings, assignments: readonly (readonly number[])[]): string | undefined {
  const actual = { "default.replication.factor": assignments[0]!.length, "num.partitions": assignments.length };
  const [name] = Object.entries(actual).find(([key, count]) => Number(overrides[key] ?? count) !== count) ?? [];
  return name && `${name}=${overrides[name]}`;
}

export function readDrillOverrides(argv: SettingArguments, drill: Drill): Settings {
  const ownCounts = { "the drill's topic has its own replicas (--print makes a copy to change)": TOPIC_COUNTS };
  const overrides = readOverrides(argv, drillConfigs, ownCounts);
  const unmet = unmetTopicCount(overrides, assignmentsOf(drill));
  if (unmet) printNotes([`${unmet} does not change the drill's own topic. --print makes a copy in which you can.`]);
  const own = Object.fromEntries(topicsOf(drill).flatMap(({ config = {} }) => Object.entries(config)));
  printNotes(describeInert(serverConfigs, Object.keys({ ...drill.cluster, ...own })));
  // The cluster that the file describes has Kafka's defaults for these, so the result might not be that cluster's.
  const kept = Object.entries(own).filter(([name]) => !(name in overrides));
  if (argv.config !== undefined && kept.length > 0) {
    printNotes([
      `The file does not set these, so the drill's own stand: ${kept.map((pair) => pair.join("=")).join(", ")}.`,
    ]);
  }
  return overrides;
}
