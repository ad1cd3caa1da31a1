import type { JSX } from "preact";
import type { TimelineLine } from "../../model.ts";
import { rove } from "../browser/roving-focus.ts";
import { useCurrentInSight } from "../browser/scroll.ts";
import { capitalised, classes } from "../format.ts";
import { useTranslation, useWords } from "../language.ts";
import { LIVE_WORDS } from "../live/words.ts";
import { Card } from "./controls.tsx";

const SIGNS: Record<TimelineLine["tone"], string> = {
  action: "▶",
  note: "❝",
  bad: "✕",
  warning: "▲",
  good: "✓",
  plain: "·",
};

/** Keeps "[1, 2]" and "3.0 s" on one line. */
const unbroken = (text: string): string => text.replace(/(?<=\d,) (?=\d)|(?<=\d) (?=m?s\b)/g, "\u00a0");

interface TimelineProps {
  readonly entries: readonly TimelineLine[];
  /** The time of the picture. Later lines are dimmed. */
  readonly shown: number;
  readonly stamp: (time: number) => string;
  readonly show: (time: number) => void;
  readonly tip?: string | false;
}

export function Timeline({ entries, shown, stamp, show, tip }: TimelineProps): JSX.Element {
  const [words, tell] = [useWords(LIVE_WORDS), useTranslation()];
  const current = entries.findLast(({ shownAt }) => shownAt <= shown);
  const list = useCurrentInSight(current?.id);
  return (
    <Card title={words.timeline} class="timeline" aside={<span class="hint">{words.pickLine}</span>}>
      <ol class="lines" ref={list} onKeyDown={rove}>
        {entries.map((entry) => (
          <li
            key={entry.id}
            class={classes(entry.tone, entry === current && "current", entry.shownAt > shown && "later")}
          >
            <button tabIndex={entry === (current ?? entries[0]) ? 0 : -1} onClick={() => show(entry.shownAt)}>
              <time>{stamp(entry.time)}</time>
              <i aria-hidden="true">{SIGNS[entry.tone]}</i>
              <span>
                {unbroken(capitalised(tell(entry)))}
                {entry.repeats > 1 && <small> ×{entry.repeats}</small>}
              </span>
            </button>
          </li>
        ))}
        {tip && <li class="tip">{tip}</li>}
      </ol>
    </Card>
  );
}

interface ScrubberProps {
  readonly min: number;
  readonly max: number;
  readonly step: number;
  readonly value: number;
  readonly valueText: string;
  readonly marks: readonly { readonly at: number; readonly tone: TimelineLine["tone"] }[];
  readonly onChange: (value: number) => void;
}

/** A slider through time, with a tick for each notable event. */
export function Scrubber({ min, max, step, value, valueText, marks, onChange }: ScrubberProps): JSX.Element {
  return (
    <div class="scrubber">
      {marks
        .filter(({ at, tone }) => at >= min && at <= max && tone !== "plain")
        .map(({ at, tone }, index) => (
          <i key={index} class={tone} style={{ "--at": (at - min) / (max - min || 1) }} />
        ))}
      <input
        type="range"
        aria-label={useWords(LIVE_WORDS).drag}
        aria-valuetext={valueText}
        min={min}
        max={max}
        step={step}
        value={value}
        onInput={(event) => onChange(event.currentTarget.valueAsNumber)}
      />
    </div>
  );
}
