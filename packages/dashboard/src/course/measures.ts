import type { LedgerCounts } from "@tidemark/ledger";
import type { Picture } from "../model.ts";

export type QuizAnswer = string | number | boolean;

export const STALL_MS = 1000;

/** What a question may ask of the picture at the end of the last scene. */
export const OF_PICTURE: Record<string, (picture: Picture) => QuizAnswer> = {
  leo: ({ rows }) => rows.find(({ role }) => role === "leader")!.leo,
  isr: ({ isr }) => isr.toSorted((a, b) => a - b).join(", "),
  highWatermark: ({ highWatermark }) => highWatermark,
  truncated: ({ rows }) => rows.flatMap(({ removals }) => removals).reduce((sum, { from, to }) => sum + to - from, 0),
};

/** What it may ask of the ledger, once everything is mended. */
export const OF_LEDGER: Record<string, (ledger: LedgerCounts) => QuizAnswer> = {
  lost: ({ lost }) => lost,
  duplicated: ({ duplicated }) => duplicated,
  readTwice: ({ readTwice }) => readTwice!,
  abortedRead: ({ abortedRead }) => abortedRead!,
  stalled: ({ unavailableMs }) => unavailableMs! >= STALL_MS,
};
