import type { ClusterEvent } from "@tidemark/metadata";
import type { Comparison, IdentifiedCopy } from "./compare-with-logs.ts";
import { LossCauses, isAboutLeaders, type LossCause } from "./loss-causes.ts";
import { describeDuplicate, describeLoss, type DuplicateCause } from "./describe-cause.ts";
import type { TopicEvidence } from "./evidence.ts";
import { describeRepeat, describeSkip } from "./groups/describe-group-cause.ts";
import { GroupCauses, type RepeatCause, type SkipCause } from "./groups/group-causes.ts";
import type { SecondRead } from "./groups/group-reads.ts";
import type { ExplainedRecord } from "./runs.ts";
import type { AuditedWriter } from "./audited-writer.ts";

/** One partition in one life of its topic. `life` is left out for the topic as it is now. */
type PartitionInLife = Pick<IdentifiedCopy, "partition" | "life">;

/** Gives each harmed record its position, its cause, and the sentence that tells the cause. */
export class Explainer {
  private readonly causes = new Map<string, { ofLosses: LossCauses; ofGroup: GroupCauses | undefined }>();
  private readonly events = new Map<number, ClusterEvent[]>();
  private identify: ((token: number) => number) | undefined;
  /** Many records have the same cause. To save memory, they share one object and one sentence. */
  private readonly shared = new Map<string, { cause: unknown; why: string }>();

  constructor(
    private readonly writer: AuditedWriter,
    private readonly evidence: TopicEvidence,
  ) {
    for (const event of evidence.events.filter((one) => "partition" in one)) {
      if (!this.events.has(event.partition)) this.events.set(event.partition, []);
      this.events.get(event.partition)!.push(event);
    }
  }

  loss({ id, copies }: Comparison["lost"][number]): ExplainedRecord<LossCause> {
    const { writer, evidence } = this;
    const [told, acks] = [writer.ledger.position(id), writer.acksOf(id)];
    // Retries may have left several copies. The acknowledged copy is the latest one at the offset that the producer was
    // told.
    const isAtAckedOffset = ({ offset }: IdentifiedCopy): number => Number(offset === told.offset);
    const sorted = copies.toSorted((a, b) => isAtAckedOffset(b) - isAtAckedOffset(a) || b.leaderEpoch - a.leaderEpoch);
    if (sorted[0] === undefined) {
      const cause: LossCause = { kind: told.offset === null ? "never-arrived" : "unknown", ackedBy: null, acks };
      const partition = told.partition ?? (evidence.partitions.size === 1 ? 0 : null);
      return { partition, offset: told.offset, ...this.record(id), ...this.share(cause, describeLoss) };
    }
    const { partition, offset } = sorted[0];
    const here = sorted.filter((copy) => copy.partition === partition);
    const cause = this.causesIn(sorted[0]).ofLoss({ copies: here, acks, ackedAt: writer.ledger.answeredAt(id) });
    return { partition, offset, ...this.record(id), ...this.share(cause, describeLoss) };
  }

  duplicate({ id, partition, offset, leaderEpoch, life }: IdentifiedCopy): ExplainedRecord<DuplicateCause> {
    const { writer } = this;
    const cause: DuplicateCause = {
      kind: writer.acksOf(id) === undefined ? "resent" : "retry",
      appendedBy: this.causesIn({ partition, life }).leaderOf(leaderEpoch),
      leaderEpoch,
      errors: writer.doubtsOf?.(id) ?? [],
    };
    return { partition, offset, ...this.record(id), ...this.share(cause, describeDuplicate) };
  }

  skip(copy: IdentifiedCopy): ExplainedRecord<SkipCause> {
    const { id, partition, offset } = copy;
    const cause = this.lookUp(copy).ofGroup!.ofSkip(copy);
    return { partition, offset, ...this.record(id), ...this.share(cause, describeSkip) };
  }

  repeat(repeat: SecondRead): ExplainedRecord<RepeatCause> {
    const { token, offset, second } = repeat;
    const cause = this.lookUp(second).ofGroup!.ofRepeat(repeat);
    const id = (this.identify ??= this.writer.identifier())(token);
    return { partition: second.partition, offset, ...this.record(id), ...this.share(cause, describeRepeat) };
  }

  /**
   * A record's value, and its life if its topic has since been deleted. A topic is deleted only after every write to it
   * has been answered, so the time of the answer tells which life the record belongs to.
   */
  record(id: number): Pick<ExplainedRecord, "value" | "life"> {
    const { writer, evidence } = this;
    const life = (evidence.deleted ?? []).findIndex(({ deletedAt }) => writer.ledger.answeredAt(id) <= deletedAt);
    return { value: writer.valueOf(id), ...(life >= 0 && { life }) };
  }

  causesIn(place: PartitionInLife): LossCauses {
    return this.lookUp(place).ofLosses;
  }

  private lookUp({ partition, life: given }: PartitionInLife): NonNullable<ReturnType<Explainer["causes"]["get"]>> {
    const { deleted = [], group } = this.evidence;
    const life = given ?? deleted.length;
    const key = `${life}/${partition}`;
    if (!this.causes.has(key)) {
      const { history } = (deleted[life] ?? this.evidence).partitions.get(partition)!;
      const madeAt = deleted[life - 1]?.deletedAt ?? -Infinity;
      const deletedAt = deleted[life]?.deletedAt ?? Infinity;
      const events = (this.events.get(partition) ?? []).filter(({ time }) => time >= madeAt && time < deletedAt);
      const ofLosses = new LossCauses(history, events.filter(isAboutLeaders));
      const past = { events, wasWith: ofLosses.wasWith.bind(ofLosses) };
      this.causes.set(key, { ofLosses, ofGroup: group && new GroupCauses(group, { partition, life }, past) });
    }
    return this.causes.get(key)!;
  }

  private share<Cause>(cause: Cause, describe: (cause: Cause) => string): { cause: Cause; why: string } {
    const key = JSON.stringify(cause);
    if (!this.shared.has(key)) this.shared.set(key, { cause, why: describe(cause) });
    return this.shared.get(key) as { cause: Cause; why: string };
  }
}
