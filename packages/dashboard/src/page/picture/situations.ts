import type { Situation } from "../../model.ts";
import type { TermId } from "../glossary/glossary.ts";

/** For each situation: how bad it is, the glossary's term that explains it, and its sign on a tile. */
export const SITUATIONS: Record<Situation, [tone: "good" | "warning" | "bad", term: TermId, sign: string]> = {
  unconfirmed: ["bad", "fenced", "?"],
  offline: ["bad", "offline", "✕"],
  leaderAway: ["bad", "fenced", "✕"],
  unheard: ["warning", "controller", "…"],
  twoLeaders: ["bad", "stale-leader", "?"],
  diverged: ["bad", "diverged", "≠"],
  belowMinIsr: ["bad", "min-isr", "!"],
  waiting: ["warning", "hw", "…"],
  underReplicated: ["warning", "under-replicated", "▲"],
  followerAway: ["warning", "isr", "▲"],
  reassigning: ["warning", "ar", "…"],
  inSync: ["good", "isr", ""],
};
