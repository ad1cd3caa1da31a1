// Checks a drill's `apps`, and the steps that name an app or one of its dependencies.
import { counted } from "@tidemark/wording";
import { describeBadAddress, parseDependencyAddress, VARIABLE_IN_ADDRESS } from "../dependencies/address.ts";
import type { DependencyFaultArgs } from "../language/dependency-steps.ts";
import { parseApiResponse } from "../destinations/api-calls.ts";
import { apisOf, countIn, dependencyNames, dependsOf, destinationsOf, instanceCount } from "../language/app-spec.ts";
import { listed, storesOf, topicsNamedBy, type AppSpec } from "../language/app-spec.ts";
import { DrillMistake, type Path } from "./drill-mistake.ts";
import { unknownWord } from "../language/schema-parts.ts";
import type { DrillHeading } from "../language/schema.ts";
import { topicsOf } from "../language/settings.ts";
import { isName, isOwnGroup } from "../language/step.ts";

/** Throws a mistake at `key` if it is given a message, and does nothing if it is given false. */
type Refuse = (key: string, message: string | false) => void;

function checkDependencies(app: AppSpec, topics: readonly string[], refuse: Refuse): void {
  const isVariable = (name: string): boolean => /^[a-z_]\w{0,99}$/i.test(name);
  for (const [name, address] of dependsOf(app)) {
    // The message leaves out the bad name, which may be an address with a password in it.
    refuse(
      "depends",
      !(isVariable(name) && address) &&
        "Give a dependency as NAME=ADDRESS, where NAME is the variable in which the service looks for its address.",
    );
    const isComplete = address.match(VARIABLE_IN_ADDRESS) === null;
    refuse("depends", isComplete && !parseDependencyAddress(address) && describeBadAddress(name));
  }
  for (const [name, answer] of apisOf(app)) {
    refuse(
      "calls",
      !isVariable(name) && "Name an API by the variable in which the service looks for its URL, such as PAYMENTS.",
    );
    refuse("calls", !parseApiResponse(answer) && `The answer of ${name} must be a success: a status from 200 to 299.`);
    refuse(
      "calls",
      /^https?:/i.test(answer) &&
        `tidemark plays ${name} itself, so it takes no URL. A real server goes under depends.`,
    );
  }
  const names = dependencyNames(app);
  const taken = [...Object.keys(app.env ?? {}), ...topics, "KAFKA_BOOTSTRAP_SERVERS"];
  const twice = names.find((name, index) => names.indexOf(name) < index || taken.includes(name));
  refuse("", twice !== undefined && `The name ${twice} is used twice. Give each dependency a variable of its own.`);
}

function checkCounts(app: AppSpec, kinds: number, refuse: Refuse): void {
  const [destinations, { outputs, outputsPerInput: counts }] = [destinationsOf(app), app];
  const unknown = Object.keys(counts instanceof Object && !Array.isArray(counts) ? counts : {}).find(
    (one) => !destinations.includes(one),
  );
  refuse("outputsPerInput", unknown !== undefined && unknownWord("destination", unknown, destinations));
  refuse(
    "outputsPerInput",
    counts !== undefined &&
      outputs !== undefined &&
      storesOf(app).length === 0 &&
      "outputs and outputsPerInput both give the number of outputs. Leave one out.",
  );
  const lists = destinations.map((one) => countIn(app, one)).filter((count) => Array.isArray(count));
  refuse(
    "outputsPerInput",
    lists.some((list) => list.length !== kinds || !list.some(Boolean)) &&
      `Give a number for each value of ${app.reads}, which has ${kinds}. At least one must be above 0.`,
  );
}

export function checkApps(drill: DrillHeading): void {
  const topics = topicsOf(drill).map(({ name }) => name);
  for (const [name, app] of Object.entries(drill.apps ?? {})) {
    const refuse: Refuse = (key, message) => {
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
    refuse(
      "",
      twice !== undefined &&
        `The topic ${twice} is named twice. List each topic under only one of reads, writes, deadLetter and ignore.`,
    );
    refuse(
      "prints",
      destinations.length === 0 && "Nothing is left to judge. Give writes, outputs or calls, or leave prints out.",
    );
    checkCounts(app, listed(topicsOf(drill).find((topic) => topic.name === app.reads)!.value ?? "").length, refuse);
    checkDependencies(app, topics, refuse);
    const texts = [...Object.entries(app.env ?? {}), ...dependsOf(app)].flat();
    refuse("", texts.some((text) => String(text).includes("\0")) && "A variable cannot hold a NUL character.");
    const twin = Object.entries(drill.apps!).find(
      ([, { reads, writes }]) => reads === app.reads && listed(writes).some((topic) => destinations.includes(topic)),
    )?.[0];
    refuse(
      "writes",
      (twin ?? name) !== name &&
        `${twin} reads and writes the same topics, so the outputs of the two apps cannot be told apart.`,
    );
  }
}

export function checkDependencyFault(
  { apps = {} }: DrillHeading,
  { to, times, after, error, carriedOut }: DependencyFaultArgs,
  path: Path,
): void {
  const names = Object.values(apps).flatMap(dependencyNames);
  if (names.length === 0) throw new DrillMistake([...path, "to"], "No app of this drill has depends or calls.");
  if (!names.includes(to)) throw new DrillMistake([...path, "to"], unknownWord("dependency", to, names));
  if (error !== undefined && carriedOut)
    throw new DrillMistake(path, "With carriedOut the app gets no answer, and so no error. Leave error out.");
  if (typeof error === "number" && Object.values(apps).some((app) => dependsOf(app).some(([name]) => name === to))) {
    throw new DrillMistake(
      [...path, "error"],
      "The proxy in front of a dependency can only reset the connection. Leave error out.",
    );
  }
  if (after !== undefined && times === undefined) throw new DrillMistake(path, "after needs times. Give both.");
}

/** Checks a name that must mean a whole app. Without its slash, "billing/0" is refused as an unknown app. */
export const checkWholeApp = (drill: DrillHeading, name: string, path: Path): void =>
  checkAppName(drill, name.replace("/", " "), path);

/** Checks "billing" or "billing/0". */
export function checkAppName({ apps = {} }: DrillHeading, target: string, path: Path): void {
  const [name, index] = target.split(/\/(.*)/s) as [string, string?];
  const names = Object.keys(apps);
  if (names.length === 0) throw new DrillMistake(path, "This drill has no apps. List them under apps.");
  if (!names.includes(name)) throw new DrillMistake(path, unknownWord("app", name, names));
  const instances = instanceCount(apps[name]!);
  if (index === undefined || (/^(0|[1-9]\d*)$/.test(index) && Number(index) < instances)) return;
  throw new DrillMistake(
    path,
    `There is no ${target}. ${name} has ${counted(instances, "instance")}, numbered from 0. Raise instances.`,
  );
}
