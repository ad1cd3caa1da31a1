import type { ClusterEvent } from "@tidemark/metadata";
import type { Findings, PlacedCopy } from "./audit.ts";
import { Causes, isAboutLeaders, type LossCause } from "./causes.ts";
import { describeDuplicate, describeLoss, describeSkip } from "./describe-cause.ts";
import type { DuplicateCause, SkipCause } from "./describe-cause.ts";
import type { GroupReads } from "./group-reads.ts";
import type { PartitionHistory } from "./partition-history.ts";
import type { ExplainedRecord } from "./runs.ts";
import type { SurvivingLog } from "./surviving-log.ts";
import type { Writer } from "./writer.ts";

export interface Evidence {
  /** A partition without a surviving log is not judged. */
  readonly partitions: ReadonlyMap<number, { readonly history: PartitionHistory; readonly surviving?: SurvivingLog }>;
  /** Those of this topic. They give causes, and never change a count. */
  readonly events: readonly ClusterEvent[];
  readonly diverged?: number;
  readonly group?: GroupReads;
}

/** Gives each finding its place and its cause. */
export class Explainer {
  private readonly causes = new Map<number, Causes>();
  private readonly events = new Map<number, ClusterEvent[]>();
  /** Many records share a cause, and should share its object and its sentence too. */
  private readonly shared = new Map<string, { cause: unknown; why: string }>();

  constructor(
    private readonly writer: Writer,
    private readonly evidence: Evidence,
  ) {
    for (const event of evidence.events.filter(isAboutLeaders)) {
      if (!this.events.has(event.partition)) this.events.set(event.partition, []);
      this.events.get(event.partition)!.push(event);
    }
  }

  loss({ id, copies }: Findings["lost"][number]): ExplainedRecord<LossCause> {
    const { writer, evidence } = this;
    const [told, acks, value] = [writer.ledger.place(id), writer.acksOf(id), writer.valueOf(id)];
    // A retry may have left several. The last at the acknowledged offset is the one that was acknowledged.
    const isTold = ({ offset }: PlacedCopy): number => Number(offset === told.offset);
    const sorted = copies.toSorted((a, b) => isTold(b) - isTold(a) || b.leaderEpoch - a.leaderEpoch);
    if (sorted[0] === undefined) {
      const cause: LossCause = { kind: told.offset === null ? "never-arrived" : "unknown", ackedBy: null, acks };
      const partition = told.partition ?? (evidence.partitions.size === 1 ? 0 : null);
      return { partition, offset: told.offset, value, ...this.share(cause, describeLoss) };
    }
    const { partition, offset } = sorted[0];
    const here = sorted.filter((copy) => copy.partition === partition);
    const cause = this.causesIn(partition).ofLoss({ copies: here, acks, ackedAt: writer.ledger.answeredAt(id) });
    return { partition, offset, value, ...this.share(cause, describeLoss) };
  }

  duplicate({ id, partition, offset, leaderEpoch }: PlacedCopy): ExplainedRecord<DuplicateCause> {
    const { writer } = this;
    const cause: DuplicateCause = {
      kind: writer.acksOf(id) === undefined ? "resent" : "retry",
      appendedBy: this.causesIn(partition).leaderOf(leaderEpoch),
      leaderEpoch,
      errors: writer.doubtsOf?.(id) ?? [],
    };
    return { partition, offset, value: writer.valueOf(id), ...this.share(cause, describeDuplicate) };
  }

  skip({ id, partition, offset, fate }: PlacedCopy): ExplainedRecord<SkipCause> {
    const readAnother = this.evidence.group!.epochAt(partition, offset) !== undefined;
    const kind = fate === "expired" ? "expired" : readAnother ? "passed-over" : "committed-past";
    return { partition, offset, value: this.writer.valueOf(id), ...this.share({ kind }, describeSkip) };
  }

  causesIn(partition: number): Causes {
    if (!this.causes.has(partition)) {
      const { history } = this.evidence.partitions.get(partition)!;
      this.causes.set(partition, new Causes(history, this.events.get(partition) ?? []));
    }
    return this.causes.get(partition)!;
  }

  private share<Cause>(cause: Cause, describe: (cause: Cause) => string): { cause: Cause; why: string } {
    const key = JSON.stringify(cause);
    if (!this.shared.has(key)) this.shared.set(key, { cause, why: describe(cause) });
    return this.shared.get(key) as { cause: Cause; why: string };
  }
}
