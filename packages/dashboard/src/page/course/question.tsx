// What a learner is asked, and what the run then shows.
import type { ComponentChildren, JSX, RefObject } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { seconds } from "@tidemark/wording";
import { STALL_MS, type QuizAnswer } from "../../course/measures.ts";
import type { ChapterRun, HarmedRecords } from "../../course/model.ts";
import { classes } from "../format.ts";
import { useWords } from "../language.ts";
import { LEDGER_WORDS } from "../ledger/words.ts";
import { LOSSES, RETRIES } from "./cause-words.ts";
import { Marked } from "./prose.tsx";
import { COURSE_WORDS } from "./words.ts";

/**
 * Gives an element the focus as it appears, which also scrolls it into sight. The button that had the focus is gone.
 */
function useArrival<T extends HTMLElement>(): RefObject<T | null> {
  const element = useRef<T>(null);
  useEffect(() => element.current!.focus(), []);
  return element;
}

export function Question(props: {
  kind: string;
  options: readonly (readonly [QuizAnswer, label: string])[];
  action: string;
  answer: (chosen: QuizAnswer) => void;
  children: ComponentChildren;
}): JSX.Element {
  const [chosen, choose] = useState<QuizAnswer>();
  const submit = (event: Event): void => {
    event.preventDefault();
    if (chosen !== undefined) props.answer(chosen);
  };
  return (
    <form class="question" onSubmit={submit}>
      <fieldset ref={useArrival<HTMLFieldSetElement>()} tabIndex={-1}>
        <legend>
          <span class="eyebrow">{props.kind}</span>
          {props.children}
        </legend>
        {props.options.map(([value, label]) => (
          <label key={label}>
            <input type="radio" name="answer" checked={value === chosen} onChange={() => choose(value)} />
            {label}
          </label>
        ))}
      </fieldset>
      <button class="primary" aria-disabled={chosen === undefined}>
        {props.action}
      </button>
    </form>
  );
}

export function Result(props: { isGood: boolean; headline: string; children?: ComponentChildren }): JSX.Element {
  return (
    <div class={classes("result", props.isGood ? "good" : "warning")}>
      <h2 ref={useArrival<HTMLHeadingElement>()} tabIndex={-1}>
        {props.headline}
      </h2>
      {props.children}
    </div>
  );
}

/** The harm that a run did, with the cause that its ledger found. */
export function Findings({ findings }: { findings: readonly HarmedRecords[] }): JSX.Element {
  const [words, losses, retries] = [useWords(COURSE_WORDS), useWords(LOSSES), useWords(RETRIES)];
  const { values } = useWords(LEDGER_WORDS);
  const why = (one: HarmedRecords): string =>
    one.fate === "lost" ? (losses[one.cause.kind]?.(one.cause) ?? "") : retries[one.fate];
  return (
    <ul class="explanations">
      {findings.map((finding, index) => (
        <li key={index} class={finding.fate}>
          <b>
            {words.harm(
              finding.count,
              words.fates[finding.fate],
              finding.fate === "lost" ? values(finding) : undefined,
            )}
          </b>{" "}
          <Marked text={why(finding)} />
        </li>
      ))}
    </ul>
  );
}

/** Says what a run cost its producer. A stall may have ended in a failure, so its sentence claims no success. */
export function Price({ ledger: { refused, unknown, unavailableMs } }: ChapterRun): JSX.Element {
  const words = useWords(COURSE_WORDS);
  const costs = [
    refused + unknown > 0 && words.failedWrites(refused + unknown),
    unavailableMs !== null && unavailableMs >= STALL_MS && words.stall(seconds(unavailableMs)),
  ].filter(Boolean);
  return <p class="hint">{costs.join(" ") || words.noPrice(seconds(STALL_MS))}</p>;
}
