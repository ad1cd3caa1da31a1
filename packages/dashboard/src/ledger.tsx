import type { JSX } from "preact";
import { classes, compact, counted, number, offsets, seconds } from "./format.ts";
import type { Explanation, LedgerView } from "./index.ts";

const FIGURES = {
  sent: "Records given to the producer",
  acked: "The producer reported success",
  refused: "Certainly not written",
  unknown: "The producer cannot tell whether they were written",
  lost: "Acknowledged, and absent from the leader's log",
  duplicated: "Extra copies",
} as const;

function footnotes(ledger: LedgerView): string[] {
  const { waiting, writtenUnacked, readThenLost, reordered, diverged, unavailableMs, readTwice, skipped } = ledger;
  return [
    waiting && `${number(waiting)} awaiting an answer`,
    writtenUnacked && `${number(writtenUnacked)} written though never acknowledged`,
    readThenLost && `${number(readThenLost)} read by a consumer, then lost`,
    reordered && `${number(reordered)} out of order`,
    diverged && `replicas differ at ${counted(diverged, "offset")}`,
    unavailableMs && unavailableMs >= 100 && `${seconds(unavailableMs)} unavailable`,
    readTwice && `${number(readTwice)} read twice by the group`,
    skipped && `${number(skipped)} never read by the group`,
    ...Object.entries(ledger.errors ?? {}).map(([name, count]) => `${name} ×${number(count)}`),
  ].filter((note) => typeof note === "string");
}

function Why({ fate, partition, offset, count, why }: Explanation): JSX.Element {
  const place = offset === null ? partition : `${partition}, ${offsets({ from: offset, to: offset + count })}`;
  return (
    <li class={fate}>
      <b>
        {number(count)} {fate}: {place}.
      </b>{" "}
      {why}
    </li>
  );
}

export function Ledger({ ledger }: { ledger: LedgerView }): JSX.Element {
  return (
    <>
      <dl class="figures">
        {(Object.keys(FIGURES) as (keyof typeof FIGURES)[]).map((name) => (
          <div key={name} class={classes(name, ledger[name] > 0 && "some")} title={FIGURES[name]}>
            <dt>{name}</dt>
            <dd>{ledger[name] < 100_000 ? number(ledger[name]) : compact(ledger[name])}</dd>
          </div>
        ))}
      </dl>
      <p class="hint footnotes">
        {ledger.waiting === 0 && ledger.sent === 0
          ? "It counts what this page and the demo send."
          : footnotes(ledger).join(" · ")}
      </p>
      {ledger.explanations.length > 0 && (
        <ul class="explanations" tabIndex={0} aria-label="Why">
          {ledger.explanations.map((explanation, index) => (
            <Why key={index} {...explanation} />
          ))}
        </ul>
      )}
    </>
  );
}
