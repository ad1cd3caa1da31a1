import { useEffect, useRef, useState } from "preact/hooks";
import type { Frame, LiveState } from "../../model.ts";
import { get } from "../server.ts";

const RETRY_MS = 1000;
/** The server sends at least every few seconds. A picture older than this must not pass for live. */
const SILENCE_MS = 8000;

export interface Focus {
  readonly partition: string | undefined;
  readonly around: number | undefined;
}

function queryOf(values: object): string {
  return String(new URLSearchParams(Object.entries(values).filter(([, value]) => value !== undefined)));
}

/** The state that the server pushes. A hidden tab lets go of its stream, as a browser allows only six to one server. */
export function useLiveState(focus: Focus): { state: LiveState | undefined; isConnected: boolean } {
  const [state, setState] = useState<LiveState>();
  const [isConnected, setConnected] = useState(true);
  const query = queryOf(focus);
  useEffect(() => {
    let source: EventSource | undefined;
    let retry: number | undefined;
    const disconnect = (): void => {
      source?.close();
      clearTimeout(retry);
    };
    const connect = (): void => {
      disconnect();
      if (document.hidden) return;
      source = new EventSource(`/api/live/stream?${query}`);
      const retryIn = (ms: number): void => {
        clearTimeout(retry);
        retry = window.setTimeout(() => (setConnected(false), connect()), ms);
      };
      retryIn(SILENCE_MS);
      source.onmessage = ({ data }: MessageEvent<string>) => {
        setState((before) => ({ ...before, ...(JSON.parse(data) as LiveState) }));
        setConnected(true);
        retryIn(SILENCE_MS);
      };
      source.onerror = () => {
        disconnect();
        retryIn(RETRY_MS);
      };
    };
    connect();
    document.addEventListener("visibilitychange", connect);
    return () => {
      document.removeEventListener("visibilitychange", connect);
      disconnect();
    };
  }, [query]);
  return { state, isConnected };
}

/** The frame at `time`. While the timeline is dragged, one request is out at a time, and the last place wins. */
export function usePastFrame(focus: Focus, time: number | undefined): Frame | undefined {
  const [frame, setFrame] = useState<Frame>();
  const requests = useRef(Promise.resolve());
  const query = time === undefined ? undefined : queryOf({ ...focus, time });
  useEffect(() => {
    if (query === undefined) return setFrame(undefined);
    let isWanted = true;
    requests.current = requests.current.then(async () => {
      // A failure here is a lost connection, which the stream reports.
      if (isWanted) await get<Frame>(`live/frame?${query}`).then(setFrame, () => {});
    });
    return () => void (isWanted = false);
  }, [query]);
  return query === undefined ? undefined : frame;
}
