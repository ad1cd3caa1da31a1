import { Consumer } from "@tidemark/client";
import { decodeRecords, DescribeGroups } from "@tidemark/protocol";
import { ExplainedError, messageOf } from "@tidemark/runtime";
import type { ClusterWatch } from "./cluster-watch.ts";
import type { Observer } from "./observer.ts";
import type { Subject } from "./subject.ts";

export const GROUP_ID = "drill";
export const MEMBER_SESSION_MS = 2500;
const CATCH_UP_MS = 15_000;

/** A consumer group whose members commit only when a step says so. It counts how often each record is read. */
export class DrillGroup {
  reads = 0;
  private readonly timesRead = new Map<string, number>();
  private readonly members = new Map<string, Consumer>();
  private failure: string | undefined;

  constructor(
    private readonly watch: ClusterWatch,
    private readonly observer: Observer,
    private readonly subject: Subject,
  ) {}

  get readTwice(): number {
    return [...this.timesRead.values()].filter((times) => times > 1).length;
  }

  hasRead(value: string): boolean {
    return this.timesRead.has(value);
  }

  join(name: string): void {
    const { env, bootstrapServers } = this.watch.cluster;
    const consumer = new Consumer(env, {
      bootstrapServers,
      topics: [this.subject.topic],
      "client.id": `member-${name}`,
      "group.id": GROUP_ID,
      "auto.offset.reset": "earliest",
      "enable.auto.commit": false,
      "session.timeout.ms": MEMBER_SESSION_MS,
      "heartbeat.interval.ms": 200,
      // The reads themselves show what a truncation did to the group.
      onTruncation: () => {},
    });
    this.members.set(name, consumer);
    this.consume(consumer).catch((error: unknown) => (this.failure ??= `member ${name} failed: ${messageOf(error)}`));
  }

  commit(name: string): Promise<void> {
    return this.member(name).commit();
  }

  async end(name: string, how: "leave" | "crash"): Promise<void> {
    const consumer = this.member(name);
    if (how === "leave") await consumer.commit();
    this.members.delete(name);
    await consumer.close({ force: how === "crash" });
  }

  async obstacle({ consumed = 0, members }: { consumed?: number; members?: number }): Promise<string | undefined> {
    if (this.reads < consumed) return this.failure ?? `the group has read ${this.reads} records`;
    if (members === undefined) return undefined;
    const coordinator = await this.observer.coordinator(GROUP_ID);
    const answer = await this.observer.ask(coordinator ?? -1, DescribeGroups, { groups: [GROUP_ID] });
    const group = answer?.groups[0];
    if (group === undefined || group.errorCode !== 0) return "the group has no coordinator";
    if (group.members.length === members && (members === 0 || group.state === "Stable")) return undefined;
    return this.failure ?? `the group is ${group.state}, with ${group.members.length} members`;
  }

  /** Lets the group reach the end of each partition, so that what it has not read by then was skipped. */
  async catchUp(): Promise<string | undefined> {
    if (this.members.size === 0) this.join("last");
    const lastValues = this.subject.partitions.flatMap((state) => {
      const files = this.watch.files(state.replicas[0]!, state);
      const batch = files.batchAt(files.leo() - 1);
      return batch ? String(decodeRecords(batch.bytes).at(-1)!.value) : [];
    });
    const behind = (): string | undefined =>
      this.failure === undefined && !lastValues.every((value) => this.hasRead(value)) ? "behind" : undefined;
    await this.watch.until(behind, CATCH_UP_MS, () => this.reads);
    return this.failure;
  }

  async close(): Promise<void> {
    await Promise.all([...this.members.keys()].map((name) => this.end(name, "crash")));
  }

  private member(name: string): Consumer {
    const consumer = this.members.get(name);
    if (consumer === undefined) throw new ExplainedError(`The group has no member ${name}. Let it join first.`);
    return consumer;
  }

  private async consume(consumer: Consumer): Promise<void> {
    for await (const { value } of consumer) {
      this.reads++;
      this.timesRead.set(String(value), (this.timesRead.get(String(value)) ?? 0) + 1);
    }
  }
}
