// Checks the ledger of a cluster that still runs, and the marks of a recording, against the truth of their moment.
import { demand } from "./demand.ts";
import { hasBegun } from "./headlines.ts";

/** How long a record must be missing before it counts as lost, as the manual promises. */
const SETTLING_MS = 1200;

/** `isOwn` picks the writes that this ledger follows. `isPlain` rules out transactions and deleted topics. */
export function judgeLedger(ledger, truth, { isOwn, isPlain, count }) {
  const writes = truth.writes().filter(isOwn);
  demand(ledger.sent === writes.length, `${writes.length} were sent, not ${ledger.sent}`);
  for (const name of ["acked", "refused", "unknown", "waiting"]) {
    const { length } = writes.filter(({ outcome }) => outcome === name);
    demand(ledger[name] === length, `${length} are ${name}, not ${ledger[name]}`);
  }
  const names = [...new Set(writes.map(({ partition }) => partition))];
  // Without a leader there is no log that survives, and the counts stay as they were.
  const isJudged = (one) => one && hasBegun(one) && !one.isCompacted;
  if (!isPlain || !names.every((name) => isJudged(truth.partitions.get(name)))) return;

  const order = new Map(writes.map(({ partition, content }, index) => [partition + content, index]));
  const logs = names.map((name) =>
    truth.partitions.get(name).history.flatMap(({ content }) => order.get(name + content) ?? []),
  );
  const firsts = logs.map((log) => [...new Set(log)]);
  const isPassed = (log) => (index, place) =>
    log.slice(place).some((later) => later < index && writes[later].producer === writes[index].producer);
  const right = {
    duplicated: logs.flat().length - firsts.flat().length,
    reordered: firsts.flatMap((log) => log.filter(isPassed(log))).length,
  };
  for (const [name, value] of Object.entries(right))
    demand(ledger[name] === value, `${value} are ${name}, not ${ledger[name]}`);

  const kept = new Set(firsts.flat());
  const gone = writes.filter(({ outcome }, index) => outcome === "acked" && !kept.has(index));
  const overdue = gone.filter(({ time }) => time < truth.time - SETTLING_MS - 1);
  demand(ledger.lost <= gone.length, `${ledger.lost} are called lost, and ${gone.length} are gone`);
  demand(ledger.lost >= overdue.length, `${ledger.lost} are called lost, and ${overdue.length} have long been gone`);
  for (const { values, partition } of ledger.explanations.filter(({ fate }) => fate === "lost")) {
    const isGone = (value) => gone.some((one) => one.value === value && one.partition === partition);
    demand(values.every(isGone), `${values.join(" to ")} are called lost`);
  }
  count("ledgers");
  if (ledger.lost > 0) count("ledgers with a loss");
}

/** Checks the marks on records. `reads` is all that the groups read in the run, and `end` is the truth at its end. */
export function marksJudge({ truth, end, reads, count }) {
  return (name) =>
    ({ marks = [] }, { content, epoch, offset, fate }) => {
      const history = end.partitions.get(name).history ?? [];
      const isInEnd = history[offset]?.content === content && history[offset].epoch === epoch;
      const [before, after] = [history.slice(0, offset), history.slice(offset + 1)];
      const sent = (one) => end.writes().findIndex((write) => write.content === one);
      const isFirst = (copy) => history.findIndex((one) => one.content === copy.content) === copy.offset;
      const claims = {
        duplicated: () => isInEnd && before.some((one) => one.content === content),
        reordered: () =>
          isInEnd && after.some((one) => !one.marker && isFirst(one) && sent(one.content) < sent(content)),
        skipped: () => isInEnd && !reads.includes(content),
        "read-twice": () => truth.timesRead(content) > 1,
        "aborted-read": () => fate === "abort" && truth.timesRead(content) > 0,
      };
      for (const mark of Object.keys(claims).filter((one) => marks.includes(one))) {
        demand(claims[mark](), `it is marked ${mark}`);
        count(`marks ${mark}`);
      }
      // The report gives a duplicate's offset and no epoch, so it may go unmarked once the leader has cleaned it away.
      const isKept = end.partitions
        .get(name)
        .replicas.some((one) => one.leader && one.records.some((it) => it.offset === offset));
      if (isInEnd && isKept && !history[offset].isTransactional) {
        demand(marks.includes("duplicated") || !claims.duplicated(), "it is a duplicate, and not marked");
      }
    };
}
