import { partitionName, type PartitionState } from "@tidemark/protocol";
import { FaultSwitch } from "@tidemark/runtime";
import type { ClusterWatch } from "./cluster-watch.ts";
import type { Observer } from "./observer.ts";
import type { Bound, Condition, Offsets } from "./schema.ts";
import { flow, within } from "./step.ts";
import type { Subject } from "./subject.ts";
import { Truncations } from "./truncations.ts";

const sameSet = (a: readonly number[], b: readonly number[]): boolean =>
  a.every((id) => b.includes(id)) && b.every((id) => a.includes(id));

/** The brokers that a condition on offsets concerns, each with its bound. */
export function boundsByBroker(offsets: Offsets, leader: number): [broker: number, Bound][] {
  if (typeof offsets === "number" || "min" in offsets || "max" in offsets) return [[leader, offsets]];
  return Object.entries(offsets).map(([broker, bound]) => [Number(broker), bound as Bound]);
}

/** Tests the conditions of `until` on one topic. Each test returns what it sees instead, or nothing if it holds. */
export class Conditions {
  readonly truncations: Truncations;
  private readonly errorsAwaited = new Map<string, number>();
  private readonly eventsAwaited = new Map<string, number>();
  private ackedAtStart = 0;

  constructor(
    private readonly watch: ClusterWatch,
    private readonly observer: Observer,
    private readonly subject: Subject,
  ) {
    this.truncations = new Truncations(watch, subject);
  }

  begin(): void {
    this.ackedAtStart = this.subject.writer.ledger.count("acked");
  }

  /** The same error, event or truncation does not satisfy two steps. */
  end({ error, event, truncated }: Condition): void {
    if (event !== undefined) this.eventsAwaited.set(event, this.watch.events.length);
    if (error !== undefined) this.errorsAwaited.set(error, this.errorCount(error));
    if (truncated !== undefined) this.truncations.forget(truncated);
  }

  async obstacle(condition: Condition): Promise<string | undefined> {
    const { partitions } = this.subject;
    const seen = this.ofBrokers(condition) ?? this.ofWrites(condition) ?? (await this.ofReads(condition));
    if (seen) return seen;
    const chosen = condition.partition === "all" ? partitions : [partitions[condition.partition ?? 0]];
    for (const state of chosen) {
      if (state === undefined) return "the topic does not exist";
      const here = (await this.ofState(condition, state)) ?? (await this.ofLogs(condition, state));
      if (here) return `${partitionName(state)} ${here}`;
    }
    return undefined;
  }

  private ofBrokers({ fenced, down, event }: Condition): string | undefined {
    const { image, cluster, events } = this.watch;
    if (event && !events.slice(this.eventsAwaited.get(event)).some(({ kind }) => kind === event))
      return `no broker has reported ${event}`;
    if (fenced !== undefined && !image.brokers.get(fenced)?.fenced) return `broker ${fenced} is not fenced`;
    if (down !== undefined && cluster.state(down) !== "down") return `broker ${down} is ${cluster.state(down)}`;
    return undefined;
  }

  private ofWrites({ error, acked = 0, newAcks = 0, pending }: Condition): string | undefined {
    const { writer } = this.subject;
    const [done, waiting] = [writer.ledger.count("acked"), writer.ledger.count("pending")];
    if (done < acked) return `${done} records are acknowledged`;
    if (done < this.ackedAtStart + newAcks) return `${done - this.ackedAtStart} more records are acknowledged`;
    if (pending !== undefined && !within(pending, waiting)) return `${waiting} records wait for an answer`;
    if (error === undefined || this.errorCount(error) > (this.errorsAwaited.get(error) ?? 0)) return undefined;
    return `the producer has met ${Object.keys(writer.stats().errors).join(", ") || "no error"}`;
  }

  private async ofReads({ read }: Condition): Promise<string | undefined> {
    if (read === undefined) return undefined;
    await this.subject.catchUp();
    const { reads } = this.subject.writer.ledger;
    return reads < read ? `a consumer has read ${reads} records` : undefined;
  }

  private async ofState({ leader, isr, elr, replicas }: Condition, state: PartitionState): Promise<string | undefined> {
    if (leader === undefined && !isr && !elr && !replicas) return undefined;
    const leaderHolds = leader === "any" ? state.leader >= 0 : leader === (state.leader < 0 ? "none" : state.leader);
    const holds =
      (leader === undefined || leaderHolds) &&
      (!isr || sameSet(isr === "full" ? state.replicas : isr, state.isr)) &&
      (!elr || sameSet(elr, state.elr)) &&
      (!replicas || sameSet(replicas, state.replicas));
    if (holds) return this.ofLeader(state);
    const eligible = elr ? `, the ELR ${flow(state.elr)}` : "";
    const led = state.leader < 0 ? "no leader" : `the leader ${state.leader}`;
    return `has ${led}, the ISR ${flow(state.isr)}${eligible} and the replicas ${flow(state.replicas)}`;
  }

  /** The next step would race with the news on its way from the controller to the leader. */
  private async ofLeader(state: PartitionState): Promise<string | undefined> {
    if (state.leader < 0 || new FaultSwitch(state.leader, this.watch.cluster.faults()).isCut("controller"))
      return undefined;
    const view = await this.watch.view(state.leader, state);
    if (view === undefined || (view.leaderEpoch === state.leaderEpoch && sameSet(view.isr, state.isr)))
      return undefined;
    return `is as wanted, but broker ${state.leader} has not heard so`;
  }

  private async ofLogs(condition: Condition, state: PartitionState): Promise<string | undefined> {
    const { watch, observer } = this;
    const measures = [
      ["LEO", condition.leo, async (broker: number) => watch.files(broker, state).leo()],
      ["log start offset", condition.logStart, async (broker: number) => watch.files(broker, state).logStartOffset],
      [
        "high watermark",
        condition.hw,
        async (broker: number) =>
          (await watch.view(broker, state))?.highWatermark ?? observer.offset(broker, state, "latest"),
      ],
    ] as const;
    for (const [name, offsets, measure] of measures) {
      for (const [broker, bound] of offsets === undefined ? [] : boundsByBroker(offsets, state.leader)) {
        if (broker < 0) return "has no leader";
        const actual = await measure(broker);
        if (!within(bound, actual))
          return `has ${actual === undefined ? `no ${name}` : `the ${name} ${actual}`} on broker ${broker}`;
      }
    }
    const { truncated } = condition;
    if (truncated === undefined || this.truncations.has(truncated, state)) return undefined;
    return `is whole on broker ${truncated}, with the LEO ${watch.files(truncated, state).leo()}`;
  }

  private errorCount(name: string): number {
    return this.subject.writer.stats().errors[name] ?? 0;
  }
}
