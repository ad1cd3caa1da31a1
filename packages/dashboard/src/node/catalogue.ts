import { ACTION_NAMES, ACTIONS, ERROR_NAMES, REQUEST_NAMES } from "@tidemark/cluster";
import { settingList } from "@tidemark/drills";
import { actingConfigs, allConfigs } from "@tidemark/metadata";
import type { Catalogue } from "../model.ts";

export async function readCatalogue(): Promise<Catalogue> {
  const { builtInDrills } = await import("@tidemark/drills/node");
  return {
    actions: ACTION_NAMES.map((name) => ({ name, takes: ACTIONS[name].takes, about: ACTIONS[name].about })),
    requests: REQUEST_NAMES,
    errors: ERROR_NAMES,
    drills: builtInDrills().map((drill) => ({
      name: drill.name,
      about: drill.about ?? "",
      // JSON is YAML too.
      text: JSON.stringify(drill),
      contrasts: (drill.contrasts ?? []).map(({ set }) => settingList(set).join(", ")),
    })),
    settings: Object.keys(actingConfigs(allConfigs)).sort(),
  };
}
