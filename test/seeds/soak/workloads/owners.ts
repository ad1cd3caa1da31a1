import type { Consumer, ConsumerEvent } from "@tidemark/client";
import { decodeGroupRecord, OFFSETS_TOPIC, offsetsPartitionOf, partitionName } from "@tidemark/protocol";
import { demand } from "../demand.ts";
import type { Scene } from "../scene.ts";

/**
 * Which consumers of a group believe that they own each partition. Two may believe it only if the group has removed one
 * of them, which on Kafka too goes on reading until it hears of that.
 */
export class Owners {
  /** For each consumer, its member id and the names of its partitions. */
  private readonly claims = new Map<Consumer, { memberId: string; readonly partitions: Set<string> }>();
  private readonly closed = new Set<Consumer>();

  constructor(
    private readonly scene: Scene,
    private readonly groupId: string,
  ) {}

  hear(consumer: Consumer, event: ConsumerEvent): void {
    if (this.closed.has(consumer) || (event.kind !== "assigned" && event.kind !== "revoked")) return;
    if (!this.claims.has(consumer)) this.claims.set(consumer, { memberId: "", partitions: new Set() });
    const claim = this.claims.get(consumer)!;
    // A consumer has no member id while it is fenced.
    claim.memberId ||= consumer.groupMetadata().memberId!;
    for (const name of event.partitions.map(partitionName)) {
      if (event.kind === "revoked") claim.partitions.delete(name);
      else claim.partitions.add(name);
      const owners = [...this.claims.values()].filter((one) => one.partitions.has(name) && this.isMember(one.memberId));
      demand(
        owners.length < 2,
        () => `${name} has two owners: ${owners.map(({ memberId }) => memberId).join(" and ")}`,
      );
    }
  }

  /** A consumer that is being closed hands out no more records. */
  forget(consumer: Consumer): void {
    this.closed.add(consumer);
    this.claims.delete(consumer);
  }

  /** The committed records of __consumer_offsets decide this, whichever broker coordinates. */
  private isMember(memberId: string): boolean {
    const histories = this.scene.referee.histories(OFFSETS_TOPIC);
    for (const { key, value } of histories[offsetsPartitionOf(this.groupId, histories.length)]!.records.toReversed()) {
      const record = decodeGroupRecord(key!, value);
      if (record.kind === "member" && record.memberId === memberId) return record.value !== null;
    }
    // No record names the member, so it was answered before its join was committed. It still counts as a member.
    return memberId !== "";
  }
}
