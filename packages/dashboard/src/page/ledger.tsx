import type { ComponentChildren, JSX } from "preact";
import { seconds } from "@tidemark/metadata";
import type { AppView, CauseView, Explanation, LedgerView, StoryEnding } from "../model.ts";
import { classes, compact, counted, number, offsets } from "./format.ts";
import { Term } from "./terms/terms.tsx";

const FIGURES = ["sent", "acked", "refused", "unknown", "lost", "duplicated"] as const;

type Figure = (typeof FIGURES)[number];

/** Another program does not tell of the writes that failed. */
const UNSEEN: readonly Figure[] = ["sent", "refused", "unknown"];

function footnotes(ledger: LedgerView): string[] {
  const { waiting, writtenUnacked, readThenLost, reordered, diverged, unavailableMs, readTwice, skipped } = ledger;
  const { expired, compacted, resurrected, torn, abortedRead, hanging, revoked, stoppedMs = 0 } = ledger;
  return [
    waiting && `${number(waiting)} awaiting an answer`,
    writtenUnacked && `${number(writtenUnacked)} written though never acknowledged`,
    readThenLost && `${number(readThenLost)} read by a consumer, then lost`,
    expired && `${number(expired)} expired`,
    compacted && `${number(compacted)} compacted away`,
    resurrected && `${counted(resurrected, "deleted key")} back`,
    torn && `${counted(torn, "transaction")} torn`,
    abortedRead && `${number(abortedRead)} read though aborted`,
    hanging && `${counted(hanging, "partition")} hanging`,
    reordered && `${number(reordered)} out of order`,
    diverged && `replicas differ at ${counted(diverged, "offset")}`,
    unavailableMs && unavailableMs >= 100 && `${seconds(unavailableMs)} unavailable`,
    readTwice && `${number(readTwice)} read twice by the group`,
    skipped && `${number(skipped)} never read by the group`,
    revoked && `${counted(revoked, "partition")} stopped by rebalances, for up to ${seconds(stoppedMs)}`,
    ...Object.entries(ledger.errors ?? {}).map(([name, count]) => `${name} ×${number(count)}`),
  ].filter((note) => typeof note === "string");
}

/** An app's harms are coloured as the cluster's are. */
const LOOKS: Record<string, string> = {
  torn: "lost",
  hanging: "lost",
  "read though aborted": "duplicated",
  "read twice": "duplicated",
  missed: "lost",
  handledTwice: "duplicated",
  "handled twice": "duplicated",
  "out of order": "reordered",
};

function Why({ fate, partition, offset, count, why, isOfDeletedTopic }: Explanation): JSX.Element {
  const name = isOfDeletedTopic ? `the deleted ${partition}` : partition;
  const place = offset === null ? name : `${name}, ${offsets({ from: offset, to: offset + count })}`;
  return (
    <li class={LOOKS[fate] ?? fate}>
      <b>
        {number(count)} {fate}: {place}.
      </b>{" "}
      {why}
    </li>
  );
}

/** `lost` counts all losses, of which the list may hold only some. */
function Explanations(props: { explanations: readonly Explanation[]; lost?: number }): JSX.Element | null {
  const { explanations, lost = 0 } = props;
  if (explanations.length === 0) return null;
  const unlisted = explanations.reduce((left, { fate, count }) => left - (fate === "lost" ? count : 0), lost);
  return (
    <ul class="explanations" tabIndex={0} aria-label="Why">
      {explanations.map((explanation, index) => (
        <Why key={index} {...explanation} />
      ))}
      {unlisted > 0 && <li class="lost">{number(unlisted)} more lost, past the end of this list.</li>}
    </ul>
  );
}

export function Figures({
  ledger,
  names = FIGURES,
}: {
  ledger: Record<Figure, number>;
  names?: readonly Figure[];
}): JSX.Element {
  return (
    <dl class="figures">
      {names.map((name) => (
        <div key={name} class={classes(name, ledger[name] > 0 && "some")}>
          <dt>
            <Term id={name} />
          </dt>
          <dd>{ledger[name] < 100_000 ? number(ledger[name]) : compact(ledger[name])}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Ledger({ ledger, isCommand }: { ledger: LedgerView; isCommand?: boolean }): JSX.Element {
  return (
    <>
      <Figures ledger={ledger} names={FIGURES.filter((name) => !isCommand || !UNSEEN.includes(name))} />
      <p class="hint footnotes">
        {ledger.waiting === 0 && ledger.sent === 0
          ? "It counts what this page and the demo send."
          : footnotes(ledger).join(" · ")}
      </p>
      <Explanations explanations={ledger.explanations} lost={ledger.lost} />
    </>
  );
}

/** `children` stand after the count. */
export function Cause({ cause, children }: { cause: CauseView; children?: ComponentChildren }): JSX.Element {
  return (
    <li class={LOOKS[cause.fate]}>
      <b>
        {counted(cause.count, "record")} {cause.fate}
      </b>
      {children}. {cause.why}
      <p>
        <strong>To change:</strong> {cause.advice}
      </p>
    </li>
  );
}

export function AppLedger({ app }: { app: AppView }): JSX.Element {
  const { name, counts, deadLettered, shortenedWaits, causes, lastOutput } = app;
  return (
    <section class="app" aria-label={`App ${name}`}>
      <h3>{name}</h3>
      <dl class="figures">
        {Object.entries(counts).map(([count, value]) => (
          <div key={count} class={classes(LOOKS[count], value > 0 && "some")}>
            <dt>{count.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)}</dt>
            <dd>{number(value)}</dd>
          </div>
        ))}
      </dl>
      {shortenedWaits > 0 && (
        <p class="hint">The lab shortened {counted(shortenedWaits, "wait")} for a dead or paused member's session.</p>
      )}
      {deadLettered > 0 && <p class="hint">It dead-lettered {counted(deadLettered, "record")}.</p>}
      {causes.length > 0 && (
        <ul class="explanations" tabIndex={0} aria-label="Why">
          {causes.map((cause, index) => (
            <Cause key={index} cause={cause} />
          ))}
        </ul>
      )}
      {lastOutput && <pre aria-label="Its last output">{lastOutput}</pre>}
    </section>
  );
}

export function Remedies({ ending }: { ending: StoryEnding }): JSX.Element {
  return (
    <section class="remedies" aria-label="Remedies">
      <ul class="explanations">
        {ending.remedies.map(({ settings, text }) => (
          <li key={settings}>
            <b>With {settings}:</b> {text}
          </li>
        ))}
      </ul>
      <p class="hint">{ending.search}</p>
    </section>
  );
}
