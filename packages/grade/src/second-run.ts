// A service that keeps state outside Kafka runs a second time before the failures. That shows whether it remembers the
// offsets of the first run, how many messages a save takes, and whether its saves go through the proxies.
import { RESET_HINT, type App, type Step, type StepContext } from "@tidemark/drills";
import { counted, wordList } from "@tidemark/wording";
import { drillOf, PARTITIONS } from "./grade-drills.ts";
import { unexplainedMisses, type ServiceProfile, type SecondRunProfile } from "./service-profile.ts";
import { kindCount, serviceName, storeNames, type Service } from "./service.ts";
import { runAlone, type GradedDrill, type RunnerOptions } from "./failure-runner.ts";

export const needsSecondRun = ({ outputs, calls, depends, reset }: Service): boolean =>
  [outputs, calls, depends, reset].some((given) => given?.length);

interface SecondRun {
  readonly report: GradedDrill;
  /** Why the service cannot be graded, or undefined if it can. */
  readonly flaw?: string | undefined;
  readonly secondRun?: SecondRunProfile;
}

/** How many messages the app has sent to each dependency so far. */
const messagesOf = ({ externalSystems }: App): number[] => externalSystems.dependencies.map(({ messages }) => messages);

/** `outputDelayMs` is how long an output took in the first run. */
export async function runAgain(
  service: Service,
  profile: ServiceProfile,
  outputDelayMs: number,
  options: RunnerOptions,
): Promise<SecondRun> {
  const [name, stores] = [serviceName(service), storeNames(service)];
  const proxies = profile.dependencies.filter(({ isApi }) => !isApi).map((one) => one.name);
  // This many records in a row include every kind of input.
  const count = PARTITIONS * kindCount(service);
  const waitMs = Math.round(1500 + 1.5 * outputDelayMs);
  const idle: Step = { until: { app: name, pending: 0, idle: true, optional: true, timeoutMs: 2 * waitMs } };
  const [single, last, check]: [Step, Step, Step] = [{ produce: 1 }, { wait: 200 }, { wait: waitMs }];
  const holds = proxies.map((to): Step => ({ hold: { to } }));
  const steps: Step[] = [
    { traffic: { perSecond: profile.perSecond } },
    { until: { app: name, partition: "all", newOutputs: 1 } },
    { traffic: "stop" },
    idle,
    ...Array.from({ length: profile.dependencies.length > 0 ? count : 0 }, () => [single, idle]).flat(),
    last,
    ...(stores.length > 0 && holds.length > 0 ? [...holds, { produce: count }, check, "release" as const] : []),
  ];
  const about =
    "Nothing fails. Then every proxy holds its messages for a moment, to check that no row is stored by another route.";
  const drill = drillOf(service, profile, [], { name: "no-faults-again", about, steps });

  let [app, heldFrom, unproxiedStores] = [undefined as App | undefined, Infinity, profile.unproxiedStores];
  // The messages are counted at the start, before each single record, and after the last of those.
  const counts: number[][] = [];
  const afterStep = async ({ index, apps, cluster }: StepContext): Promise<void> => {
    app = apps[0]!;
    if (index === 0 || steps[index + 1] === single || steps[index] === last) counts.push(messagesOf(app));
    if (steps[index] === last) heldFrom = cluster.env.clock.now();
    if (steps[index] !== check) return;
    for (const store of app.externalSystems.stores.values()) await store.catchUp();
    const held = app.records.inputs.toSorted((a, b) => a.seenAt - b.seenAt).slice(-count);
    unproxiedStores = stores.filter((store) => held.some(({ outputs }) => outputs.has(store)));
  };
  const report = await runAlone(drill, options, { afterStep });
  if (!report.tried) return { report, flaw: "it does not work a second time, even when nothing fails." };

  const missed = unexplainedMisses(app!.report(0, heldFrom));
  const sentSince = (from: number, to: number, at: number): number => counts.at(to)![at]! - counts[from]![at]!;
  const dependencies = app!.externalSystems.dependencies.map(({ name: own, isApi, showsTokens }, at) => {
    const perRecord = counts.slice(2).map((_, record) => sentSince(record + 1, record + 2, at));
    return { name: own, isApi, showsTokens, messages: Math.max(1, ...perRecord) };
  });
  const unused = dependencies.find((_, at) => sentSince(0, -1, at) === 0)?.name;
  const isBypassed = proxies.length > 0 && stores.length > 0 && unproxiedStores.length === stores.length;
  const wayOut = "Make it read the address only from that variable, or leave that --depends out.";
  const flaw =
    (missed > 0 && `in a second run without faults it missed ${counted(missed, "record")}. ${RESET_HINT}.`) ||
    (unused && `it bypasses the proxy: it handled records, and sent nothing to the address in ${unused}. ${wayOut}`) ||
    (isBypassed &&
      `it bypasses the proxy: rows were stored while all that it sent to the address in ${wordList(proxies)} was held. ${wayOut}`);
  return { report, flaw: flaw || undefined, secondRun: { dependencies, unproxiedStores } };
}
