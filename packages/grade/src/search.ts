// With `--seconds`, `grade` tries further combinations, and then looks for the shortest drill that shows a harm.
import { Dice } from "@tidemark/simulator";
import { isCoherent, nameOf, partsOf, type Failure } from "./failures.ts";
import { breaksGuarantee, type FailureResult, type FailureRunner } from "./failure-runner.ts";

const FAILURES_PER_DRILL = 4;

/** Tries `candidates` in the order that the seed gives, until one does harm or cannot be tried, or the time is up. */
export async function search(
  runner: FailureRunner,
  candidates: readonly Failure[],
  { seed, isTimeUp }: { seed: number; isTimeUp: () => boolean },
): Promise<FailureResult[]> {
  const [left, done] = [new Dice(seed).shuffled(candidates), [] as FailureResult[]];
  while (left.length > 0 && !isTimeUp() && done.every(({ report }) => report.passed)) {
    done.push(
      ...(await runner.run(left.splice(0, runner.options.jobs * FAILURES_PER_DRILL), { failFast: true, isTimeUp })),
    );
  }
  return done;
}

function withoutEachPart(failure: Failure): Failure[] {
  return partsOf(failure)
    .map((part) => ({ ...failure, [part]: undefined, ...(part === "write" && { on: undefined }) }))
    .filter(isCoherent);
}

/**
 * Leaves out parts of a failure for as long as the same harm comes again in a drill of its own. Returns undefined if
 * even the whole failure does not show the harm again.
 */
export async function simplify(
  runner: FailureRunner,
  { failure, report }: FailureResult,
): Promise<Failure | undefined> {
  const harm = report.expectations.find(({ met }) => !met)!.name;
  const showsHarm = ({ report: again }: FailureResult): boolean =>
    breaksGuarantee(again) && again.expectations.some(({ name, met }) => name === harm && !met);
  let shortest: Failure | undefined;
  for (let candidates = [...withoutEachPart(failure), failure]; candidates.length > 0;) {
    const found = (await runner.runLists(candidates.map((one) => [one]))).find(showsHarm)?.failure;
    shortest = found ?? shortest;
    candidates = found && nameOf(found) !== nameOf(failure) ? withoutEachPart(found) : [];
  }
  return shortest;
}
