import type { LogWindow, ShownRecord } from "@tidemark/lab/replica-files/log-window";
import { partitionName } from "@tidemark/protocol";
import { columns, printable } from "../text.ts";

const MAX_SHOWN = 24;

const clip = (text: string): string => printable(text.length > MAX_SHOWN ? `${text.slice(0, MAX_SHOWN - 1)}…` : text);

function cell(record: ShownRecord | undefined): string {
  if (record === undefined) return "-";
  const value = record.value === null ? "null" : `"${clip(record.value)}"`;
  return `${record.key === null ? "" : `${clip(record.key)}=`}${value} e${record.leaderEpoch}`;
}

/** One row for each offset, and one column for each replica. */
export function formatLogs(window: LogWindow): string {
  const { from, to, replicas } = window;
  const held = replicas.map(({ records }) => new Map(records.map((record) => [record.offset, record])));
  const diverged = new Set(window.diverged);
  const gap = ["…", ...replicas.map(() => "")];
  const rows = [
    ["offset", ...replicas.map(({ broker }) => `broker ${broker}`)],
    ...(replicas.some(({ logStartOffset, leo }) => logStartOffset < Math.min(from, leo)) ? [gap] : []),
    ...Array.from({ length: to - from }, (_, index) => from + index).map((offset) => [
      String(offset),
      ...held.map((records) => cell(records.get(offset))),
      diverged.has(offset) ? "<- the replicas differ" : "",
    ]),
    ...(replicas.some(({ leo }) => leo > to) ? [gap] : []),
    ["LEO", ...replicas.map(({ leo }) => String(leo))],
  ];
  const title = `${partitionName(window)} on disk (e: the leader epoch that wrote the record)`;
  return [title, columns(rows, "  "), ...replicas.flatMap(({ damage }) => damage ?? [])].join("\n");
}
