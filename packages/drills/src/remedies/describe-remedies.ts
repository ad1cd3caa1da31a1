import type { LedgerCounts } from "@tidemark/ledger";
import { counted, seconds } from "@tidemark/wording";
import { harmsIn, type DrillReport, type Harm, type Remedy } from "../report/report.ts";

const priceOf = ({ refused, unknown, unavailableMs, readTwice }: LedgerCounts): string =>
  [
    `${counted(refused, "write")} refused`,
    ...(unknown > 0 ? [`${unknown} left in doubt`] : []),
    ...(readTwice ? [`${readTwice} read twice`] : []),
    ...(unavailableMs === null ? [] : [`${seconds(unavailableMs)} unavailable`]),
  ].join(", ");

const wordFor = (harm: Harm): string => (harm === "abortedRead" ? "read though aborted" : harm);

/** What one remedy achieves, and at what price. */
export function describeRemedy({ removes, skippedBefore, timings, ledger, passedOver }: Remedy): string {
  const left = harmsIn(ledger)
    .filter((harm) => harm !== "skipped" || skippedBefore === undefined)
    .map((harm) => `, though ${ledger[harm]} still ${wordFor(harm)}`);
  const skipped = passedOver.map(({ step }) => step).join(", ");
  const waits = skipped && ` The wait in ${passedOver.length === 1 ? "step" : "steps"} ${skipped} did not come true.`;
  const gain =
    skippedBefore === undefined
      ? `Nothing ${removes.map(wordFor).join(" or ")}`
      : `Fewer skipped (${ledger.skipped}, not ${skippedBefore})`;
  return `${gain} in ${timings} replays${left.join("")}. Price: ${priceOf(ledger)}.${waits}`;
}

/** Says how the search for remedies went. Returns undefined if nothing was harmed. */
export function describeSearch({
  remedySearch: search,
  apps,
}: Pick<DrillReport, "remedySearch" | "apps">): string | undefined {
  switch (search.outcome) {
    case "no-harm":
      return undefined;
    case "not-run":
      return "No other settings were tried.";
    case "not-replayable":
      if (Object.keys(apps).length > 0)
        return "Apps cannot be replayed in the simulator, so no other settings were tried.";
      return (
        "Your command cannot be replayed, so no other settings were tried. To search for some, put its acks and " +
        "idempotence into --set, and run the drill without --exec."
      );
    case "too-large":
      return "This drill is too long to replay many times. Try settings with --set, or a drill with fewer records.";
    case "not-reproduced":
      return (
        `This drill cannot be replayed: ${search.replays} runs in the simulator did not do the same harm, so no other ` +
        "settings were tried. The harm may depend on a race, which an until between the steps can remove."
      );
    default: {
      const tried = `${counted(search.tried, "change")} of settings, in ${counted(search.replays, "replay")} in the simulator`;
      const limit = search.isComplete ? "" : " The search stopped at its limit, with changes left untried.";
      if (search.outcome === "found")
        return `Tried ${tried}. With nothing changed: ${priceOf(search.baseline)}.${limit}`;
      return search.isComplete && search.tried === 0
        ? "No setting helps: each one that could is already at its safest."
        : `No setting helps, of those tried: ${tried}.${limit}`;
    }
  }
}
