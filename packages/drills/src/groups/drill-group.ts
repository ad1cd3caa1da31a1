import { Consumer, type ConsumerEvent, type ConsumerRecord, type OffsetReset } from "@tidemark/client";
import { DRILL_MEMBER_PREFIX } from "@tidemark/cluster";
import type { GroupReads, ReadingPeriod } from "@tidemark/ledger";
import { brokerConfigs, consumerConfigs, resolveConfig } from "@tidemark/metadata";
import { isTransactional } from "@tidemark/protocol";
import { background, ExplainedError, messageOf, Signal, sleep } from "@tidemark/runtime";
import { partitionList } from "@tidemark/wording";
import type { Drill } from "../language/schema.ts";
import { consumerSettingsOf } from "../language/settings.ts";
import type { JoinArgs } from "../language/step.ts";
import type { DrillWatch } from "../runner/drill-watch.ts";
import type { TopicUnderTest } from "../topics/topic-under-test.ts";

const CATCH_UP_MS = 15_000;

/** A drill's own consumer group, which reads one topic. By default a member commits only when a step says so. */
export class DrillGroup {
  readonly reads: GroupReads;
  /** The longest of the members' session time-outs, commit and poll intervals, and times for one record. */
  slowestTimerMs = 0;
  private readonly members = new Map<string, Consumer>();
  /** The records that each member's last poll returned, and that the member has not processed yet. */
  private readonly inHand = new Map<Consumer, Set<[ReadingPeriod, ConsumerRecord]>>();
  private readonly paused = new Set<Consumer>();
  private readonly resumed: Signal;
  private failure: string | undefined;

  constructor(
    private readonly watch: DrillWatch,
    readonly id: string,
    private readonly topic: TopicUnderTest,
    private readonly drill: Drill,
  ) {
    this.reads = topic.ledger.addGroup(id);
    this.resumed = new Signal(watch.cluster.env.clock);
  }

  join({ member: name, config, msPerRecord = 0 }: JoinArgs): void {
    const { env, bootstrapServers } = this.watch.cluster;
    const settings = consumerSettingsOf(this.drill, config);
    const consumer: Consumer = new Consumer(env, {
      ...settings,
      bootstrapServers,
      topics: [this.topic.name],
      "client.id": DRILL_MEMBER_PREFIX + name,
      "group.id": this.id,
      onTruncation: ({ partition, divergedAt }) =>
        this.reads.begin(name, partition, divergedAt, "truncation", env.clock.now()),
      onEvent: (event) => this.members.get(name) === consumer && this.hear(name, event),
    });
    const resolved = resolveConfig(consumerConfigs, settings);
    const commitMs = resolved["enable.auto.commit"] ? resolved["auto.commit.interval.ms"] : 0;
    const pollMs = "max.poll.interval.ms" in settings ? resolved["max.poll.interval.ms"] : 0;
    const sessionMs =
      resolved["group.protocol"] === "classic"
        ? resolved["session.timeout.ms"]
        : resolveConfig(brokerConfigs, this.watch.cluster.settings)["group.consumer.session.timeout.ms"];
    this.slowestTimerMs = Math.max(this.slowestTimerMs, sessionMs, commitMs, pollMs, msPerRecord);
    this.reads.stopsAtOpen ||= resolved["isolation.level"] === "read_committed";
    this.members.set(name, consumer);
    this.consume(name, consumer, msPerRecord).catch(
      (error: unknown) => (this.failure ??= `member ${name} failed: ${messageOf(error)}`),
    );
  }

  /** A paused member gets stuck on its next record. Its heartbeats go on until `max.poll.interval.ms` has passed. */
  setPaused(name: string, isPaused: boolean): void {
    if (isPaused) this.paused.add(this.member(name));
    else this.paused.delete(this.member(name));
    this.resumed.notify();
  }

  commit(name: string): Promise<void> {
    return this.member(name).commit();
  }

  async end(name: string, how: "leave" | "crash"): Promise<void> {
    const consumer = this.member(name);
    if (how === "leave") await consumer.commit();
    this.members.delete(name);
    this.reads.end(name, how);
    for (const [period, record] of this.inHand.get(consumer) ?? []) {
      this.reads.abandon(period, this.topic.writer.tokenIn(record), record);
    }
    this.inHand.delete(consumer);
    if (this.paused.delete(consumer)) this.resumed.notify();
    await consumer.close({ force: how === "crash" });
  }

  async obstacle({ consumed = 0, members }: { consumed?: number; members?: number }): Promise<string | undefined> {
    if (this.reads.total < consumed) return this.failure ?? `the group has read ${this.reads.total} records`;
    if (members === undefined) return undefined;
    const { probe } = this.watch;
    const group = await probe.group(await probe.coordinator(this.id), this.id);
    if (group === undefined) return "the group has no coordinator";
    if (group.members.length === members && (members === 0 || group.state === "Stable")) return undefined;
    return this.failure ?? `the group is ${group.state}, with ${group.members.length} members`;
  }

  /**
   * Lets the group read to the end of each partition, so that a record which is still unread counts as skipped. Returns
   * the problem, if a member has failed or is stuck.
   */
  async catchUp(): Promise<string | undefined> {
    for (const name of this.members.keys()) this.setPaused(name, false);
    if (this.members.size === 0) this.join({ member: "last" });
    const isAt = (partition: number, wanted: (offset: number) => boolean): boolean =>
      [...this.members.values()]
        .flatMap((consumer) => consumer.positions() ?? [])
        .some((at) => at.partition === partition && wanted(at.offset));
    const unfinished: { partition: number; end: number }[] = [];
    const behind = async (): Promise<string | undefined> => {
      unfinished.length = 0;
      for (const state of this.topic.partitions) {
        const { partition, leader } = state;
        const files = this.watch.files(leader < 0 ? state.replicas[0]! : leader, state);
        const stable = this.reads.stopsAtOpen ? (await this.watch.view(leader, state))?.lastStableOffset : undefined;
        const end = stable ?? files.leo();
        const last = files.batchAt(end - 1)?.header;
        if (!last || this.reads.epochAt(partition, last.lastOffset) === last.leaderEpoch) continue;
        if (this.reads.isResetTo(partition, end, state.leaderEpoch)) continue;
        // A consumer is never given markers or aborted records, so here a member's position must show that it has
        // reached the end. The position counts only if the last record that the group read is still in the leader's
        // log.
        let read = end - 1;
        while (isTransactional(last) && read >= 0 && this.reads.epochAt(partition, read) === undefined) read--;
        const isInHistory =
          this.reads.epochAt(partition, read) === (read < 0 ? undefined : files.batchAt(read)?.header.leaderEpoch);
        if (!isTransactional(last) || !isInHistory || !isAt(partition, (offset) => offset === end))
          unfinished.push({ partition, end });
      }
      // A member's position moves at the poll, before the member has processed the records.
      const isBusy = [...this.inHand.values()].some((held) => [...held].some(([, record]) => this.isUnread(record)));
      return !this.failure && (unfinished.length > 0 || isBusy) ? "behind" : undefined;
    };
    await this.watch.until(behind, Math.max(CATCH_UP_MS, this.slowestTimerMs * 2), () => this.reads.progress);
    // A member whose position is at the end has skipped what it did not read. If no member is there, the group is
    // stuck.
    const stuck = unfinished.find(({ partition, end }) => !isAt(partition, (offset) => offset >= end));
    return this.failure ?? (stuck && `no member has read partition ${stuck.partition} to its end.`);
  }

  async close(): Promise<void> {
    await Promise.all([...this.members.keys()].map((name) => this.end(name, "crash")));
  }

  private member(name: string): Consumer {
    const consumer = this.members.get(name);
    if (consumer === undefined) throw new ExplainedError(`The group has no member ${name}. Let it join first.`);
    return consumer;
  }

  private isUnread(record: ConsumerRecord): boolean {
    const token = this.topic.writer.tokenIn(record);
    return token !== undefined && !this.reads.has(token);
  }

  private hear(member: string, event: ConsumerEvent): void {
    if (event.kind === "reset") return this.hearReset(member, event);
    this.reads.hear(member, event, this.watch.cluster.env.clock.now());
    if (event.kind === "committed") return;
    const deed = event.kind === "assigned" ? "starts to read" : "stops reading";
    this.watch.note(
      `member ${member} ${deed} ${partitionList(event.partitions)}${event.kind === "revoked" ? ", for a rebalance" : ""}`,
      this.topic.name,
    );
  }

  private hearReset(member: string, { topic, partition, policy, from, to, leader, leaderEpoch }: OffsetReset): void {
    const { cluster } = this.watch;
    const [place, time] = [{ topic, partition }, cluster.env.clock.now()];
    const logStartOffset = policy === "earliest" ? to : this.watch.files(leader, place).logStartOffset;
    const reset = { policy, from, leaderEpoch, logStartOffset };
    this.reads.begin(member, partition, to, reset, time);
    // Report every reset but the ordinary one, in which a group that has never committed starts at offset 0.
    if (from !== null || to > 0 || this.reads.periods.at(-1)!.acknowledged) {
      cluster.report({ kind: "offset-reset", ...place, member, policy, from, to, node: "lab", time });
    }
    if (policy === "earliest") return;
    // DeleteRecords can move the log start offset into a segment, which the files do not show, so ask the leader too.
    const askLeader = async (): Promise<void> => {
      const view = (await cluster.replicas(leader))?.find((one) => one.topic === topic && one.partition === partition);
      reset.logStartOffset = Math.max(logStartOffset, view?.logStartOffset ?? 0);
    };
    background(cluster.env, askLeader());
  }

  private async consume(name: string, consumer: Consumer, msPerRecord: number): Promise<void> {
    const isMember = (): boolean => this.members.get(name) === consumer;
    while (isMember()) {
      const records = await consumer.poll();
      if (!isMember()) return;
      const inHand = new Set(
        records.map((record): [ReadingPeriod, ConsumerRecord] => [this.reads.hand(name, record), record]),
      );
      this.inHand.set(consumer, inHand);
      for (const next of inHand) {
        if (msPerRecord > 0) await sleep(this.watch.cluster.env.clock, msPerRecord);
        if (this.paused.has(consumer)) await this.resumed.until(() => !this.paused.has(consumer));
        if (!isMember()) return;
        inHand.delete(next);
        const [period, record] = next;
        const token = this.topic.writer.tokenIn(record);
        if (token !== undefined && this.reads.isCurrent(period))
          this.watch.onGroupRead?.(record, this.reads.has(token));
        this.reads.note(period, token, record);
      }
    }
  }
}
