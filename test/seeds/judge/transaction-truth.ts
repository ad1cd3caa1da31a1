// Works out what really becomes of transactions, from what their producer is told and what the witnesses saw.
import { Producer } from "@tidemark/client";
import { decodeTransactionRecord, TRANSACTION_TOPIC } from "@tidemark/protocol";
import { tap } from "../support/tap.ts";
import { Witness } from "../support/witness.ts";
import { current } from "./current.ts";

tap(
  Producer.prototype,
  "beginTransaction",
  (result) => (current.run?.transactions?.all.push({ outcome: "open" }), result),
);

tap(Producer.prototype, "abortTransaction", (aborted) => {
  const transaction = current.run?.transactions?.all.at(-1);
  if (transaction?.outcome === "open") transaction.outcome = "aborted";
  return aborted;
});

tap(Producer.prototype, "commitTransaction", (committed) => {
  const transaction = Object.assign(current.run?.transactions?.all.at(-1) ?? {}, { outcome: "unknown" });
  const fail = ({ next, mayHaveCommitted }) =>
    next !== "retry" && !mayHaveCommitted && (transaction.outcome = "aborted");
  committed.then(() => (transaction.outcome = "committed"), fail);
  return committed;
});

/** The marker that ends the copy's transaction in this history. */
export const markerOf = (copy, history) =>
  history.slice(copy.offset + 1).find(({ marker, producerId }) => marker && producerId === copy.producerId);

export class TransactionTruth {
  all = [];
  /** The records of __transaction_state that were ever below a high watermark. */
  #committed = new Set();

  constructor(cluster) {
    const describe = ({ key, value }) => ({ state: decodeTransactionRecord(key, value).transaction });
    this.witness = new Witness(cluster, { topic: TRANSACTION_TOPIC, partition: 0 }, describe);
  }

  look(diskFault) {
    const { cluster, place } = this.witness;
    this.witness.look(diskFault);
    for (const { broker, history } of this.witness.terms) {
      const replica = cluster.broker(broker)?.replicas.get(place.topic, 0);
      if (replica?.role?.kind !== "leader" || this.witness.replicaWith(replica.log).history !== history) continue;
      for (const copy of history.slice(0, replica.log.highWatermark)) this.#committed.add(copy);
    }
  }

  /**
   * `standings` has, for each record of a transaction that was stored or acknowledged, its transaction and its state.
   */
  counts(standings, wasRead) {
    const counts = { torn: 0, abortedRead: 0 };
    for (const transaction of this.all) {
      const own = standings.filter((one) => one.transaction === transaction);
      const shown = own.filter(({ state }) => state === "committed");
      if (shown.length > 0 && shown.length < own.length) counts.torn++;
      if (transaction.outcome === "aborted") {
        counts.abortedRead += own.filter(({ state, id }) => state === "committed" || wasRead(id)).length;
      }
    }
    const hanging = new Set(standings.filter(({ state }) => state === "open").map(({ witness }) => witness));
    return { ...counts, hanging: hanging.size };
  }

  /** Why a transaction was harmed, by the table in docs/verdicts.md. */
  causeOf({ state, copy, witness, outcome }) {
    if (state === "absent") return { kind: "records-lost" };
    const { history } = witness.leader;
    const [first] = witness.markersAfter(copy).sort((a, b) => a.epoch - b.epoch || a.offset - b.offset);
    if (first && !history.includes(first)) return { kind: "marker-lost" };
    const marker = markerOf(copy, history);
    return (
      this.#forgotten(copy, witness.place, marker) ?? {
        kind: marker ? "contrary-marker" : outcome === "acked" ? "no-marker" : "late-write",
      }
    );
  }

  /** Blames the coordinator if the transaction's start or decision was committed, and a later coordinator lost it. */
  #forgotten(copy, place, marker) {
    const covers = ({ state }) =>
      state.producerId === copy.producerId &&
      state.partitions.some(({ topic, partition }) => topic === place.topic && partition === place.partition);
    const states = [...this.#committed].filter(covers).sort((a, b) => a.seenAt - b.seenAt);
    const { startTime } =
      states.findLast(({ state, seenAt }) => state.state === "Ongoing" && seenAt <= copy.seenAt)?.state ?? {};
    const own = states.filter(({ state }) => state.startTime === startTime);
    const isDecided = own.some(
      ({ state }) => state.state === (marker?.marker === "commit" ? "PrepareCommit" : "PrepareAbort"),
    );
    const decisive = [own[0], own.find(({ state }) => state.state.startsWith("Prepare"))];
    const lost = decisive.find((one) => one && !this.witness.leader.history.includes(one));
    const [decision] = own.filter(({ state }) => state.state !== "Ongoing");
    if (
      lost === undefined ||
      (marker && isDecided && decision.state.state.endsWith(marker.marker === "commit" ? "Commit" : "Abort"))
    )
      return undefined;
    const term = this.witness.terms.findLast(({ epoch, atStart }) => epoch > lost.epoch && !atStart.includes(lost));
    return {
      kind: "coordinator-lost",
      lackedBy: this.witness.terms
        .filter((one) => one.epoch > lost.epoch && one.epoch <= term.epoch && !one.atStart.includes(lost))
        .map(({ broker, lostBy }) => ({ broker, how: lostBy.get(lost) })),
    };
  }
}
