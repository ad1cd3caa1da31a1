import type { Picture, RecordCell } from "../model.ts";

export type Meaning =
  | Exclude<RecordCell["state"], "committed">
  | "unseen"
  | "unserved"
  | "marker"
  | "aborted"
  | "unstable"
  | "inTransaction"
  | "unread"
  | "readable";

/** What a record's state means to consumers. They read from a broker that leads, and so its copy decides. */
export function meaningOf({ state, offset, epoch, value, marks }: RecordCell, { rows }: Picture): Meaning {
  const servers = rows.filter(({ serves }) => serves);
  if (state === "uncommitted") return servers.some((row) => offset >= row.highWatermark!) ? state : "unseen";
  if (state !== "committed") return state;
  if (value === undefined) return "unread";
  if (marks?.includes("marker")) return "marker";
  const meanings = servers.flatMap(({ records, highWatermark, lastStableOffset = Infinity }): Meaning[] => {
    const copy = records.find((one) => one.offset === offset && one.epoch === epoch);
    if (!copy || offset >= highWatermark!) return [];
    if (copy.marks?.includes("aborted")) return ["aborted"];
    return [offset >= lastStableOffset ? "unstable" : copy.isFateUnknown ? "inTransaction" : "readable"];
  });
  // Two brokers may both believe that they lead, and a consumer may be reading from either.
  return meanings.find((one) => one === "readable") ?? meanings[0] ?? "unserved";
}
