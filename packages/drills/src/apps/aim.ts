// When the `aim` step strikes. It only chooses the moment: a record is missed if its output is absent in the end.
import { groupBy } from "@tidemark/runtime";
import { commitPast, isQueued, owedTo, quotaOf, quotasOf, unhandled, type AppHistory } from "./verdict/app-history.ts";
import type { Input } from "./app-records.ts";

/** How long an app may leave a record waiting, unless the step says otherwise. */
export const RESTART_AFTER_MS = 9000;

/** The records that a process which started at `startedAt` has committed past, and that lack an output. */
export function committedUnfinished(history: AppHistory, startedAt: number): Input[] {
  return unhandled(history).missed.filter((input) => (commitPast(history, input)?.time ?? 0) > startedAt);
}

/** Whether some output has yet to be acknowledged. Outside a transaction, that puts it out of the app's hands. */
export function owesWrite(history: AppHistory, input: Input): boolean {
  const quotas = quotasOf(history);
  const acknowledged = (history.answers.get(input.token) ?? []).filter(
    ({ error, isTransactional }) => error === null && !isTransactional,
  );
  return quotas.some(
    ([place, count]) =>
      owedTo(quotas, input).includes(place) &&
      acknowledged.filter(({ topic }) => topic === place).length < quotaOf(count, input),
  );
}

/** Since when the app has left a partition alone in which a record waits. Infinity if none waits. */
export function stalledSince(history: AppHistory): number {
  const waiting = groupBy(
    unhandled(history).ahead.filter((input) => !isQueued(history, input)),
    ({ partition }) => partition,
  );
  const activeAt = new Map([...waiting].map(([partition, [oldest]]) => [partition, oldest!.seenAt]));
  for (const { partition, outputs } of history.inputs.filter((input) => waiting.has(input.partition))) {
    for (const { seenAt } of [...outputs.values()].flat()) {
      activeAt.set(partition, Math.max(seenAt, activeAt.get(partition)!));
    }
  }
  return Math.min(...activeAt.values());
}
