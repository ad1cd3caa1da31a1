import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { INSTANT_MS, SPEEDS, type Speed } from "../../sandbox/model.ts";
import { Choice } from "../controls/controls.tsx";
import { useWords } from "../language.ts";
import { useArrowKeys } from "../story/use-player.ts";
import { exactSeconds, type SandboxView } from "./view.ts";
import { SANDBOX_WORDS } from "./words.ts";

/** The notice that the worker is busy waits this long, since most commands are done before it could be read. */
const NOTICE_AFTER_MS = 200;

function useLasting(isOn: boolean): boolean {
  const [hasLasted, setLasted] = useState(false);
  useEffect(() => {
    if (!isOn) return setLasted(false);
    const timer = setTimeout(() => setLasted(true), NOTICE_AFTER_MS);
    return () => clearTimeout(timer);
  }, [isOn]);
  return hasLasted;
}

/** The controls of virtual time: pause, change the speed, and go forwards or back by one message. */
export function TimeBar({ view, isBusy }: { view: SandboxView; isBusy: boolean }): JSX.Element {
  const { backend, state, attempt } = view;
  const { playback, atMs, ending, stepsAhead, messages } = state;
  const words = useWords(SANDBOX_WORDS);
  // Play goes on from the moment that is shown, even a past one. Pause leaves the shown moment as it is.
  const toggle = (): void => {
    if (playback.isPlaying) void backend.play({ isPlaying: false });
    else if (!isOver) attempt(() => backend.play({ isPlaying: true }));
  };
  const earlier = messages.findLast(({ fate, endedAt }) => fate === "arrived" && endedAt! < atMs - INSTANT_MS);
  const back = (): void => {
    if (atMs > 0 && !isBusy) attempt(() => backend.do("goBackTo", earlier?.endedAt ?? 0));
  };
  const isOver = ending !== undefined && view.time === undefined;
  const next = (): void => {
    if (!isOver) attempt(() => backend.nextMessage());
  };
  useArrowKeys(back, next);
  const notes = [
    useLasting(isBusy) && words.busy,
    view.time !== undefined && words.inThePast,
    playback.stop && words.stops[playback.stop],
    ending && words.counted,
    stepsAhead > 0 && words.ahead(stepsAhead),
    !playback.isPlaying && state.story.steps.length > 1 && words.standsStill,
  ];
  return (
    <section class="card tools time-bar" aria-label={words.time}>
      <div class="transport">
        <button class="play" aria-disabled={isOver} onClick={toggle}>
          {playback.isPlaying ? words.pause : words.play}
        </button>
        <button aria-disabled={atMs === 0} title={words.previousHint} aria-keyshortcuts="ArrowLeft" onClick={back}>
          {words.previous}
        </button>
        <button class="primary" aria-disabled={isOver} aria-keyshortcuts="ArrowRight" onClick={next}>
          {words.next}
        </button>
      </div>
      <Choice
        label={words.speed}
        options={Object.keys(SPEEDS) as Speed[]}
        labelOf={words.speedOf}
        value={playback.speed}
        onChange={(speed) => void backend.play({ speed })}
      />
      <time role="timer" data-ms={view.shown.atMs}>
        {exactSeconds(view.shown.atMs)}
      </time>
      <p class="hint" role="status">
        {notes.find(Boolean)}
      </p>
    </section>
  );
}
