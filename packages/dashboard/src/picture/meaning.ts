import type { Picture, RecordCell } from "../model.ts";

export type Meaning =
  | Exclude<RecordCell["state"], "committed">
  | "unseen"
  | "unserved"
  | "marker"
  | "aborted"
  | "unstable"
  | "inTransaction"
  | "passed"
  | "readable";

/** What a record's state means to consumers. They read from a broker that leads, and so its copy decides. */
export function meaningOf({ state, offset, epoch, value, marks }: RecordCell, { rows, isCompacted }: Picture): Meaning {
  const servers = rows.filter(({ serves }) => serves);
  if (state === "uncommitted") return servers.some((row) => offset >= row.highWatermark!) ? state : "unseen";
  if (state !== "committed") return state;
  if (value === undefined) return "passed";
  if (marks?.includes("marker")) return "marker";
  const meanings = servers.flatMap(({ records, highWatermark, lastStableOffset = Infinity }): Meaning[] => {
    const copy = records.find((one) => one.offset === offset && one.epoch === epoch);
    if (offset >= highWatermark!) return [];
    // In a past moment, a gap may be a record that the cleaner has taken since.
    if (!copy) return isCompacted ? ["passed"] : [];
    if (copy.marks?.includes("aborted")) return ["aborted"];
    return [offset >= lastStableOffset ? "unstable" : copy.isFateUnknown ? "inTransaction" : "readable"];
  });
  // Two brokers may both believe that they lead, and a consumer may be reading from either.
  return meanings.find((one) => one === "readable") ?? meanings[0] ?? "unserved";
}
