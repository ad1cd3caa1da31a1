// Checks a drill's configs, first each by itself and then for conflicts between them.
import { checkHeartbeats, resolveConsumerConfig } from "@tidemark/client";
import { withBaseSettings } from "@tidemark/cluster";
import { allConfigs, checkConflicts, checkSettings, consumerConfigs, parseConfigValue } from "@tidemark/metadata";
import { producerConfigs, serverConfigs, topicConfigs } from "@tidemark/metadata";
import type { ConfigDefinitions, SettingsInit } from "@tidemark/metadata";
import { checkAt, DrillMistake, type Path } from "./drill-mistake.ts";
import type { Drill } from "../language/schema.ts";
import { consumerSettingsOf, DRILL_SETTINGS } from "../language/settings.ts";

type Configs = Pick<Drill, "cluster" | "consumer">;

/** Where in a drill file each kind of config belongs. */
const HOMES = {
  producer: producerConfigs,
  "topic.config": topicConfigs,
  consumer: consumerConfigs,
  cluster: serverConfigs,
};

export function checkConfigs(definitions: ConfigDefinitions, settings: SettingsInit = {}, path: Path): void {
  for (const [name, value] of Object.entries(settings)) {
    if (!Object.hasOwn(definitions, name) && Object.hasOwn(allConfigs, name)) {
      const [home] = Object.entries(HOMES).find(([, configs]) => name in configs)!;
      throw new DrillMistake([...path, name], `${name} belongs under ${home}.`);
    }
    checkAt([...path, name], () => parseConfigValue(definitions, name, String(value)));
  }
}

export function checkClusterConfigs({ cluster = {} }: Configs): void {
  checkConfigs(serverConfigs, cluster, ["cluster"]);
  const settings = checkSettings(serverConfigs, cluster);
  checkAt(["cluster"], () => checkConflicts(settings));
  checkAt(["cluster"], () => withBaseSettings({ ...DRILL_SETTINGS, ...settings }));
}

export function checkTopicConfigs({ cluster = {} }: Configs, config: SettingsInit = {}, path: Path): void {
  checkConfigs(topicConfigs, config, path);
  checkAt(path, () => checkConflicts(checkSettings(topicConfigs, config), checkSettings(serverConfigs, cluster)));
}

/**
 * Checks consumer configs. `own` is what the file has at `path`: the configs of all members, or those of one member.
 */
export function checkMemberConfigs(drill: Configs, own: SettingsInit | undefined, path: Path): void {
  checkConfigs(consumerConfigs, own, path);
  const settings = consumerSettingsOf(drill, own);
  if ("group.id" in settings)
    throw new DrillMistake([...path, "group.id"], "The drill names its groups. Leave group.id out.");
  checkAt(path, () => checkHeartbeats(resolveConsumerConfig(settings)));
}
