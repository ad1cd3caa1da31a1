import { isWithin, partitionObstacle } from "@tidemark/cluster";
import type { PartitionState } from "@tidemark/metadata";
import { partitionName } from "@tidemark/protocol";
import type { Condition } from "../language/schema.ts";
import type { DrillWatch } from "../runner/drill-watch.ts";
import type { TopicUnderTest } from "../topics/topic-under-test.ts";
import { Truncations } from "./truncations.ts";

/**
 * Tests the conditions of `until` on one topic. Each test returns undefined if its condition holds, and otherwise
 * describes what it sees.
 */
export class TopicConditions {
  readonly truncations: Truncations;
  private readonly errorsAwaited = new Map<string, number>();
  private readonly eventsAwaited = new Map<string, number>();
  private ackedAtStart = 0;

  constructor(
    private readonly watch: DrillWatch,
    private readonly topic: TopicUnderTest,
  ) {
    this.truncations = new Truncations(watch, topic);
  }

  begin(): void {
    this.ackedAtStart = this.topic.writer.ledger.count("acked");
  }

  /** Call this when a wait ends, so that the same error, event or truncation cannot satisfy a later step too. */
  end({ error, event, truncated }: Condition): void {
    if (event !== undefined) this.eventsAwaited.set(event, this.watch.events.length);
    if (error !== undefined) this.errorsAwaited.set(error, this.errorCount(error));
    if (truncated !== undefined) this.truncations.forget(truncated);
  }

  async obstacle(condition: Condition): Promise<string | undefined> {
    const { partitions } = this.topic;
    const seen =
      this.ofBrokers(condition) ??
      this.ofCopies(condition) ??
      this.ofWrites(condition) ??
      (await this.ofReads(condition));
    if (seen) return seen;
    const chosen = condition.partition === "all" ? partitions : [partitions[condition.partition ?? 0]];
    for (const state of chosen) {
      if (state === undefined) return "the topic does not exist";
      const here =
        (await partitionObstacle(this.watch, state, condition)) ??
        this.ofTruncation(condition, state) ??
        this.ofKept(condition, state);
      if (here) return `${partitionName(state)} ${here}`;
    }
    return undefined;
  }

  private ofBrokers({ fenced, down, event, held, touched }: Condition): string | undefined {
    const { image, cluster, events } = this.watch;
    if (held && this.watch.held().length < held) return `${this.watch.held().length} requests are held`;
    if (touched && this.watch.touched() < touched) return `the fault has touched ${this.watch.touched()} requests`;
    if (event && !events.slice(this.eventsAwaited.get(event)).some(({ kind }) => kind === event))
      return `no broker has reported ${event}`;
    if (fenced !== undefined && !image.brokers.get(fenced)?.fenced) return `broker ${fenced} is not fenced`;
    if (down !== undefined && cluster.state(down) !== "down") return `broker ${down} is ${cluster.state(down)}`;
    return undefined;
  }

  private ofCopies({ uncopied, partition }: Condition): string | undefined {
    if (uncopied === undefined) return undefined;
    const counts = this.topic.partitions
      .filter((state) => state.leader >= 0 && (typeof partition !== "number" || state.partition === partition))
      .map((state) => {
        const leo = (broker: number): number => this.watch.files(broker, state).leo();
        const followers = state.replicas.filter((broker) => broker !== state.leader);
        // Read the leader's LEO first. Otherwise a record that arrives in between would count as one that no follower
        // has.
        return Math.max(0, leo(state.leader) - Math.max(0, ...followers.map(leo)));
      });
    const count = partition === "all" ? Math.min(...counts) : counts.reduce((sum, one) => sum + one, 0);
    return count < uncopied ? `the leaders have ${count} records that no follower has` : undefined;
  }

  private ofWrites({ error, acked = 0, newAcks = 0, pending }: Condition): string | undefined {
    const { writer } = this.topic;
    const [done, waiting] = [writer.ledger.count("acked"), writer.ledger.count("pending")];
    if (done < acked) return `${done} records are acknowledged`;
    if (done < this.ackedAtStart + newAcks) return `${done - this.ackedAtStart} more records are acknowledged`;
    if (pending !== undefined && !isWithin(pending, waiting)) return `${waiting} records wait for an answer`;
    if (error === undefined || this.errorCount(error) > (this.errorsAwaited.get(error) ?? 0)) return undefined;
    return `the producer has met ${Object.keys(writer.stats().errors).join(", ") || "no error"}`;
  }

  private async ofReads({ read }: Condition): Promise<string | undefined> {
    if (read === undefined) return undefined;
    await this.topic.catchUp();
    const { reads } = this.topic.writer.ledger;
    return reads < read ? `a consumer has read ${reads} records` : undefined;
  }

  private ofTruncation({ truncated }: Condition, state: PartitionState): string | undefined {
    if (truncated === undefined || this.truncations.has(truncated, state)) return undefined;
    return `is whole on broker ${truncated}, with the LEO ${this.watch.files(truncated, state).leo()}`;
  }

  private ofKept({ kept }: Condition, state: PartitionState): string | undefined {
    if (kept === undefined) return undefined;
    if (state.leader < 0) return "has no leader";
    let count = 0;
    for (const { header } of this.watch.files(state.leader, state).batches()) count += header.recordCount;
    return count <= kept ? undefined : `holds ${count} records on broker ${state.leader}`;
  }

  private errorCount(name: string): number {
    return this.topic.writer.stats().errors[name] ?? 0;
  }
}
