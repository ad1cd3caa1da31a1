import { useEffect, useState } from "preact/hooks";
import type { Frame, Story } from "../../model.ts";
import { parameter, setParameter } from "../route.ts";

/** A step is played as a short film of its frames. */
const [FRAME_MS, FILM_MS] = [350, 2500];

interface Position {
  readonly step: number;
  /** The time of the frame on show. The default is the end of the step. */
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
 * A place in a recording, whose step is kept in the address. It starts at that step, or at `limit` if that is earlier.
 * If the recording is still growing, the player follows it that far.
 */
export function usePlayer({ frames, stepEnds }: Pick<Story, "frames" | "stepEnds">, limit = Infinity): Player {
  const [first] = useState<Position>({
    step: Math.min(limit, Math.max(0, Number.parseInt(parameter("step") ?? "") || 0)),
  });
  const [position, move] = useState(first);
  const step = Math.min(position.step, stepEnds.length - 1);
  const end = stepEnds[step]!;
  const { time = end, isPlaying = false } = position;
  useEffect(() => {
    if (!isPlaying) return undefined;
    const film = frames.filter((frame) => frame.time > (stepEnds[step - 1] ?? 0) && frame.time <= end);
    const stride = Math.ceil((film.length * FRAME_MS) / FILM_MS);
    const next = film.filter((frame) => frame.time > time)[stride - 1]?.time ?? end;
    const wait = time === stepEnds[step - 1] ? 0 : FRAME_MS;
    const timer = setTimeout(() => move({ step, time: next, isPlaying: next < end }), wait);
    return () => clearTimeout(timer);
  }, [position]);
  useEffect(() => {
    if (position !== first) setParameter("step", String(step));
  }, [position.step]);
  const go = (to: Position): void => {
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

export function useArrowKeys(back: () => void, next: () => void): void {
  useEffect(() => {
    const onKey = ({ key, target, altKey, metaKey }: KeyboardEvent): void => {
      if ((target as Element).matches?.("input:not([type=checkbox]), select, textarea") || altKey || metaKey) return;
      if (key === "ArrowRight") next();
      else if (key === "ArrowLeft") back();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });
}
