import { destinationsOf, instanceCount, listed, topicsNamedBy } from "./app-spec.ts";
import { DrillMistake } from "./drill-mistake.ts";
import { unknownWord } from "./schema-parts.ts";
import type { Drill } from "./schema.ts";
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
    for (const key of ["reads", "writes", "deadLetter"] as const) {
      const topic = listed(app[key]).find((one) => !topics.includes(one));
      refuse(key, topic !== undefined && `${unknownWord("topic", topic, topics)} List each under topics.`);
    }
    const [named, destinations] = [topicsNamedBy(app), destinationsOf(app)];
    const twice = named.find((topic, index) => named.indexOf(topic) < index);
    refuse("writes", listed(app.writes).includes(app.reads) && "An app cannot write to the topic that it reads.");
    refuse("", twice !== undefined && `The topic ${twice} is named twice. Give each topic one part.`);
    refuse("prints", destinations.length === 0 && "Nothing is left to judge. Give writes, or leave prints out.");
    const odd = Object.keys(app.outputs instanceof Object ? app.outputs : {}).find(
      (one) => !destinations.includes(one),
    );
    refuse("outputs", odd !== undefined && unknownWord("destination", odd, destinations));
    const texts = [app.run, ...Object.entries(app.env ?? {}).flat()];
    refuse("run", texts.some((text) => String(text).includes("\0")) && "A command cannot hold a NUL character.");
    const twin = Object.entries(drill.apps!).find(
      ([, { reads, writes }]) => reads === app.reads && listed(writes).some((topic) => destinations.includes(topic)),
    )?.[0];
    refuse(
      "writes",
      (twin ?? name) !== name &&
        `${twin} writes the same records' tokens there, so their outputs cannot be told apart.`,
    );
    const { key, value = "{id}" } = topicsOf(drill).find((topic) => topic.name === app.reads)!;
    refuse(
      "ordered",
      app.ordered === true &&
        !(value.includes("{id}") && key?.includes("{id}") !== false) &&
        "To judge order, put {id} into the value, where it follows a record, and into any key, where it repeats.",
    );
  }
}

/** Checks "billing" or "billing/0". */
export function checkAppName({ apps = {} }: Heading, target: string, path: readonly PropertyKey[]): void {
  const [name, index] = target.split(/\/(.*)/s) as [string, string?];
  const names = Object.keys(apps);
  if (names.length === 0) throw new DrillMistake(path, "This drill has no apps. List them under apps.");
  if (!names.includes(name)) throw new DrillMistake(path, unknownWord("app", name, names));
  const instances = instanceCount(apps[name]!);
  if (index === undefined || (/^(0|[1-9]\d*)$/.test(index) && Number(index) < instances)) return;
  throw new DrillMistake(path, `There is no ${target}. ${name} has ${instances}, numbered from 0. Raise instances.`);
}
