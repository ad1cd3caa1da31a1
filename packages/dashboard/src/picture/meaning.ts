// Decides whether consumers can read a record, and if not, why not. The page says so when a record is selected.
import type { Picture, RecordCell } from "../model.ts";

/** What a record's state means to consumers. page/picture/words.ts has the sentence for each meaning. */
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

/** Consumers read from a broker that acts as leader, so that broker's copy of the record decides. */
export function meaningOf({ state, offset, epoch, value, marks }: RecordCell, { rows, isCompacted }: Picture): Meaning {
  const servers = rows.filter(({ serves }) => serves);
  if (state === "uncommitted") return servers.some((row) => offset >= row.highWatermark!) ? state : "unseen";
  if (state !== "committed") return state;
  if (value === undefined) return "passed";
  if (marks?.includes("marker")) return "marker";
  const meanings = servers.flatMap(({ records, highWatermark, lastStableOffset = Infinity }): Meaning[] => {
    const copy = records.find((one) => one.offset === offset && one.epoch === epoch);
    if (offset >= highWatermark!) return [];
    // In a past moment of a compacted log, the leader may have had a copy that compaction has removed since.
    if (!copy) return isCompacted ? ["passed"] : [];
    if (copy.marks?.includes("aborted")) return ["aborted"];
    return [offset >= lastStableOffset ? "unstable" : copy.isFateUnknown ? "inTransaction" : "readable"];
  });
  // Two brokers may both believe that they lead, and a consumer may be reading from either.
  return meanings.find((one) => one === "readable") ?? meanings[0] ?? "unserved";
}
