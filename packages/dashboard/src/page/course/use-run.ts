import type { Remote } from "comlink";
import { useEffect, useState } from "preact/hooks";
import type { ChapterRun } from "../../course/model.ts";
import type { Simulator } from "../../worker/main.ts";
import { startSimulator } from "../backends/simulator.ts";

/** One worker serves the whole course, since each run is short. */
let simulator: Remote<Simulator> | undefined;
const runs = new Map<string, Promise<ChapterRun>>();

/** Starts a run, unless one with this key has been started before. */
export function startRun<T extends ChapterRun>(
  key: string,
  run: (simulator: Remote<Simulator>) => Promise<T>,
): Promise<T> {
  if (!runs.has(key)) runs.set(key, run((simulator ??= startSimulator())));
  return runs.get(key) as Promise<T>;
}

/**
 * Returns the run's result, or undefined until the worker has it. `start` is called only once, so another run needs a
 * new component.
 */
export function useRun<T>(start: () => Promise<T>): T | Error | undefined {
  const [result, setResult] = useState<T | Error>();
  const [running] = useState(start);
  useEffect(() => void running.then(setResult, setResult), []);
  return result;
}
