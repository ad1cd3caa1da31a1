// What is true of the metadata after every change. `Decision.put` checks each record here before anything is stored, so
// a bug stops the controller and does not reach a broker. A bad request never gets this far: it is refused.
import assert from "node:assert/strict";
import { NO_LEADER } from "@tidemark/metadata";
import type { BrokerRegistration, MetadataImage, MetadataRecord, PartitionState } from "@tidemark/metadata";
import { without } from "./broker-ids.ts";

/** Compares a record only with the record that it replaces in `image`, so the cost does not grow with the cluster. */
export function assertInvariants(image: MetadataImage, record: MetadataRecord): void {
  if (record.type === "partition") {
    const before = image.partition(record.topic, record.partition);
    assertLeader(image, record);
    assertMembers(before, record);
    if (before) assertEpochs(before, record);
  } else if (record.type === "broker") {
    assertRegistration(image.brokers.get(record.id), record);
  } else if (record.type === "cluster") {
    const { clusterId, nextProducerId } = image.cluster;
    assert(clusterId === "" || record.clusterId === clusterId, "a cluster keeps its id");
    assert(record.nextProducerId >= nextProducerId, "no producer id is given out twice");
  }
}

function assertLeader(image: MetadataImage, { leader, replicas, isr }: PartitionState): void {
  if (leader === NO_LEADER) return;
  assert(replicas.includes(leader), "a leader is a replica");
  assert(isr.includes(leader), "a leader is in the ISR");
  assert(image.isActive(leader), "a leader is neither fenced nor shutting down");
}

function assertMembers(before: PartitionState | undefined, { replicas, isr, elr }: PartitionState): void {
  // Release 0.1 could store an ISR with a broker that a reassignment had removed. Such data must still load and change.
  const inherited = before ? without(before.isr, before.replicas) : [];
  assert.equal(without(isr, [...replicas, ...inherited]).length, 0, "only replicas are in the ISR");
  assert.equal(new Set(isr).size, isr.length, "no broker counts twice towards min.insync.replicas");
  assert.equal(without(elr, replicas).length, 0, "only replicas are eligible leader replicas");
  assert.equal(without(elr, isr).length, elr.length, "no eligible leader replica is in the ISR");
}

function assertEpochs(before: PartitionState, after: PartitionState): void {
  assert(after.partitionEpoch > before.partitionEpoch, "every change raises the partition epoch");
  assert(after.leaderEpoch >= before.leaderEpoch, "a leader epoch never falls");
  // Followers find where two logs part by comparing epochs. That works only if each epoch has one leader.
  assert(after.leader === before.leader || after.leaderEpoch > before.leaderEpoch, "a new leader has a new epoch");
}

function assertRegistration(before: BrokerRegistration | undefined, after: BrokerRegistration): void {
  if (before?.incarnationId === after.incarnationId) {
    return assert.equal(after.epoch, before.epoch, "a process keeps its broker epoch");
  }
  assert(before === undefined || after.epoch > before.epoch, "a new process has a higher broker epoch");
  assert(after.fenced, "a new process begins fenced");
}
