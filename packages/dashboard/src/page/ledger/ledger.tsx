import type { ComponentChildren, JSX } from "preact";
import type { Settings } from "@tidemark/metadata";
import type { Explanation, LedgerView } from "../../model.ts";
import type { AppView, CauseView, RemediesView } from "../../story/model.ts";
import { Marked } from "../course/prose.tsx";
import { classes, compact, formatCount, formatNumber } from "../format.ts";
import { Term } from "../glossary/terms.tsx";
import { useTranslation, useWords } from "../language.ts";
import { LEDGER_WORDS } from "./words.ts";

const FIGURES = ["sent", "acked", "refused", "unknown", "lost", "duplicated"] as const;

type Figure = (typeof FIGURES)[number];

/** These counts are hidden when the user's own command produced, since it does not report its failed writes. */
const UNSEEN: readonly Figure[] = ["sent", "refused", "unknown"];

/** The harms that have no colour of their own, each with the harm whose colour it takes. */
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

function Why(run: Explanation): JSX.Element {
  const words = useWords(LEDGER_WORDS);
  const why = words.why(run);
  return (
    <li class={LOOKS[run.fate] ?? run.fate}>
      <b>{words.harm(run)}</b> {why === undefined ? run.why : <Marked text={why} />}
    </li>
  );
}

/** `lost` counts all losses, of which the list may hold only some. */
function Explanations(props: { explanations: readonly Explanation[]; lost?: number }): JSX.Element | null {
  const { explanations, lost = 0 } = props;
  const words = useWords(LEDGER_WORDS);
  if (explanations.length === 0) return null;
  const unlisted = explanations.reduce((left, { fate, count }) => left - (fate === "lost" ? count : 0), lost);
  return (
    <ul class="explanations" tabIndex={0} aria-label="Why">
      {explanations.map((explanation, index) => (
        <Why key={index} {...explanation} />
      ))}
      {unlisted > 0 && <li class="lost">{words.moreLost(unlisted)}</li>}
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
          <dd>{ledger[name] < 100_000 ? formatNumber(ledger[name]) : compact(ledger[name])}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Ledger({ ledger, isCommand }: { ledger: LedgerView; isCommand?: boolean }): JSX.Element {
  const words = useWords(LEDGER_WORDS);
  return (
    <>
      <Figures ledger={ledger} names={FIGURES.filter((name) => !isCommand || !UNSEEN.includes(name))} />
      <p class="hint footnotes">{ledger.waiting === 0 && ledger.sent === 0 ? words.empty : words.footnotes(ledger)}</p>
      <Explanations explanations={ledger.explanations} lost={ledger.lost} />
    </>
  );
}

/** One cause of an app's harm, with advice. `children` stand after the number of records. */
export function Cause({ cause, children }: { cause: CauseView; children?: ComponentChildren }): JSX.Element {
  return (
    <li class={LOOKS[cause.fate]}>
      <b>
        {formatCount(cause.count, "record")} {cause.fate}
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
            <dd>{formatNumber(value)}</dd>
          </div>
        ))}
      </dl>
      {shortenedWaits > 0 && (
        <p class="hint">
          tidemark shortened {formatCount(shortenedWaits, "wait")} for a dead or paused member's session.
        </p>
      )}
      {deadLettered > 0 && <p class="hint">The app dead-lettered {formatCount(deadLettered, "record")}.</p>}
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

/** With `tryIt`, each remedy has a button. */
export function Remedies({ ending, tryIt }: { ending: RemediesView; tryIt?: (set: Settings) => void }): JSX.Element {
  const [words, tell] = [useWords(LEDGER_WORDS), useTranslation()];
  return (
    <section class="remedies" aria-label={words.remedies}>
      <ul class="explanations">
        {ending.remedies.map((remedy) => (
          <li key={remedy.settings}>
            <b>{words.with(remedy.settings)}</b> {tell(remedy)}{" "}
            {tryIt && <button onClick={() => tryIt(remedy.set)}>{words.tryIt}</button>}
          </li>
        ))}
      </ul>
      <p class="hint">{words.search(ending)}</p>
    </section>
  );
}
