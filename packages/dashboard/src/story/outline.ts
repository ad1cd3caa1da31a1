// What a story says of its drill, apart from the run itself.
import { settingList, topicsOf, type Drill, type DrillOptions, type DrillReport } from "@tidemark/drills";
import type { StoryOutline } from "./model.ts";

/** How a run differs from its drill as that was written. */
export type Changes = Pick<DrillOptions, "overrides" | "program">;

export function settingsOf(drill: Drill): string[] {
  const own = Object.entries({
    ...drill.producers,
    ...(drill.topics && Object.fromEntries(topicsOf(drill).map(({ name, config }) => [name, config]))),
  });
  return [
    ...settingList({ ...drill.producer, ...drill.consumer, ...drill.topic?.config, ...drill.cluster }),
    ...own.flatMap(([name, settings]) => settingList(settings ?? {}).map((pair) => `${name}: ${pair}`)),
  ];
}

/**
 * A lesson holds for the drill's own settings and producer, and only if the run went as written. Under the settings of
 * one of its contrasts, that contrast's words do.
 */
export function outlineOf(
  drill: Drill,
  { overrides = {}, program }: Changes,
  report: DrillReport | undefined,
): Omit<StoryOutline, "ranOn" | "steps"> {
  const given = settingList(overrides).sort();
  const contrast = drill.contrasts?.find(({ set }) => settingList(set).sort().join() === given.join());
  const lesson = given.length > 0 ? contrast?.about : drill.lesson;
  const changes = [...(program ? ["your command as its producer, with that command's own settings"] : []), ...given];
  const caveat = `This run had ${changes.join(", and ")}. The drill's description and remarks were written without that.`;
  return {
    name: drill.name,
    about: drill.about ?? "",
    lesson: (!program && report?.passed !== false && lesson) || "",
    caveat: changes.length > 0 ? caveat : undefined,
    settings: settingsOf(program ? { ...drill, producer: {}, producers: {} } : drill),
  };
}
