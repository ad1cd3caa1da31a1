import { DrillMistake } from "./drill-mistake.ts";
import { unknownWord, type Drill } from "./schema.ts";
import { topicsOf } from "./settings.ts";
import { isName, isOwnGroup } from "./step.ts";

type Heading = Omit<Drill, "name" | "steps">;

export function checkApps(drill: Heading): void {
  const topics = topicsOf(drill).map(({ name }) => name);
  for (const [name, app] of Object.entries(drill.apps ?? {})) {
    const refuse = (key: string, message: string | false): void => {
      if (message) throw new DrillMistake(["apps", name, key], message);
    };
    const isFree =
      /^[a-z][\w.-]{0,99}$/i.test(name) && isName(name) && !isOwnGroup(name) && !Object.hasOwn(drill.racks ?? {}, name);
    refuse(
      "",
      !isFree && `An app cannot be named ${JSON.stringify(name.slice(0, 40))}. Choose a word such as billing.`,
    );
    for (const key of ["reads", "writes"] as const) {
      const topic = app[key];
      refuse(
        key,
        topic !== undefined &&
          !topics.includes(topic) &&
          `${unknownWord("topic", topic, topics)} List each under topics.`,
      );
    }
    refuse("writes", app.writes === app.reads && "An app cannot write to the topic that it reads.");
    const texts = [app.run, ...Object.entries(app.env ?? {}).flat()];
    refuse("run", texts.some((text) => String(text).includes("\0")) && "A command cannot hold a NUL character.");
    const other = Object.entries(drill.apps!).find(([, { writes }]) => writes !== undefined && writes === app.writes);
    refuse(
      "writes",
      other !== undefined &&
        other[0] !== name &&
        other[1].reads === app.reads &&
        `${other[0]} writes the same records' tokens there, so their outputs cannot be told apart.`,
    );
  }
}

/** Checks "billing" or "billing/0". */
export function checkAppName({ apps = {} }: Heading, target: string, path: readonly PropertyKey[]): void {
  const [name, index] = target.split(/\/(.*)/s) as [string, string?];
  const names = Object.keys(apps);
  if (names.length === 0) throw new DrillMistake(path, "This drill has no apps. List them under apps.");
  if (!names.includes(name)) throw new DrillMistake(path, unknownWord("app", name, names));
  const { instances = 1 } = apps[name]!;
  if (index === undefined || (/^(0|[1-9]\d*)$/.test(index) && Number(index) < instances)) return;
  throw new DrillMistake(path, `There is no ${target}. ${name} has ${instances}, numbered from 0. Raise instances.`);
}
