// Runs a drill in the simulator, and works out beside it what its report must say.
import { Admin, Producer } from "@tidemark/client";
import { Probe } from "@tidemark/cluster";
import { runDrill, withSettings } from "@tidemark/drills";
import { decodeRecords, Fetch, isControl, isTransactional, readBatchHeader, splitBatches } from "@tidemark/protocol";
import { simulate } from "@tidemark/simulator";
import { tap } from "../support/tap.ts";
import { keepLooking, numberOf, Witness } from "../support/witness.ts";
import { current } from "./current.ts";
import { GroupTruth } from "./group-truth.ts";
import { markerOf, TransactionTruth } from "./transaction-truth.ts";

tap(Producer.prototype, "send", (sent, [record]) => {
  const { run } = current;
  const place = run && { witness: run.lives.at(-1)[record.partition], transaction: run.transactions?.all.at(-1) };
  const write = run && (run.writes[numberOf(record)] = place);
  const fail = (error) => Object.assign(write ?? {}, { outcome: error.mayHaveBeenWritten ? "unknown" : "refused" });
  sent.then(({ offset }) => Object.assign(write ?? {}, { outcome: "acked", offset }), fail);
  return sent;
});

// Notes which records the drill's own reader was handed, leaving out markers and aborted records.
tap(Probe.prototype, "ask", async (asked, [, api]) => {
  const answer = await asked;
  const { records, abortedTransactions } =
    (api === Fetch && answer?.topics[0].name === "drill" && answer.topics[0].partitions[0]) || {};
  let aborted = abortedTransactions ?? [];
  for (const batch of records ? splitBatches(records) : []) {
    const header = readBatchHeader(batch);
    const own = aborted.find((one) => one.producerId === header.producerId && one.firstOffset <= header.lastOffset);
    if (isControl(header)) aborted = aborted.filter((one) => one !== own);
    else if (!(own && isTransactional(header)))
      for (const one of decodeRecords(batch)) current.run?.read.add(numberOf(one));
  }
  return answer;
});

tap(Admin.prototype, "deleteTopic", (deleted) => {
  for (const witness of current.run?.lives.at(-1) ?? []) witness.past = partitionTruth(witness, "topic-deleted");
  return deleted;
});

tap(Admin.prototype, "createTopic", (created) => {
  if (!current.run?.lives.at(-1)?.[0].past) return created;
  current.run.lives.push(current.run.lives.at(-1).map(({ cluster, place }) => new Witness(cluster, place)));
  current.run.group.topicDeleted();
  return created;
});

/** Why a record was lost. This applies the table of causes in docs/verdicts.md to what each leader really held. */
function causeOf(id, { witness, offset: told }, acks) {
  const copies = [...witness.copies.values()].filter((copy) => copy.id === id).sort((a, b) => a.epoch - b.epoch);
  const acked = copies.findLast(({ offset }) => offset === told) ?? copies.at(-1);
  if (acked === undefined) return { kind: "never-arrived", ackedBy: null };
  const is = (kind) => ({ kind, ackedBy: acked.takenBy });
  if (copies.some((copy) => witness.leader.history.includes(copy)))
    return is(acked.isTransactional ? "aborted" : "compaction");
  const term = witness.terms.find(
    ({ epoch, atStart }) => epoch > acked.epoch && !copies.some((copy) => atStart.includes(copy)),
  );
  const lostBy = copies.map((copy) => term?.lostBy.get(copy)).findLast(Boolean);
  if (lostBy === "power-cut" || lostBy === "disk-wiped") return is(lostBy);
  if (lostBy === "truncation") return is("old-truncation");
  if (term?.unclean) return is("unclean-election");
  return is(acks === "all" ? "diverged-replica" : "unreplicated");
}

/** What survives in one partition. `present` is the fate to give a copy that the leader's log still holds. */
function partitionTruth(witness, present = "present") {
  const { history, inFiles, broker } = witness.leader;
  const logStartOffset = witness.logStartOn(broker);
  const isLast = (copy) => !history.slice(copy.offset + 1).some(({ key }) => key === copy.key);
  const fateOf = (copy) => {
    const marker = copy.isTransactional ? markerOf(copy, history)?.marker : "commit";
    if (copy.marker || marker !== "commit") return copy.marker || marker ? undefined : "open";
    if (copy.offset < logStartOffset) return "expired";
    if (inFiles[copy.offset]) return present;
    return copy.isTombstone || !isLast(copy) ? "compacted" : undefined;
  };
  const survivors = history.map((copy) => ({ ...copy, copy, fate: fateOf(copy) })).filter(({ fate }) => fate);
  const firsts = survivors.filter(({ id }, index) => survivors.findIndex((copy) => copy.id === id) === index);
  const shown = new Map(survivors.filter(({ fate }) => fate === "present").map((copy) => [copy.key, copy]));
  const deleted = history.filter((copy) => copy.isTombstone && isLast(copy));
  return {
    survivors,
    duplicated: survivors.length - firsts.length,
    reordered: firsts.filter(({ id }, index) => firsts.slice(index).some((later) => later.id < id)).length,
    resurrected: deleted.filter(({ key }) => shown.get(key)?.isTombstone === false).length,
  };
}

/** Where each record of a transaction stands, unless it was neither stored nor acknowledged. */
function standingsOf(writes, fates) {
  return writes.flatMap((write, id) => {
    const copy = write.witness.leader.history.find((one) => one.id === id);
    if (!copy && write.outcome !== "acked") return [];
    return {
      ...write,
      id,
      copy,
      state: !copy ? "absent" : !fates[id] ? "aborted" : fates[id] === "open" ? "open" : "committed",
    };
  });
}

/** `lives` has a list of witnesses, one for each partition, for each time that the topic was created. */
function truthOf({ writes, read, lives, group, transactions }, { acks, isolation }) {
  const parts = new Map(lives.flat().map((witness) => [witness, witness.past ?? partitionTruth(witness)]));
  const survivorsOf = (id) => parts.get(writes[id].witness).survivors.filter((copy) => copy.id === id);
  const fates = writes.map((_, id) =>
    ["present", "compacted", "topic-deleted", "expired", "open"].find((fate) =>
      survivorsOf(id).some((copy) => copy.fate === fate),
    ),
  );
  const those = (test) => [...writes.keys()].filter((id) => test(writes[id].outcome, fates[id], id));
  const count = (test) => those(test).length;
  const sum = (name) => [...parts.values()].reduce((total, part) => total + part[name], 0);
  const isPromised = (id) => !transactions || writes[id].transaction?.outcome === "committed";
  const timesRead = (id) => group.readings.filter((reading) => reading.id === id).length;
  const isHeldBack = (id) =>
    isolation === "read_committed" &&
    parts
      .get(writes[id].witness)
      .survivors.some(({ fate, offset }) => fate === "open" && offset < survivorsOf(id)[0].offset);
  const lost = those((outcome, fate, id) => outcome === "acked" && !fate && isPromised(id));
  const skipped = those(
    (_, fate, id) => fate && !["compacted", "open"].includes(fate) && !timesRead(id) && !isHeldBack(id),
  );
  const repeated = those((_, __, id) => timesRead(id) > 1);
  const standings = transactions ? standingsOf(writes, fates) : [];
  const ledger = {
    sent: writes.length,
    ...Object.fromEntries(["acked", "refused", "unknown"].map((name) => [name, count((outcome) => outcome === name)])),
    lost: lost.length,
    duplicated: sum("duplicated"),
    reordered: sum("reordered"),
    resurrected: sum("resurrected"),
    writtenUnacked: count((outcome, fate) => outcome !== "acked" && fate),
    readThenLost: count((_, fate, id) => !fate && read.has(id) && isPromised(id)),
    expired: count((outcome, fate) => outcome === "acked" && ["expired", "topic-deleted"].includes(fate)),
    compacted: count((outcome, fate) => outcome === "acked" && fate === "compacted"),
    unjudged: 0,
    ...transactions?.counts(standings, timesRead),
  };
  const isStored = (id) => [...writes[id].witness.copies.values()].some((copy) => copy.id === id);
  const firstOf = (id) => survivorsOf(id)[0];
  return {
    ledger,
    group: { readTwice: repeated.length, skipped: skipped.length },
    causes: lost.map((id) => ({ id, ...causeOf(id, writes[id], acks) })),
    refusedYetStored: count((outcome, _, id) => outcome === "refused" && isStored(id)),
    causeOfSkip: (id) => group.causeOfSkip(firstOf(id).copy, writes[id].witness, firstOf(id).fate),
    causeOfRepeat: (id) => group.causeOfRepeat(id),
    causeInTransaction: (id) => transactions.causeOf(standings.find((one) => one.id === id)),
  };
}

/** Puts a witness on each partition, and keeps them looking. */
function watch(cluster, topic, drill) {
  const lives = [[]];
  const transactions = drill.transactionCoordinators && new TransactionTruth(cluster);
  Object.assign(current.run, { lives, transactions, group: new GroupTruth(cluster, lives) });
  const { group } = current.run;
  const look = (diskFault = () => undefined) => {
    const witnesses = lives.at(-1);
    const count = cluster.store.image.topics.get(topic)?.partitions.length;
    while (witnesses.length < count) witnesses.push(new Witness(cluster, { topic, partition: witnesses.length }));
    for (const witness of witnesses) if (!witness.past) witness.look(diskFault);
    transactions?.look(diskFault);
    group.look();
  };
  look();
  keepLooking(cluster, look);
}

/** Returns the drill's report and the truth. The truth is undefined if some partition has no leader at the end. */
export async function runWitnessed(written, seed, overrides = {}) {
  const drill = withSettings(written, overrides);
  let truth;
  const report = await simulate(
    seed,
    (world) => {
      const onStart = ({ cluster, topic }) => {
        current.run = { writes: [], read: new Set() };
        watch(cluster, topic, drill);
      };
      const onEnd = ({ cluster }) => {
        const settings = { acks: drill.producer.acks, isolation: drill.consumer?.["isolation.level"] };
        if (current.run.lives.at(-1).every(({ leader }) => leader && cluster.broker(leader.broker)))
          truth = truthOf(current.run, settings);
      };
      return runDrill(world.startCluster, drill, { overrides, lenient: true, onStart, onEnd });
    },
    { limitMs: Infinity },
  );
  current.run = undefined;
  return { report, truth };
}
