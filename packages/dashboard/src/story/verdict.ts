import { counted } from "@tidemark/wording";
import type { AppView, StoryEnding, StoryVerdict } from "./model.ts";

export function storyVerdictOf({
  ledger,
  apps,
  problems,
}: Pick<StoryEnding, "ledger" | "apps" | "problems">): StoryVerdict {
  if (problems.length > 0) return { text: "failed", tone: "bad" };
  const ofApps = (name: keyof AppView["counts"]): number => apps.reduce((sum, { counts }) => sum + counts[name], 0);
  const harms: [count: number | null | undefined, noun: string, fate: string, tone: StoryVerdict["tone"]][] = [
    [ofApps("missed"), "record", "missed", "bad"],
    [ledger.lost, "record", `lost, of ${ledger.acked.toLocaleString("en-US")} acknowledged`, "bad"],
    [ledger.torn, "transaction", "torn", "bad"],
    [ledger.hanging, "partition", "hanging", "bad"],
    [ledger.diverged, "offset", "at which the replicas differ", "bad"],
    [ledger.readThenLost, "record", "read and then lost", "warning"],
    [ledger.skipped, "record", "skipped", "warning"],
    [ledger.resurrected, "deleted key", "back", "warning"],
    [ledger.abortedRead, "aborted record", "read", "warning"],
    [ofApps("handledTwice"), "record", "handled twice", "warning"],
    [ledger.duplicated, "record", "duplicated", "warning"],
    [ledger.reordered || ofApps("outOfOrder"), "record", "out of order", "warning"],
    [ledger.readTwice, "record", "read twice", "warning"],
  ];
  const worst = harms.find(([count]) => count);
  if (!worst) return { text: "nothing lost", tone: "good" };
  const [count, noun, fate, tone] = worst;
  return { text: `${counted(count!, noun)} ${fate}`, tone };
}
