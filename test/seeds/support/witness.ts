// A witness sees what really happens to a partition. It looks at every disk, every broker's memory and the controller's
// store after each step of the simulation. It uses none of the ledger's evidence: no discarded segments, and no events.
import { ReplicaFiles, replicaSource } from "@tidemark/cluster";
import { decodeRecords, isTransactional, partitionName, readMarker } from "@tidemark/protocol";
import { tap } from "./tap.ts";

/** A drill numbers its records. A tombstone has no value, so its number is in a header. */
export const numberOf = ({ value, headers }) => Number(String(value ?? headers[0].value));

const contentOf = (record) => ({
  id: numberOf(record),
  key: record.key?.toString(),
  isTombstone: record.value === null,
});

/** Counts the copies that any witness has seen, so that copies in different partitions can be put in order. */
let seen = 0;

/** Calls `look` after each step of the simulation. It also does so right after a disk is hit, and names the fault. */
export function keepLooking(cluster, look) {
  cluster.world.scheduler.afterStep.add(() => look());
  for (const [method, fault] of Object.entries({ powerOff: "power-cut", wipeDisk: "disk-wiped" })) {
    tap(cluster, method, (done, [hit]) => (look((broker) => (broker === hit ? fault : undefined)), done));
  }
}

export class Witness {
  /** Each leadership in order: { epoch, broker, history, atStart, lostBy, unclean }. */
  terms = [];
  /**
   * A copy is one append of a record by a leader, so a retried record may have several. This map holds every copy by
   * its epoch and offset: { id, epoch, offset, key, isTombstone, takenBy, seenAt }. A marker has no id.
   */
  copies = new Map();
  #replicas = new Map();
  #state;
  /** Brokers that are in the ISR by an unclean election, and have not served since. */
  #unclean = new Set();

  constructor(cluster, place, describe = contentOf) {
    Object.assign(this, { cluster, place, describe });
    for (const broker of cluster.brokerIds) {
      const source = replicaSource(cluster, broker);
      const activity = cluster.disk(broker).watch(`${source.dir}/${partitionName(place)}`);
      // `history` is the log by offset, as if nothing were ever cleaned. `lostBy` tells how each copy left it.
      this.#replicas.set(broker, { broker, source, activity, seen: -1, history: [], inFiles: [], lostBy: new Map() });
    }
  }

  get leader() {
    return this.#replicas.get(this.#state.leader);
  }

  replicaOn(broker) {
    return this.#replicas.get(broker);
  }

  /** The replica's log start offset, from the broker's memory, or from its files if the broker is down. */
  logStartOn(broker) {
    const { log } = this.cluster.broker(broker)?.replicas.get(this.place.topic, this.place.partition) ?? {};
    return log?.startOffset ?? new ReplicaFiles(this.#replicas.get(broker).source, this.place).logStartOffset;
  }

  replicaWith(log) {
    const isIts = (broker) =>
      this.cluster.broker(broker)?.replicas.get(this.place.topic, this.place.partition)?.log === log;
    return this.#replicas.get(this.cluster.brokerIds.find(isIts));
  }

  /** The markers that ended this copy's transaction. Leaders with different logs may each have written one. */
  markersAfter(copy) {
    return [...this.copies.values()].filter(({ decides }) => decides?.includes(copy));
  }

  /** Notes what has changed. `diskFault(broker)` names the fault that has just hit that broker's disk, if any. */
  look(diskFault) {
    const state = this.cluster.store.image.partition(this.place.topic, this.place.partition);
    const before = this.#state;
    if (state && before && state.leader >= 0 && state.leaderEpoch !== before.leaderEpoch) {
      // A new replica may join the ISR and take over in one change.
      const hasCaughtUp = before.adding.includes(state.leader) && !state.recovering;
      if (!hasCaughtUp && ![...before.isr, ...before.elr].includes(state.leader)) this.#unclean.add(state.leader);
    }
    this.#state = state;
    for (const replica of this.#replicas.values()) {
      const partition = this.cluster.broker(replica.broker)?.replicas.get(this.place.topic, this.place.partition);
      if (replica.activity.changes !== replica.seen) this.#readFiles(replica, partition, diskFault(replica.broker));
      if (partition?.role?.kind === "leader" && partition.role !== replica.role) this.#beginTerm(replica, partition);
    }
  }

  #beginTerm(replica, { role, state }) {
    const { broker, history, lostBy } = Object.assign(replica, { role });
    const unclean = this.#unclean.has(broker);
    this.#unclean.delete(broker);
    this.terms.push({
      epoch: state.leaderEpoch,
      broker,
      history,
      atStart: [...history],
      lostBy: new Map(lostBy),
      unclean,
    });
    this.terms.sort((a, b) => a.epoch - b.epoch);
  }

  #readFiles(replica, partition, diskFault) {
    replica.seen = replica.activity.changes;
    const files = new ReplicaFiles(replica.source, this.place);
    const inFiles = [];
    const ends = [files.logStartOffset];
    for (const { bytes, header } of files.batches()) {
      const transaction = {
        producerId: header.producerId,
        isTransactional: isTransactional(header),
        marker: readMarker(bytes, header)?.type,
      };
      for (const record of decodeRecords(bytes, header))
        inFiles[record.offset] = this.#copyOf(record, transaction, replica);
      ends.push(header.lastOffset + 1);
    }
    // A power cut may leave a hole, and the next start drops all that lies past it.
    const hole = diskFault ? replica.inFiles.findIndex((copy, offset) => copy && !inFiles[offset]) : -1;
    if (hole >= 0) inFiles.length = hole;
    const end = diskFault === "disk-wiped" ? 0 : (ends.findLast((one) => hole < 0 || one <= hole) ?? hole);
    // A log that starts over past its old end has erased its own history, and takes on its leader's.
    const startsOver = files.logStartOffset > replica.history.length;
    // An empty follower takes the whole batch that its end lies in, whatever it once held at those offsets.
    const replaced = inFiles.findIndex((copy, offset) => copy && copy !== (replica.history[offset] ?? copy));
    const kept = startsOver ? 0 : replaced >= 0 ? replaced : end;
    if (kept < replica.history.length) {
      for (const copy of replica.history.slice(kept))
        replica.lostBy.set(copy, diskFault ?? (partition && !startsOver ? "truncation" : "erased"));
      replica.history = replica.history.slice(0, kept);
    }
    const followed = this.terms.find(({ epoch }) => epoch === partition?.state.leaderEpoch)?.history;
    for (let offset = replica.history.length; offset < end; offset++) {
      if (!partition) break;
      replica.history[offset] = inFiles[offset] ?? followed[offset];
    }
    replica.inFiles = inFiles;
  }

  #copyOf(record, transaction, { broker, history }) {
    const { offset, leaderEpoch: epoch } = record;
    const name = `${epoch}/${offset}`;
    if (!this.copies.has(name)) {
      const own = history.slice(0, offset).filter(({ producerId }) => producerId === transaction.producerId);
      const content = transaction.marker
        ? { decides: own.slice(own.findLastIndex(({ marker }) => marker) + 1) }
        : this.describe(record);
      this.copies.set(name, { ...content, ...transaction, epoch, offset, takenBy: broker, seenAt: seen++ });
    }
    return this.copies.get(name);
  }
}
