import type { JSX } from "preact";
import { INSTANT_MS, SPEEDS, type Playback, type Speed } from "../../sandbox/model.ts";
import { Choice } from "../controls.tsx";
import { useWords } from "../language.ts";
import { useArrowKeys } from "../story/use-player.ts";
import { exactSeconds, type SandboxView } from "./view.ts";
import { SANDBOX_WORDS } from "./words.ts";

/** What only virtual time can do: stand still, slow down, and go a message at a time in either direction. */
export function TimeBar({ view, isBusy }: { view: SandboxView; isBusy: boolean }): JSX.Element {
  const { lab, state, attempt } = view;
  const { playback, atMs, ending, stepsAhead, messages, answer } = state;
  const words = useWords(SANDBOX_WORDS);
  const play = (change: Partial<Playback>): void => attempt(() => lab.player.play(change));
  const earlier = messages.findLast(({ fate, endedAt }) => fate === "arrived" && endedAt! < atMs - INSTANT_MS);
  const back = (): void => {
    if (atMs > 0 && !isBusy) attempt(() => lab.do("goBackTo", earlier?.endedAt ?? 0));
  };
  const isOver = ending !== undefined && view.time === undefined;
  const next = (): void => {
    if (!isOver) attempt(() => lab.player.nextMessage());
  };
  useArrowKeys(back, next);
  const note = isBusy
    ? words.busy
    : playback.stop
      ? words.stops[playback.stop]
      : ending
        ? words.counted
        : stepsAhead > 0
          ? words.ahead(stepsAhead)
          : !playback.isPlaying && (answer?.outcome === "waiting" || state.story.steps.length > 1) && words.standsStill;
  return (
    <section class="card tools time-bar" aria-label={words.time}>
      <div class="transport">
        <button class="play" aria-disabled={isOver} onClick={() => isOver || play({ isPlaying: !playback.isPlaying })}>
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
        onChange={(speed) => void lab.player.play({ speed })}
      />
      <time role="timer">{exactSeconds(atMs)}</time>
      <p class="hint" role="status">
        {note}
      </p>
    </section>
  );
}
