import { useEffect, useRef, useState } from "preact/hooks";
import type { Focus, LiveState, MomentView } from "../../model.ts";
import type { Act, Backend } from "./backend.ts";

/** What the page shows of a backend, and which moment and offsets the user is looking at. */
export interface BackendView<State extends LiveState = LiveState> {
  readonly backend: Backend<State>;
  /** The cluster's present state. */
  readonly state: State | undefined;
  /** The state to draw. While the user looks at a past moment, that moment's parts replace those of the present. */
  readonly shown: State | undefined;
  readonly isConnected: boolean;
  /** False while the page is disconnected, or shows a past moment that the backend cannot go back to. */
  readonly canAct: boolean;
  /** The time of the past moment that the user is looking at, if any. */
  readonly time: number | undefined;
  readonly around: number | undefined;
  readonly problem: string | undefined;
  readonly setTime: (time?: number) => void;
  readonly setAround: (offset?: number) => void;
  readonly setProblem: (problem?: string) => void;
  /** Runs `work`, after going back to the moment that is shown if the backend can. If it fails, the page says why. */
  readonly attempt: (work: () => Promise<unknown>) => void;
  readonly act: Act;
}

/**
 * Fetches the moment at `time`. While the slider is dragged, only one request is out at a time, and the last one wins.
 */
function usePast(backend: Backend, focus: Focus, time: number | undefined): MomentView | undefined {
  const [past, setPast] = useState<MomentView>();
  const requests = useRef(Promise.resolve());
  useEffect(() => {
    if (time === undefined) return setPast(undefined);
    let isWanted = true;
    requests.current = requests.current.then(async () => {
      // A failure here is a lost connection, which the stream reports.
      if (isWanted) await backend.pastAt(time, focus).then(setPast, () => {});
    });
    return () => void (isWanted = false);
  }, [focus.partition, focus.around, time]);
  return time === undefined ? undefined : past;
}

export function useBackend<State extends LiveState>(
  backend: Backend<State>,
  partition: string | undefined,
): BackendView<State> {
  const [state, setState] = useState<State>();
  const [isConnected, setConnected] = useState(true);
  const [time, setTime] = useState<number>();
  const [around, setAround] = useState<number>();
  const [problem, setProblem] = useState<string>();
  const focus = { partition, around };
  const past = usePast(backend, focus, time);
  useEffect(() => setAround(undefined), [partition]);
  useEffect(() => setProblem(undefined), [isConnected]);
  useEffect(
    () => backend.watch(focus, (parts) => setState((before) => ({ ...before, ...parts }) as State), setConnected),
    [partition, around],
  );
  const attempt: BackendView["attempt"] = (work) => {
    setTime(undefined);
    setProblem(undefined);
    const ready = time !== undefined && past && backend.goBackTo?.(past.frame.time);
    (ready ? ready.then(work) : work()).catch((error: Error) => setProblem(error.message));
  };
  const act: Act = (name, ...args) => attempt(() => backend.act(name, args));
  const shown = state && past ? { ...state, ...past } : state;
  const canAct = isConnected && (time === undefined || backend.goBackTo !== undefined);
  return {
    backend,
    state,
    shown,
    isConnected,
    canAct,
    time,
    around,
    problem,
    setTime,
    setAround,
    setProblem,
    attempt,
    act,
  };
}
