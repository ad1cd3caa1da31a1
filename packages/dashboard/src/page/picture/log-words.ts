import { formatNumber } from "../format.ts";

const en = {
  /** What a box shows where there is no text to show, and the same in full. */
  standIns: { null: "null", empty: "empty", unread: "?" },
  absences: { null: "(null: no value at all)", empty: "(empty: 0 bytes)" },
  beyondEdge: (count: number) => `${formatNumber(count)} more ${count === 1 ? "record" : "records"}`,
};

const zh: typeof en = {
  standIns: { null: "null", empty: "空", unread: "?" },
  absences: { null: "（null：没有值）", empty: "（空：0 字节）" },
  beyondEdge: (count) => `还有 ${formatNumber(count)} 条`,
};

export const LOG_WORDS = { en, zh };
