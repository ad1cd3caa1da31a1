import type { ComponentChildren, JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { BackendView } from "../backends/use-backend.ts";
import { Scrubber } from "../controls/timeline.tsx";
import { useWords } from "../language.ts";
import { LIVE_WORDS } from "./words.ts";

const SCRUB_STEP_MS = 250;
/** The slider spans this long, unless an older line of the timeline is picked. */
const SCRUB_SPAN_MS = 180_000;

export interface RewindProps {
  readonly view: BackendView;
  readonly stamp: (time: number) => string;
  /** If given, these replace the sign that says "Live". */
  readonly children?: ComponentChildren;
}

/** The slider into a running cluster's past. */
export function Rewind(props: RewindProps): JSX.Element {
  const { view, children } = props;
  const [state, { time, setTime, isConnected }] = [view.state!, view];
  const words = useWords(LIVE_WORDS);
  // The slider's range is frozen while the user looks back. Otherwise its handle would creep away under the pointer.
  const [heldAt, hold] = useState(state.frame.time);
  useEffect(() => hold(state.frame.time), [time === undefined]);
  const max = Math.ceil(time === undefined ? state.frame.time : Math.max(heldAt, time));
  const from = Math.min(time ?? max, Math.max(state.historyFrom, max - SCRUB_SPAN_MS));
  // Not every moment is kept, so the one that is shown may be earlier than the one that was asked for.
  const label = time === undefined && isConnected ? words.now : props.stamp(view.shown!.frame.time);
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
        onChange={(value) => setTime(value >= max ? undefined : value)}
      />
      {children}
      {(time !== undefined || children === undefined) && (
        <button class={time !== undefined ? "primary" : isConnected ? "is-live" : "quiet"} onClick={() => setTime()}>
          {time !== undefined ? words.backToNow : isConnected ? "● Live" : "○ Not live"}
        </button>
      )}
    </div>
  );
}
