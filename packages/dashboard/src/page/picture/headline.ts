import type { TermId } from "../../glossary.ts";
import type { Picture, ReplicaRow } from "../../model.ts";

type Tone = "good" | "warning" | "bad";

export const SITUATIONS = {
  unconfirmed: ["bad", "fenced"],
  offline: ["bad", "offline"],
  leaderAway: ["bad", "fenced"],
  twoLeaders: ["bad", "stale-leader"],
  diverged: ["bad", "diverged"],
  belowMinIsr: ["bad", "min-isr"],
  waiting: ["warning", "hw"],
  underReplicated: ["warning", "under-replicated"],
  followerAway: ["warning", "isr"],
  inSync: ["good", "isr"],
} satisfies Record<string, [Tone, TermId]>;

export type Situation = keyof typeof SITUATIONS;

/** The one thing to know about the picture, worst first, and the brokers that it concerns. */
export function headlineOf({ isr, elr, minIsr, rows }: Picture): [Situation, brokers: number[]] {
  const those = (test: (row: ReplicaRow) => boolean): number[] => rows.filter(test).map(({ broker }) => broker);
  if (!rows.some(({ role }) => role === "leader")) {
    const serving = those(({ role, state }) => role === "stale-leader" && state === "up");
    return serving.length > 0 ? ["unconfirmed", serving] : ["offline", [...isr, ...elr]];
  }
  const candidates: [Situation, number[]][] = [
    ["leaderAway", those(({ role, state }) => role === "leader" && state !== "up")],
    ["twoLeaders", those(({ role }) => role === "stale-leader")],
    ["diverged", those(({ records }) => records.some(({ state }) => state === "diverged"))],
    ["belowMinIsr", isr.length < minIsr ? [...isr] : []],
    ["waiting", those((row) => row.holdsBackHighWatermark)],
    ["underReplicated", those(({ set }) => set !== "isr")],
    ["followerAway", those(({ state }) => state !== "up")],
  ];
  return candidates.find(([, brokers]) => brokers.length > 0) ?? ["inSync", []];
}
