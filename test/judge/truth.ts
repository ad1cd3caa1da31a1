// Runs a drill in the simulator, and works out beside it what its report must say.
import { Consumer, Producer } from "@tidemark/client";
import { Probe } from "@tidemark/cluster";
import { assignmentsOf, runDrill, withSettings } from "@tidemark/drills";
import { decodeRecords, Fetch, splitBatches } from "@tidemark/protocol";
import { simulate } from "@tidemark/simulator";
import { numberOf, Witness } from "./witness.ts";

/** What the clients of the current run were told and handed. Runs never overlap. */
let told;

function tap(owner, name, listen) {
  const original = owner[name];
  owner[name] = function (...args) {
    return listen(original.apply(this, args), ...args);
  };
}

tap(Producer.prototype, "send", (sent, record) => {
  const write = told && (told.writes[numberOf(record)] = { partition: record.partition });
  const fail = (error) => Object.assign(write ?? {}, { outcome: error.mayHaveBeenWritten ? "unknown" : "refused" });
  sent.then(({ offset }) => Object.assign(write ?? {}, { outcome: "acked", offset }), fail);
  return sent;
});

tap(Consumer.prototype, "poll", async (polled) => {
  const records = await polled;
  told?.byGroup.push(...records.map(numberOf));
  return records;
});

tap(Probe.prototype, "ask", async (asked, _broker, api) => {
  const answer = await asked;
  const bytes = api === Fetch && answer?.topics[0].partitions[0].records;
  for (const batch of bytes ? splitBatches(bytes) : [])
    for (const one of decodeRecords(batch)) told?.read.add(numberOf(one));
  return answer;
});

/** The rows of the table of causes in docs/verdicts.md, on what each leader really held. */
function causeOf(witness, id, write, acks) {
  const copies = [...witness.copies.values()].filter((copy) => copy.id === id).sort((a, b) => a.epoch - b.epoch);
  const acked = copies.findLast(({ offset }) => offset === write.offset) ?? copies.at(-1);
  if (acked === undefined) return { kind: "never-arrived", ackedBy: null };
  const is = (kind) => ({ kind, ackedBy: acked.takenBy });
  if (copies.some((copy) => witness.leader.history.includes(copy))) return is("compaction");
  const term = witness.terms.find(
    ({ epoch, atStart }) => epoch > acked.epoch && !copies.some((copy) => atStart.includes(copy)),
  );
  const lostBy = copies.map((copy) => term?.lostBy.get(copy)).findLast(Boolean);
  if (lostBy === "power-cut" || lostBy === "disk-wiped") return is(lostBy);
  if (lostBy === "truncation") return is("old-truncation");
  if (term?.unclean) return is("unclean-election");
  return is(acks === "all" ? "diverged-replica" : "unreplicated");
}

function partitionTruth(witness, logStartOffset) {
  const { history, inFiles } = witness.leader;
  const isLast = (copy) => !history.slice(copy.offset + 1).some(({ key }) => key === copy.key);
  const fateOf = (copy) => {
    if (copy.offset < logStartOffset) return "expired";
    if (inFiles[copy.offset]) return "present";
    return copy.isTombstone || !isLast(copy) ? "compacted" : undefined;
  };
  const survivors = history.map((copy) => ({ ...copy, fate: fateOf(copy) })).filter(({ fate }) => fate);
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

function truthOf(cluster, witnesses, acks) {
  const { writes, read, byGroup } = told;
  const parts = witnesses.map((witness) => {
    const { topic, partition } = witness.place;
    return partitionTruth(
      witness,
      cluster.broker(witness.leader.broker).replicas.get(topic, partition).log.startOffset,
    );
  });
  const fates = writes.map(({ partition }, id) => {
    const own = parts[partition].survivors.filter((copy) => copy.id === id).map(({ fate }) => fate);
    return ["present", "compacted", "expired"].find((fate) => own.includes(fate));
  });
  const those = (test) => [...writes.keys()].filter((id) => test(writes[id].outcome, fates[id], id));
  const count = (test) => those(test).length;
  const sum = (name) => parts.reduce((total, part) => total + part[name], 0);
  const lost = those((outcome, fate) => outcome === "acked" && !fate);
  const ledger = {
    sent: writes.length,
    ...Object.fromEntries(["acked", "refused", "unknown"].map((name) => [name, count((outcome) => outcome === name)])),
    lost: lost.length,
    duplicated: sum("duplicated"),
    reordered: sum("reordered"),
    resurrected: sum("resurrected"),
    writtenUnacked: count((outcome, fate) => outcome !== "acked" && fate),
    readThenLost: count((_, fate, id) => !fate && read.has(id)),
    expired: count((outcome, fate) => outcome === "acked" && fate === "expired"),
    compacted: count((outcome, fate) => outcome === "acked" && fate === "compacted"),
    unjudged: 0,
  };
  const group = {
    readTwice: count((_, __, id) => byGroup.indexOf(id) !== byGroup.lastIndexOf(id)),
    skipped: count((_, fate, id) => fate && fate !== "compacted" && !byGroup.includes(id)),
  };
  const refusedYetStored = count(
    (outcome, _, id) =>
      outcome === "refused" && witnesses.some(({ copies }) => [...copies.values()].some((copy) => copy.id === id)),
  );
  const causes = lost.map((id) => ({ id, ...causeOf(witnesses[writes[id].partition], id, writes[id], acks) }));
  return { ledger, group, causes, refusedYetStored };
}

/** `truth` is undefined if some partition has no leader at the end. */
export async function runWitnessed(drill, seed, overrides = {}) {
  told = { writes: [], read: new Set(), byGroup: [] };
  let truth;
  const report = await simulate(
    seed,
    (world) => {
      let witnesses;
      const onStart = ({ cluster, topic }) => {
        witnesses = assignmentsOf(drill).map((_, partition) => new Witness(cluster, { topic, partition }));
        const look = (diskFault = () => undefined) => witnesses.forEach((witness) => witness.look(diskFault));
        world.scheduler.afterStep.add(() => look());
        for (const [method, fault] of [
          ["powerOff", "power-cut"],
          ["wipeDisk", "disk-wiped"],
        ]) {
          tap(cluster, method, (done, hit) => (look((broker) => (broker === hit ? fault : undefined)), done));
        }
      };
      const onEnd = ({ cluster }) => {
        const acks = overrides.acks ?? drill.producer.acks;
        if (witnesses.every(({ leader }) => leader && cluster.broker(leader.broker)))
          truth = truthOf(cluster, witnesses, acks);
      };
      return runDrill(world.startCluster, withSettings(drill, overrides), { overrides, lenient: true, onStart, onEnd });
    },
    { limitMs: Infinity },
  );
  told = undefined;
  return { report, truth };
}
