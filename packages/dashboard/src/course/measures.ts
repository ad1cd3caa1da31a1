// What a lesson's question can ask. Each measure reads the right answer from a run of the lesson's drill.
import type { LedgerCounts } from "@tidemark/ledger";
import type { Picture } from "../model.ts";

export type QuizAnswer = string | number | boolean;

/** The course calls it a stall when no write succeeds for this long. */
export const STALL_MS = 1000;

/** The measures that read the picture at the end of a scene. */
export const OF_PICTURE: Record<string, (picture: Picture) => QuizAnswer> = {
  leo: ({ rows }) => rows.find(({ role }) => role === "leader")!.leo,
  isr: ({ isr }) => isr.toSorted((a, b) => a - b).join(", "),
  highWatermark: ({ highWatermark }) => highWatermark,
  truncated: ({ rows }) => rows.flatMap(({ removals }) => removals).reduce((sum, { from, to }) => sum + to - from, 0),
};

/** The measures that read the ledger, once every fault has been healed. */
export const OF_LEDGER: Record<string, (ledger: LedgerCounts) => QuizAnswer> = {
  lost: ({ lost }) => lost,
  duplicated: ({ duplicated }) => duplicated,
  readTwice: ({ readTwice }) => readTwice!,
  abortedRead: ({ abortedRead }) => abortedRead!,
  stalled: ({ unavailableMs }) => unavailableMs! >= STALL_MS,
};
