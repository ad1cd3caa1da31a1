import type { JSX } from "preact";
import type { AppView, StoryEnding } from "../../model.ts";
import { counted, number } from "../format.ts";

/** The worst harm that a run did. It is green only if there was none. */
export function Verdict({ ending: { ledger, apps } }: { ending: StoryEnding }): JSX.Element {
  const ofApps = (name: keyof AppView["counts"]): number => apps.reduce((sum, { counts }) => sum + counts[name], 0);
  const harms: [count: number | null | undefined, noun: string, fate: string, tone: "bad" | "warning"][] = [
    [ofApps("missed"), "record", "missed", "bad"],
    [ledger.lost, "record", `lost, of ${number(ledger.acked)} acknowledged`, "bad"],
    [ledger.torn, "transaction", "torn", "bad"],
    [ledger.hanging, "partition", "hanging", "bad"],
    [ledger.skipped, "record", "skipped", "warning"],
    [ledger.resurrected, "deleted key", "back", "warning"],
    [ledger.abortedRead, "aborted record", "read", "warning"],
    [ofApps("handledTwice"), "record", "handled twice", "warning"],
    [ledger.duplicated, "record", "duplicated", "warning"],
    [ledger.reordered || ofApps("outOfOrder"), "record", "out of order", "warning"],
    [ledger.readTwice, "record", "read twice", "warning"],
  ];
  const worst = harms.find(([count]) => count);
  if (!worst) return <span class="badge good">nothing lost</span>;
  const [count, noun, fate, tone] = worst;
  return <span class={`badge ${tone}`}>{`${counted(count!, noun)} ${fate}`}</span>;
}
