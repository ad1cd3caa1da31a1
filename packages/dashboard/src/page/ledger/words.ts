import { seconds } from "@tidemark/wording";
import type { Explanation, LedgerView, Translated } from "../../model.ts";
import type { RemediesView } from "../../story/model.ts";
import { LOSSES, RETRIES } from "../course/cause-words.ts";
import { formatCount, formatNumber, offsets } from "../format.ts";

type Count = {
  [Name in keyof LedgerView]-?: LedgerView[Name] extends number | null | undefined ? Name : never;
}[keyof LedgerView];

/** The counts that stand in small print under the main figures, in this order. A count of zero is left out. */
const NOTES: Partial<Record<Count, Translated<(count: number, ledger: LedgerView) => string | false>>> = {
  waiting: { en: (n) => `${formatNumber(n)} awaiting an answer`, zh: (n) => `${n} 条等待响应` },
  writtenUnacked: {
    en: (n) => `${formatNumber(n)} written though never acknowledged`,
    zh: (n) => `${n} 条未获确认却已写入`,
  },
  unjudged: { en: (n) => `${formatNumber(n)} acknowledged and not judged yet`, zh: (n) => `${n} 条已确认，尚未判定` },
  readThenLost: { en: (n) => `${formatNumber(n)} read by a consumer, then lost`, zh: (n) => `${n} 条被读到之后丢失` },
  expired: { en: (n) => `${formatNumber(n)} expired`, zh: (n) => `${n} 条已过期` },
  compacted: { en: (n) => `${formatNumber(n)} compacted away`, zh: (n) => `${n} 条被压实清除` },
  resurrected: { en: (n) => `${formatCount(n, "deleted key")} back`, zh: (n) => `${n} 个已删除的 key 复活` },
  torn: { en: (n) => `${formatCount(n, "transaction")} torn`, zh: (n) => `${n} 个事务只生效一半` },
  abortedRead: { en: (n) => `${formatNumber(n)} read though aborted`, zh: (n) => `${n} 条已中止却被读到` },
  hanging: { en: (n) => `${formatCount(n, "partition")} hanging`, zh: (n) => `${n} 个分区有悬挂的事务` },
  reordered: { en: (n) => `${formatNumber(n)} out of order`, zh: (n) => `${n} 条乱序` },
  diverged: {
    en: (n) => `replicas differ at ${formatCount(n, "offset")}`,
    zh: (n) => `副本在 ${n} 个 offset 上不一致`,
  },
  unavailableMs: {
    en: (ms) => ms >= 100 && `${seconds(ms)} unavailable`,
    zh: (ms) => ms >= 100 && `${seconds(ms)} 不可用`,
  },
  readTwice: { en: (n) => `${formatNumber(n)} read twice by the group`, zh: (n) => `${n} 条被重复消费` },
  skipped: { en: (n) => `${formatNumber(n)} never read by the group`, zh: (n) => `${n} 条被漏消费` },
  revoked: {
    en: (n, { stoppedMs = 0 }) =>
      `${formatCount(n, "partition")} stopped by rebalances, for up to ${seconds(stoppedMs)}`,
    zh: (n, { stoppedMs = 0 }) => `${n} 个分区因 rebalance 停顿，最长 ${seconds(stoppedMs)}`,
  },
};

function footnotes(ledger: LedgerView, language: keyof Translated): string {
  const notes = Object.entries(NOTES).map(
    ([name, tell]) => ledger[name as Count] && tell[language](ledger[name as Count]!, ledger),
  );
  const errors = Object.entries(ledger.errors ?? {}).map(([name, count]) => `${name} ×${formatNumber(count)}`);
  return [...notes, ...errors].filter(Boolean).join(" · ");
}

function placeOf({ partition, offset, count, isOfDeletedTopic }: Explanation): string {
  const name = isOfDeletedTopic ? `the deleted ${partition}` : partition;
  return offset === null ? name : `${name}, ${offsets({ from: offset, to: offset + count })}`;
}

type Named = Pick<Explanation, "count" | "values">;

const valuesOf = ({ count, values: [first, last] }: Named, to: string): string =>
  count === 1 ? `“${first}”` : `“${first}” ${to} “${last}”`;

const en = {
  empty: "The ledger counts the records that this page and the demo send.",
  footnotes: (ledger: LedgerView) => footnotes(ledger, "en"),
  values: (run: Named) => valuesOf(run, "to"),
  harm: (run: Explanation) => `${formatNumber(run.count)} ${run.fate}: ${valuesOf(run, "to")} (${placeOf(run)}).`,
  /** A translation of `run.why`, which may use the course's markup. If it is undefined, `run.why` itself is shown. */
  why: (_run: Explanation): string | undefined => undefined,
  moreLost: (count: number) => `${formatNumber(count)} more lost, past the end of this list.`,
  remedies: "Remedies",
  with: (settings: string) => `With ${settings}:`,
  search: ({ search }: RemediesView) => search,
  tryIt: "Try it",
};

const FATES: Partial<Record<Explanation["fate"], [name: string, why?: string]>> = {
  lost: ["丢失"],
  duplicated: ["重复", RETRIES.zh.duplicated],
  reordered: ["乱序", RETRIES.zh.reordered],
  skipped: ["漏消费"],
  "read twice": ["重复消费"],
  "read though aborted": ["已中止却被读到"],
};

const zh: typeof en = {
  empty: "账本统计你在这里写入的消息。",
  footnotes: (ledger) => footnotes(ledger, "zh"),
  values: (run) => valuesOf(run, "到"),
  harm: (run) =>
    `${formatNumber(run.count)} 条${FATES[run.fate]?.[0] ?? ` ${run.fate}`}：${valuesOf(run, "到")}（${placeOf(run).replace("offsets", "offset")}）。`,
  why: ({ cause, fate }) => (cause ? LOSSES.zh[cause.kind]?.(cause) : FATES[fate]?.[1]),
  moreLost: (count) => `另有 ${formatNumber(count)} 条丢失，未列出。`,
  remedies: "补救办法",
  with: (settings) => `改为 ${settings}：`,
  search: ({ search, searchZh }) => searchZh ?? search,
  tryIt: "试一试",
};

export const LEDGER_WORDS = { en, zh };
