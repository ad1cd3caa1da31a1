import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { LiveState } from "../../model.ts";
import { clockTime } from "../format.ts";
import { Scrubber } from "../timeline.tsx";

const SCRUB_STEP_MS = 250;
/** The slider spans this long, unless an older line of the timeline is picked. */
const SCRUB_SPAN_MS = 180_000;

/** The slider into the live cluster's past. Without a `time`, the page shows the present. */
export function Rewind(props: {
  state: LiveState;
  time: number | undefined;
  setTime(time?: number): void;
}): JSX.Element {
  const { state, time } = props;
  // The range stands still during a look back, or the handle would creep under the pointer.
  const [heldAt, hold] = useState(state.frame.time);
  useEffect(() => hold(state.frame.time), [time === undefined]);
  const max = time === undefined ? state.frame.time : Math.max(heldAt, time);
  const from = Math.min(time ?? max, Math.max(state.historyFrom, max - SCRUB_SPAN_MS));
  const label = time === undefined ? "Now" : clockTime(time);
  return (
    <div class="tools rewind">
      <time>{label}</time>
      <Scrubber
        min={max - Math.ceil((max - from) / SCRUB_STEP_MS) * SCRUB_STEP_MS}
        max={max}
        step={SCRUB_STEP_MS}
        value={time ?? max}
        valueText={label}
        marks={state.timeline.map(({ shownAt, tone }) => ({ at: shownAt, tone }))}
        onChange={(value) => props.setTime(value >= max ? undefined : value)}
      />
      <button class={time === undefined ? "is-live" : "primary"} onClick={() => props.setTime()}>
        {time === undefined ? "● Live" : "Back to now"}
      </button>
    </div>
  );
}
