// Puts a grade into words, for the terminal and for the page.
import {
  dependsOf,
  describeDurability,
  groupCauses,
  kindOfDestination,
  listed,
  type AdvisedRun,
  type AppReport,
} from "@tidemark/drills";
import { counted, wordList } from "@tidemark/wording";
import type { Grade } from "./grade.ts";
import { appOf, type Guarantee } from "./guarantee.ts";
import { serviceName, surroundingsOf, type Service } from "./service.ts";
import type { GradedDrill } from "./failure-runner.ts";

const MEANINGS: Record<Guarantee, string> = {
  "exactly-once": "missed no record and repeated none",
  "at-least-once": "missed no record, and handled some twice",
  "at-most-once": "repeated no record, and missed some",
  none: "missed some records, and handled others twice",
};

type Count = "missed" | "handledTwice" | "outOfOrder" | "deadLettered" | "shortenedWaits";

const triedApps = ({ drills }: Grade): AppReport[] => drills.filter(({ tried }) => tried).map(appOf);

const total = (grade: Grade, count: Count): number => triedApps(grade).reduce((sum, app) => sum + app[count], 0);

export function outcomeOf(report: Pick<GradedDrill, "apps" | "tried">): string {
  if (!report.tried) return "not tried";
  const { missed, handledTwice, deadLettered, outOfOrder } = appOf(report);
  const counts = { missed, "handled twice": handledTwice, "dead-lettered": deadLettered, "out of order": outOfOrder };
  const told = Object.entries(counts).filter(([, count]) => count > 0);
  return told.map(([fate, count]) => `${count.toLocaleString("en-US")} ${fate}`).join(", ") || "each record once";
}

/** One cause of harm, summed over all the failures that showed it. `why` explains the first such record. */
export interface HarmCause {
  readonly fate: "missed" | "handled twice" | "out of order";
  readonly count: number;
  readonly failures: readonly string[];
  readonly why: string;
  readonly advice: string;
}

export function harmCausesOf(service: Service, { drills }: Grade): HarmCause[] {
  const causes = (fate: HarmCause["fate"], runsOf: (app: AppReport) => readonly AdvisedRun[]): HarmCause[] => {
    const all = drills
      .filter(({ tried }) => tried)
      .flatMap((report) => runsOf(appOf(report)).map((run) => ({ ...run, failure: report.drill })));
    return groupCauses(all).map(({ runs, count }) => {
      const [{ failure, partition, offset, why, advice }] = runs;
      const example = `In ${failure}, offset ${offset} of ${service.reads}-${partition}: ${why}`;
      return { fate, count, failures: [...new Set(runs.map((run) => run.failure))], why: example, advice };
    });
  };
  return [
    ...causes("missed", (app) => app.missedRuns),
    ...causes("handled twice", (app) => app.repeatedRuns),
    ...causes("out of order", (app) => (service.ordered ? app.disorderedRuns : [])),
  ];
}

/** The verdict as one short sentence. */
export function headlineOf(service: Service, grade: Grade): string {
  const [name, { guarantee, passed }] = [serviceName(service), grade];
  if (total(grade, "missed") > 0) return `${name} loses records`;
  if (service.ordered && total(grade, "outOfOrder") > 0) return `${name} does not keep the order of a key's records`;
  if (total(grade, "handledTwice") > 0 && !passed && grade.drills.every(({ tried }) => tried)) {
    return `${name} handles records twice`;
  }
  return guarantee === null ? `${name} has no grade` : `${name} is ${guarantee}`;
}

/**
 * The `--value` templates that gave no output in the run without faults. The service is taken to ignore them on
 * purpose.
 */
function filteredValues({ values = [] }: Service, { destinations, otherTopics }: AppReport): string[] {
  const counts = [
    ...Object.values(destinations),
    ...otherTopics.flatMap(({ outputs }) => (outputs === null ? [] : [outputs])),
  ];
  return values.filter((_, kind) => counts.every((count) => listed(count)[kind] === 0));
}

/** The paragraphs that give the guarantee, what was judged, and what was not tried. */
export function describeGrade(service: Service, grade: Grade): string[] {
  const { guarantee, problem, drills, judged, notTried } = grade;
  const name = serviceName(service);
  if (judged.length === 0) return [problem!];
  const under = `Under ${counted(drills.filter(({ tried }) => tried).length - 1, "failure")}`;
  const narrowed = notTried.length > 0 ? ", which leave out the kinds that could not be caused," : ",";
  const misses = total(grade, "missed");
  const disorder = total(grade, "outOfOrder");
  const deadLettered = total(grade, "deadLettered");
  const shortened = total(grade, "shortenedWaits");
  const others = appOf(drills[0]!).otherTopics.flatMap(({ topic, most }) => (most > 0 ? topic : []));
  const found = others.filter((one) => judged.includes(one));
  const partial = others.filter((one) => !judged.includes(one));
  const { groupProtocol } = appOf(drills[0]!);
  const filtered = filteredValues(service, appOf(drills[0]!));
  const proxied = dependsOf(surroundingsOf(service)).map(([variable]) => variable);
  const inOrder = judged.filter((destination) => kindOfDestination(destination) !== "store");
  const sentences = [
    [
      guarantee === null
        ? `${problem}${misses > 0 ? ` It is not at-least-once: ${name} missed records.` : ""}`
        : `${under}${narrowed} ${name} ${MEANINGS[guarantee]}.`,
      deadLettered > 0 && `It dead-lettered ${counted(deadLettered, "record")}.`,
      "This is evidence and not proof: each failure was tried once, and other failures and timings were not.",
      `The grade judges the service and not a cluster: the topics were fixed at ${describeDurability(drills[0]!.holdsFor.topics[0]!)}, and the service chose its own acks.`,
      shortened > 0 &&
        `tidemark shortened ${counted(shortened, "wait")} by removing a dead or paused member before its session had ended.`,
    ],
    [
      `Judged: ${wordList(judged)}.`,
      groupProtocol &&
        `Its rebalances were those of group.protocol=${groupProtocol}, and the grade does not cover the other protocol.`,
      found.length > 0 && `${wordList(found)} got every input without faults; --ignore leaves such a topic out.`,
      partial.length > 0 && `Not judged: ${wordList(partial)}, to which only some inputs went.`,
      filtered.length > 0 && `Inputs like ${wordList(filtered)} gave no output without faults, so none was expected.`,
      service.ordered
        ? inOrder.length > 0 &&
          `Order by key was judged too, and ${disorder > 0 ? `${counted(disorder, "record")} came out of order` : "it was kept"}.`
        : disorder > 0 &&
          `${counted(disorder, "record")} came out ahead of an earlier one of the same partition; --ordered judges order by key.`,
    ],
    [
      notTried.length > 0 && `Not tried: ${notTried.join("; ")}.`,
      proxied.length > 0 &&
        `A proxy only stalls and resets connections, so errors from ${wordList(proxied)} itself, such as a deadlock, were not caused.`,
    ],
  ];
  return sentences.map((some) => some.filter(Boolean).join(" ")).filter(Boolean);
}

/** The last line of the output, which begins with PASSED or FAILED. */
export function describeResult(service: Service, grade: Grade): string {
  const { guarantee, expected, passed, drills } = grade;
  const disorder = service.ordered && total(grade, "outOfOrder") > 0 ? " Records left the order of their key." : "";
  if (guarantee !== null)
    return `${passed ? "PASSED" : "FAILED"}: the guarantee is ${guarantee}. Expected: ${expected}.${disorder}`;
  if (passed) return `PASSED, with no grade: what was tried did not break ${expected}.`;
  const isBroken = grade.judged.length > 0 && drills.some(({ tried, passed }) => tried && !passed);
  return isBroken ? `FAILED: ${headlineOf(service, grade)}. Expected: ${expected}.` : "FAILED: no grade.";
}
