import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { Frame } from "../../model.ts";
import type { Story } from "../../story/model.ts";
import { useKeys } from "../browser/keys.ts";
import { parameter, setParameter } from "../browser/route.ts";

/** A step is played as a short film, which shows each frame for this long. */
const FRAME_MS = 350;
/** Frames are skipped to keep the film to about this length. */
const FILM_MS = 2500;

interface PlayerPosition {
  readonly step: number;
  /** The time of the frame that is shown. The default is the end of the step. */
  readonly time?: number;
  readonly isPlaying?: boolean;
}

export interface Player {
  readonly step: number;
  readonly time: number;
  readonly frame: Frame;
  readonly isPlaying: boolean;
  readonly jump: (step: number) => void;
  /** Plays the next step. */
  readonly next: () => void;
  readonly seek: (time: number) => void;
}

export const frameIndexAt = (frames: readonly Frame[], time: number): number =>
  Math.max(
    0,
    frames.findLastIndex((frame) => frame.time <= time),
  );

/**
 * Keeps the user's place in a recording. The step is stored in the address, and a changed address moves the player, no
 * further than `limit`. If the address has no step, the player is at the step `usual`. If the recording has not reached
 * the wanted step yet, the player follows as it grows.
 */
export function usePlayer(
  { frames, stepEnds }: Pick<Story, "frames" | "stepEnds">,
  limit = Infinity,
  usual = 0,
): Player {
  const written = parameter("step");
  const wanted = written === null ? usual : Math.max(0, Number.parseInt(written) || 0);
  const [position, place] = useState<PlayerPosition>({ step: Math.min(limit, wanted) });
  const move = (to: PlayerPosition): void => {
    place(to);
    if (to.step !== wanted) setParameter("step", String(to.step));
  };
  useLayoutEffect(() => {
    if (wanted !== position.step) place({ step: Math.min(limit, wanted) });
  }, [wanted]);
  const step = Math.min(position.step, stepEnds.length - 1);
  const end = stepEnds[step]!;
  const { time = end, isPlaying = false } = position;
  useEffect(() => {
    if (!isPlaying) return undefined;
    const film = frames.filter((frame) => frame.time > (stepEnds[step - 1] ?? 0) && frame.time <= end);
    const stride = Math.ceil((film.length * FRAME_MS) / FILM_MS);
    const next = film.filter((frame) => frame.time > time)[stride - 1]?.time ?? end;
    const wait = time === stepEnds[step - 1] ? 0 : FRAME_MS;
    const timer = setTimeout(() => place({ step, time: next, isPlaying: next < end }), wait);
    return () => clearTimeout(timer);
  }, [position]);
  const go = (to: PlayerPosition): void => {
    if (to.step in stepEnds) move(to);
  };
  return {
    step,
    time,
    isPlaying,
    frame: frames[frameIndexAt(frames, time)]!,
    jump: (to) => go({ step: to }),
    next: () =>
      go({ step: step + 1, ...(!matchMedia("(prefers-reduced-motion)").matches && { time: end, isPlaying: true }) }),
    seek: (to) => move({ step: stepEnds.findLastIndex((earlier) => earlier < to) + 1, time: to }),
  };
}

export const useArrowKeys = (back: () => void, next: () => void): void =>
  useKeys({ ArrowLeft: back, ArrowRight: next });
