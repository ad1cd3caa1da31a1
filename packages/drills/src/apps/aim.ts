// The `aim` step kills an app at the moment at which a flaw would lose a record. It only chooses that moment: a record
// counts as missed only if its output is still absent at the end of the drill.
import { isWhole, type Cluster } from "@tidemark/cluster";
import { partitionName } from "@tidemark/protocol";
import { groupBy } from "@tidemark/runtime";
import { seconds } from "@tidemark/wording";
import {
  commitPast,
  isQueued,
  destinationsLacking,
  expectedCount,
  expectedOutputsOf,
  unhandled,
  type AppHistory,
} from "./verdict/app-history.ts";
import type { AppActions } from "./app-actions.ts";
import type { Input } from "./app-records.ts";
import type { App } from "./app.ts";

/** How long an app may leave a record waiting, unless the step says otherwise. */
export const RESTART_AFTER_MS = 9000;

/** Restarts an app at most twice: once when it commits past an output that it still owes, and once when it stalls. */
export class AimedKills {
  private readonly startedAt: number;
  private hasKilledForCommit = false;
  private hasKilledForStall = false;
  /** Since when no fault, pause or start-up has kept the app from its work. */
  private unhinderedSince: number | undefined;

  constructor(
    private readonly cluster: Cluster,
    private readonly actions: AppActions,
    readonly app: App,
    readonly restartAfterMs = RESTART_AFTER_MS,
  ) {
    this.startedAt = cluster.env.clock.now();
  }

  async strikeIfDue(): Promise<void> {
    const { app } = this;
    if (app.problem) return;
    await app.removeMembers("down");
    const { history } = app;
    const reason = this.takeEarlyCommit(history) ?? this.takeStall(history);
    if (reason) await this.actions.restart(app, reason);
  }

  /** Describes a commit that came before its record's output, the first time that there is one. */
  private takeEarlyCommit(history: AppHistory): string | undefined {
    if (this.hasKilledForCommit) return undefined;
    const unfinished = committedUnfinished(history, this.app.oldestStart);
    const owed = unfinished.find((input) => input.seenAt >= this.startedAt && owesWrite(history, input));
    if (!owed) return undefined;
    this.hasKilledForCommit = true;
    const partition = partitionName({ topic: this.app.spec.reads, partition: owed.partition });
    return `has committed past offset ${owed.offset} of ${partition}, whose output has not arrived`;
  }

  /** Describes a stall that no fault explains, the first time that there is one. */
  private takeStall(history: AppHistory): string | undefined {
    const { app, cluster, restartAfterMs } = this;
    const isHindered = app.instances.some(({ run }) => run.state === "paused" || app.group.awaits(run));
    if (this.hasKilledForStall || isHindered || !isWhole(cluster)) {
      this.unhinderedSince = undefined;
      return undefined;
    }
    this.unhinderedSince ??= cluster.env.clock.now();
    if (app.readAt - Math.max(this.unhinderedSince, stalledSince(history)) < restartAfterMs) return undefined;
    this.hasKilledForStall = true;
    return `has left a record waiting for ${seconds(restartAfterMs)}, though nothing hinders it`;
  }
}

/** The records that still lack an output, although the app has committed past them since `startedAt`. */
export function committedUnfinished(history: AppHistory, startedAt: number): Input[] {
  return unhandled(history).missed.filter((input) => (commitPast(history, input)?.time ?? 0) > startedAt);
}

/**
 * Whether one of the record's outputs is still unacknowledged, so that a kill could lose it. A write inside a
 * transaction counts as unacknowledged, since it can still be aborted.
 */
export function owesWrite(history: AppHistory, input: Input): boolean {
  const expected = expectedOutputsOf(history);
  const acknowledged = (history.answers.get(input.token) ?? []).filter(
    ({ error, isTransactional }) => error === null && !isTransactional,
  );
  return expected.some(
    ([destination, count]) =>
      destinationsLacking(expected, input).includes(destination) &&
      acknowledged.filter(({ topic }) => topic === destination).length < expectedCount(count, input),
  );
}

/** The earliest time since which a partition with a waiting record has had no output. Infinity if no record waits. */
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
