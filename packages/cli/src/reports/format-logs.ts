import type { LogWindow, ShownRecord } from "@tidemark/cluster";
import { partitionName } from "@tidemark/protocol";
import { columns, printable } from "../output/text.ts";

const MAX_SHOWN = 24;

const clip = (text: string): string => printable(text.length > MAX_SHOWN ? `${text.slice(0, MAX_SHOWN - 1)}…` : text);

function cell(record: ShownRecord | undefined): string {
  if (record === undefined) return "-";
  const { marker, transaction, producerId, leaderEpoch } = record;
  if (marker) return `${marker.toUpperCase()} e${leaderEpoch} p${producerId}`;
  const fate = transaction ? ` p${producerId}${transaction === "committed" ? "" : ` ${transaction}`}` : "";
  const value = record.value === null ? "null" : `"${clip(record.value)}"`;
  return `${record.key === null ? "" : `${clip(record.key)}=`}${value} e${leaderEpoch}${fate}`;
}

/** Returns a row for each offset. Consecutive offsets that compaction has removed from every replica share one row. */
function offsetRows({ from, to, replicas, diverged }: LogWindow): string[][] {
  const held = replicas.map(({ records }) => new Map(records.map((record) => [record.offset, record])));
  const differing = new Set(diverged);
  const isInLog = (offset: number): boolean =>
    replicas.some(({ logStartOffset, leo, damage }) => !damage && offset >= logStartOffset && offset < leo);
  const isCompacted = (offset: number): boolean =>
    offset < to && isInLog(offset) && held.every((one) => !one.has(offset));
  const rows: string[][] = [];
  for (let offset = from; offset < to; offset++) {
    const first = offset;
    while (isCompacted(first) && isCompacted(offset + 1)) offset++;
    const remark = isCompacted(first) ? "<- compacted" : differing.has(offset) ? "<- the replicas differ" : "";
    rows.push([
      first < offset ? `${first}-${offset}` : String(offset),
      ...held.map((one) => cell(one.get(offset))),
      remark,
    ]);
  }
  return rows;
}

/** Draws a partition's replicas side by side, with a row for each offset and a column for each replica. */
export function formatLogs(window: LogWindow): string {
  const { from, to, replicas } = window;
  const gap = ["…", ...replicas.map(() => "")];
  const hasTransactions = replicas.some(({ lastStableOffset }) => lastStableOffset !== undefined);
  const rows = [
    ["offset", ...replicas.map(({ broker }) => `broker ${broker}`)],
    ...(replicas.some(({ logStartOffset, leo }) => logStartOffset < Math.min(from, leo)) ? [gap] : []),
    ...offsetRows(window),
    ...(replicas.some(({ leo }) => leo > to) ? [gap] : []),
    ["LEO", ...replicas.map(({ leo }) => String(leo))],
    ...(hasTransactions ? [["LSO", ...replicas.map(({ lastStableOffset }) => String(lastStableOffset))]] : []),
  ];
  const legend = hasTransactions ? "; p: its producer; LSO: the last stable offset" : "";
  const title = `${partitionName(window)} on disk (e: the leader epoch that wrote the record${legend})`;
  return [title, columns(rows, "  "), ...replicas.flatMap(({ damage }) => damage ?? [])].join("\n");
}
