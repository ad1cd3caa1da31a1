// What a program can see of tidemark, as lists of names. fixtures/release-0.1/surface.json holds the release's lists.

export type Surface = Record<string, string[]>;
type Run = (args: (string | number)[], input?: string) => Promise<{ stdout: string }>;

/** Each export, and each method of an exported class, but for those that its source marks as private. */
export function exportsOf(library: object): string[] {
  const methods = (prototype): string[] =>
    prototype && prototype !== Object.prototype && prototype !== Error.prototype
      ? [
          ...Reflect.ownKeys(prototype).map((key) => (key === Symbol.asyncDispose ? "asyncDispose" : String(key))),
          ...methods(Object.getPrototypeOf(prototype)),
        ]
      : [];
  const parents = (value): string[] =>
    Object.keys(library).filter((name) => library[name].prototype && value.prototype instanceof library[name]);
  return Object.entries(library).flatMap(([name, value]) => [
    name,
    ...methods(value.prototype).map((method) => `${name}.${method}`),
    ...parents(value).map((parent) => `${name} extends ${parent}`),
  ]);
}

export const typeNamesIn = (source: string): string[] =>
  [...source.matchAll(/export (?:type )?\{([^}]*)\}/g)].flatMap(([, names]) => names.match(/\w+(?=\s*(,|$))/g) ?? []);

/** Each option of a command's help, with its type. */
export const flagsIn = (help: string): string[] =>
  [
    ...help.slice(help.indexOf("Options:")).matchAll(/^ +(?:-\w, )?(--[\w-]+)[^]*?\[(string|number|boolean|array)\]/gm),
  ].map(([, flag, type]) => `${flag} ${type}`);

/** The path to every key, as in `brokers[].pid`. */
export function keysOf(value: unknown, path = ""): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => keysOf(item, `${path}[]`));
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) => [`${path}.${key}`, ...keysOf(inner, `${path}.${key}`)]);
}

const keysPrinted = async (run: Run, words: string, input?: string): Promise<string[]> =>
  keysOf(JSON.parse((await run([...words.split(" "), "--json"], input)).stdout));

/** The JSON of the commands that bring their own cluster. */
export async function simulatedJson(run: Run, drills: string): Promise<Surface> {
  const keys = (words: string) => keysPrinted(run, words);
  return {
    "drill (list)": await keys("drill"),
    drill: [
      ...(await keys(`drill ${drills}/unclean-election.yaml --simulate --no-remedies`)),
      ...(await keys(`drill ${drills}/retry-duplicates.yaml --simulate --no-remedies`)),
    ],
    matrix: await keys("matrix --simulate"),
    explore: await keys("explore --set acks=1 --seconds 170 --no-remedies"),
  };
}

/** The JSON of the commands that need a running `up` of two brokers, and the routes that answer. */
export async function liveSurface(run: Run, dir: string, status): Promise<Surface> {
  const keys = (words: string, input?: string) => keysPrinted(run, `${words} --dir ${dir}`, input);
  const servers = { controller: status.controller.url, broker: status.brokers[0].metrics, lab: status.dashboard };
  const answers = async (route: string) => {
    const [server, path] = route.split(" ");
    const response = await fetch(new URL(path, servers[server]));
    const text = await response.text();
    return response.ok ? [route, ...(path === "/health" ? keysOf(JSON.parse(text), `${route} `) : [])] : [];
  };
  const routes = ["controller", "broker"].flatMap((server) => [`${server} /metrics`, `${server} /health`]);
  return {
    up: keysOf(status),
    routes: (await Promise.all([...routes, "controller /v1/metadata", "lab /"].map(answers))).flat(),
    "topics --create": await keys("topics --create --topic t --replica-assignment 1:2 --config retention.ms=-1"),
    produce: await keys("produce --topic t", "a\n"),
    consume: await keys("consume --topic t --group g --from-beginning --max-messages 1"),
    status: await keys("status"),
    logs: await keys("logs --topic t"),
    check: await keys("check"),
    elect: await keys("elect --topic t"),
    reassign: await keys("reassign --topic t --replicas 2,1"),
    heal: await keys("heal"),
    "topics --list": await keys("topics --list"),
    "topics --delete": await keys("topics --delete --topic t"),
  };
}

/** The names that `now` has lost. */
export const gone = (then: Surface, now: Surface) =>
  Object.entries(then).flatMap(([part, names]) =>
    names.filter((name) => !now[part]?.includes(name)).map((name) => `${part}: ${name}`),
  );
